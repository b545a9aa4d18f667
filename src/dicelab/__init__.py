"""Strategy in dice games: First Orchard and Shut the Box, simulated and solved."""

from importlib import import_module
from typing import Any

__version__ = "1.0.0"

# Each public name and its module. They load on first use, because importing numba and pandas
# would keep `dicelab --help` waiting.
_HOMES = {
    "Orchard": "games.orchard",
    "ShutTheBox": "games.shut_the_box",
    "game_space": "space",
    "mix": "strategy",
    "simulate": "sampling",
    "tally": "sampling",
    "boost": "sampling",
    "cull_round": "culling",
    "settle": "culling",
    "cull": "culling",
    "evaluate": "exact",
    "solve": "exact",
    "score_distribution": "distributions",
    "length_distribution": "distributions",
    "exact_tally": "audit",
    "mistakes": "audit",
    "improve": "audit",
    "read_strategy": "files.strategy_file",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dicelab' has no attribute {name!r}")
    return getattr(import_module(f"dicelab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
