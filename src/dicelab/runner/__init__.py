"""The `dicelab` command: batch runs, their reports, and sweeps."""
