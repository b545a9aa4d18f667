"""Decide what a run will do, and refuse it now if it cannot work."""

import ast
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dicelab import articles
from dicelab.checks import Refusal
from dicelab.files.places import find_file
from dicelab.study import catalogue, parameters
from dicelab.study.catalogue import Notebook
from dicelab.study.folder import FILE


@dataclass(frozen=True)
class Step:
    notebook: Notebook  # whole, so that a plan can travel to another machine
    injected: dict[str, Any]
    settings: dict[str, Any]  # all its parameters that are known without running it
    needs: tuple[str, ...]  # by the names that they save as
    file: Path | None  # its strategy table

    @property
    def name(self) -> str:
        return self.notebook.name

    @property
    def saves_as(self) -> str:
        return self.notebook.saves_as or self.name

    def cell(self) -> str:
        """What is run after the parameters cell: the new values, and what it derives from them."""
        lines = ["# Parameters", *(f"{name} = {value!r}" for name, value in self.injected.items())]
        changed = set(self.injected)
        for line in parameters.parse(self.notebook.cell):
            names = [node for node in ast.walk(line) if isinstance(node, ast.Name)]
            sets = {name.id for name in names if isinstance(name.ctx, ast.Store)}
            if sets and changed & {name.id for name in names} and not sets & set(self.injected):
                lines.append(ast.unparse(line))
                changed |= sets
        return "\n".join(lines)


def find(study: str | None, home: Path) -> list[Notebook]:
    """None means the two articles' studies."""
    asked = articles.STUDIES if study is None else [study]
    return [notebook for one in asked for notebook in catalogue.find(one, home)]


def with_needs(asked: list[Notebook], given: dict[str, Any]) -> dict[Notebook, list[Notebook]]:
    """Every notebook to run, in order, and those that it builds on."""
    needs = {notebook: notebook.needs(given) for notebook in asked}
    chosen = dict.fromkeys(one for notebook in asked for one in (*needs[notebook], notebook))
    return {one: needs[one] if one in needs else one.needs(given) for one in chosen}


def make_plan(chosen: dict[Notebook, list[Notebook]], given: dict[str, Any]) -> list[Step]:
    if "run_dir" in given and any(notebook.saves_as for notebook in chosen):
        raise Refusal("The command chooses run_dir for all its notebooks. Use --out DIR.")
    known = list({name: None for notebook in chosen for name in notebook.parameters})
    for name in given:
        catalogue.refuse_unknown(name, known, elsewhere=any(n.declared for n in chosen))

    plan, rules = [], dict[Notebook, Any]()
    for notebook, needs in chosen.items():
        own = notebook.parameters
        injected = notebook.clean({name: value for name, value in given.items() if name in own})
        defaults = {n: p.default for n, p in own.items() if p.default is not parameters.UNKNOWN}
        parameters.check_commas(notebook.cell, defaults.keys() - injected.keys())
        settings = notebook.clean(defaults | injected)
        file = find_file(settings[FILE]) if settings.get(FILE) else None
        earlier = next((rules[need] for need in needs if rules[need]), None)
        rules[notebook] = notebook.rules(settings, earlier)
        if file:
            injected[FILE] = settings[FILE] = file.name
        names = tuple(need.saves_as or need.name for need in needs)
        plan.append(Step(notebook, injected, settings, names, file))
    return plan
