"""What the notebooks stand on: their parameters, their run folder and the scorecard."""
