"""Decide what a run will do, and refuse it now if it cannot work."""

from dataclasses import dataclass
from typing import Any

from dicelab.files.strategy_file import read_strategy
from dicelab.study import catalogue
from dicelab.study.parameters import check_engine, clean, refuse_unknown, rules_of


@dataclass(frozen=True)
class Step:
    name: str
    source: str  # the notebook itself, so that a plan can travel to another machine
    injected: dict[str, Any]


def make_plan(study: str | None, given: dict[str, Any]) -> list[Step]:
    if "run_dir" in given:
        raise ValueError("The command chooses run_dir for all its notebooks. Use --out DIR.")
    defaults = {name: catalogue.defaults(name) for name in catalogue.choose(study, given)}
    known = list({name: None for own in defaults.values() for name in own})
    for name in given:
        refuse_unknown(name, known)
    values = {name: clean(name, value) for name, value in given.items()}

    plan = []
    for notebook, own in defaults.items():
        injected = {name: value for name, value in values.items() if name in own}
        settings = {name: clean(name, value) for name, value in (own | injected).items()}
        check_engine(settings)
        rules: Any = rules_of(notebook, settings)
        if notebook == catalogue.PARTS[0] and values.get("strategy_file"):
            read_strategy(values["strategy_file"], rules)
        plan.append(Step(notebook, catalogue.path_of(notebook).read_text("utf-8"), injected))
    return plan
