"""Live advice in a notebook, with ipywidgets."""

from dicelab.advisor.box import BoxAdvisor
from dicelab.advisor.orchard import OrchardAdvisor

__all__ = ["BoxAdvisor", "OrchardAdvisor"]
