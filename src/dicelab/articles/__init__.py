"""All that is particular to David Walz's article and Tony Corke's."""

import lazy_loader

STUDIES = ("orchard", "shut-the-box")  # what `dicelab run` runs by default

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
