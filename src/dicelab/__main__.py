"""`python -m dicelab` is the `dicelab` command."""

import sys

from dicelab.runner.cli import main

if __name__ == "__main__":
    sys.exit(main())
