"""One progress bar for all long work."""

import os
import sys

from tqdm import tqdm

BRIEF = "DICELAB_BRIEF"  # set in the kernels that the command starts


def progress(total: int, unit: str) -> tqdm:
    """A bar that appears after two seconds, in a terminal or a notebook, and leaves no trace."""
    in_kernel = "ipykernel" in sys.modules
    # JupyterLab would keep an empty pink strip for stderr. The command looks for the bar there.
    options: dict[str, object] = {}
    if in_kernel and BRIEF not in os.environ:
        options["file"] = sys.stdout
    # `disable` is left alone where a person may be watching, so that TQDM_DISABLE still counts.
    if not in_kernel and not (sys.stderr and sys.stderr.isatty()):
        options["disable"] = True
    return tqdm(total=total, unit=f" {unit}", unit_scale=True, delay=2, leave=False, **options)
