"""What our notebooks cannot work with. Each names its own checks in its metadata."""

from functools import lru_cache
from typing import Any

from dicelab.analysis.strategy import read_strategy
from dicelab.files.places import find_file
from dicelab.files.strategy_file import check_box
from dicelab.refusals import Refusal
from dicelab.rules import Rules, table_of

Values = dict[str, Any]


def fits_a_frame(rules: Rules, _: Values) -> None:
    table_of(rules, "DataFrames and files")


def fits_the_files(rules: Rules, _: Values) -> None:
    check_box(rules)


def offers_a_choice(rules: Rules, _: Values) -> None:
    table = rules.table
    if not (table.possible[table.owner] & (table.rivals > 1) & ~table.all_win).any():
        raise Refusal(
            f"{rules} never offers a choice that matters, so there is no strategy to study. "
            "Use more tiles, or a lower max_score_to_win."
        )


def strategy_file_reads(rules: Rules, values: Values) -> None:
    if values.get("strategy_file"):
        path = find_file(values["strategy_file"])
        _read_once(path, rules, path.stat().st_mtime_ns, path.stat().st_size)


@lru_cache(maxsize=1024)
def _read_once(path: Any, rules: Any, *version: int) -> None:
    """A grid asks again for each of its combinations."""
    read_strategy(path, rules)
