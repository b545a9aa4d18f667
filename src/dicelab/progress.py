"""One progress bar for all long work."""

import sys

from tqdm import tqdm


def progress(total: int, unit: str) -> tqdm:
    """A bar that appears after two seconds, in a terminal or a notebook, and leaves no trace."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    # `disable` is left alone where a person may be watching, so that TQDM_DISABLE still counts.
    options = {} if watched else {"disable": True}
    return tqdm(total=total, unit=f" {unit}", unit_scale=True, delay=2, leave=False, **options)
