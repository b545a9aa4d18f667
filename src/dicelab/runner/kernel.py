"""What the command does in each kernel, before the notebook's first cell."""

import gc
import sys
from typing import Any

from dicelab import pictures


def prepare(shell: Any) -> None:
    gc.set_threshold(50_000)  # collecting less often spares a sixth of the time, mostly in imports
    pictures.install()
    pictures.for_files = True  # the report takes them out of the notebook again
    shell.push({"exit": sys.exit, "quit": sys.exit})  # IPython's would pass for a success
