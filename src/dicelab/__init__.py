"""Strategy in dice games: First Orchard and Shut the Box, simulated and solved."""

import lazy_loader

__version__ = "3.1.0"

# The public names are in __init__.pyi. They load on first use, because importing numba and pandas
# would keep `dicelab --help` waiting.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
