"""What a parameter's value means, whether it was typed in a cell, a shell or a grid.

papermill hands over 5e6 as a float, and "true" and "50,500" as text, so the notebooks and the
command both clean their values here.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import asdict, fields
from decimal import Decimal
from typing import Any

from dicelab.checks import MOST_GAMES, did_you_mean, one_of, proportion, whole
from dicelab.engines import counts
from dicelab.files.article import check_box
from dicelab.games.orchard import Orchard
from dicelab.games.shut_the_box import ShutTheBox
from dicelab.sampling import ENGINES
from dicelab.study import catalogue
from dicelab.table import MOST_PYTHON_MOVES, Game

GAMES: dict[str, Any] = {"Orchard": Orchard, "ShutTheBox": ShutTheBox}
_NOTHING = ("", "none", "null")


def clean(name: str, value: Any) -> Any:
    """A parameter that a user added to their own copy of a notebook passes unchanged."""
    return _CLEANERS[name](name, value) if name in _CLEANERS else value


def refuse_unknown(name: str, known: Collection[str]) -> None:
    if name in known:
        return
    owners = [notebook for notebook in catalogue.NOTEBOOKS if name in catalogue.defaults(notebook)]
    if owners:
        raise ValueError(
            f"{name!r} is not a parameter here: it belongs to {' and '.join(owners)}. Set it there."
        )
    hint = did_you_mean(name, known) or f" The parameters are: {', '.join(known)}."
    raise ValueError(f"Unknown parameter {name!r}.{hint}")


def rules_of(notebook: str, parameters: dict[str, Any]) -> Game | None:
    """The rules that a notebook's parameters spell out, if they do, checked for its purposes."""
    kind = next((kind for kind in GAMES.values() if fields(kind)[0].name in parameters), None)
    if kind is None:
        return None
    rules = kind(**{f.name: parameters[f.name] for f in fields(kind) if f.name in parameters})
    if notebook in ("2_exact", "1_game_space", "advisor"):
        rules.check_size(MOST_PYTHON_MOVES, notebook)
    if notebook == "1_game_space":
        check_box(rules)
    if kind is ShutTheBox and notebook != "advisor" and not _offers_a_choice(rules):
        raise ValueError(
            f"{rules} never offers a choice that matters, so there is no strategy to study. "
            "Use more tiles, or a lower max_score_to_win."
        )
    return rules


def check_engine(parameters: dict[str, Any]) -> None:
    if parameters.get("engine") == "counts" and parameters.get("games", 0) > counts.MOST_GAMES:
        raise ValueError(
            f"The counts engine draws at most {counts.MOST_GAMES:,} games, "
            f"not {parameters['games']:,}. Use fewer, or the engine 'games'."
        )


def rules_to_json(rules: Any) -> dict[str, Any]:
    return {"game": type(rules).__name__, **asdict(rules)}


def rules_from_json(stored: dict[str, Any]) -> Any:
    return GAMES[stored["game"]](**{name: stored[name] for name in stored if name != "game"})


def _offers_a_choice(rules: Game) -> bool:
    table = rules.table
    return bool((table.possible[table.owner] & (table.rivals > 1) & ~table.all_win).any())


def _number(value: Any) -> Any:
    """Text as the number that it spells, if it plainly spells one."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text):
        text = text.replace(",", "")
    if not re.fullmatch(r"[+-]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", text):
        return value
    number = Decimal(text)
    return int(number) if number == number.to_integral_value() else float(number)


def _count(least: int = 0, most: int | None = None) -> Callable[[str, Any], int]:
    def read(name: str, value: Any) -> int:
        if isinstance(value, str) and re.fullmatch(r"\d{1,3}\.000", value.strip()):
            raise ValueError(f"{name} {value!r} is ambiguous. Write it without the point.")
        return whole(name, _number(value), least, most)

    return read


def _optional_count(name: str, value: Any) -> int | None:
    return None if str(value).strip().lower() in _NOTHING else _count(1)(name, value)


def _proportion(name: str, value: Any) -> float:
    return proportion(name, _number(value))


def _flag(name: str, value: Any) -> bool:
    text = str(value).strip().lower()
    if text not in ("true", "false"):
        raise ValueError(f"{name} must be true or false, not {value!r}.")
    return text == "true"


def _counts(name: str, value: Any) -> list[int]:
    if value is None or isinstance(value, str):
        text = str(value).strip()
        # 1,000 and 2,500 look like one number; 50,500 and [2,500] do not.
        if re.search(r",0\d", text) or re.fullmatch(r"\d(,\d{3})+", text):
            raise ValueError(
                f"{name} {value!r} is ambiguous. Write each number without a separator, "
                "such as 1000 or 50,500,1000."
            )
        text = text.strip("[]() ")
        value = [] if text.lower() in _NOTHING else re.split(r"[\s,]+", text.strip(","))
    items = value if isinstance(value, list | tuple) else [value]
    return [_count(0, 10**9)(f"Each of {name}", item) for item in items]


def _path(name: str, value: Any) -> str:
    return "" if value is None else str(value)


_CLEANERS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(["trees", "fruit", "raven", "picks", "tiles", "dice", "sides"], _count(1)),
    **dict.fromkeys(["max_score_to_win", "seed"], _count()),
    **dict.fromkeys(["alpha", "wanted_win_rate"], _proportion),
    **dict.fromkeys(["run_dir", "strategy_file"], _path),
    "max_tiles_per_move": _optional_count,
    "one_die_optional": _flag,
    "games": _count(1, MOST_GAMES),
    "boosts": _counts,
    "boost_to": _count(0, 10**9),
    "engine": lambda name, value: one_of(name, value, ENGINES),
    "reruns": _count(0, 100_000),
    "exceptions": _count(0, 20),  # as many as fit on the card
    "repeats": _count(1, 100),
}
