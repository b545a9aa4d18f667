"""Other authors' computed results, from data/published.csv, with ours beside them."""

import json
from fractions import Fraction

import pandas as pd

from dicelab.exact import evaluate
from dicelab.study.catalogue import SHIPPED
from dicelab.study.parameters import GAMES


def published(game: str) -> pd.DataFrame:
    """The results for "Orchard" or "ShutTheBox"."""
    results = pd.read_csv(SHIPPED / "data" / "published.csv", dtype=str, keep_default_na=False)
    rows = []
    for row in results[results.game == game].itertuples():
        rules, value = GAMES[game](**json.loads(row.rules)), Fraction(row.value)
        start = tuple(map(int, row.start.split())) or None
        ours = evaluate(rules, row.strategy, row.objective, start, exact="/" in row.value)
        rows.append(
            {
                "Rules": rules,
                "Strategy": row.strategy,
                "Objective": row.objective,
                "Start": start,
                "Author": row.author,
                "Published": float(value),
                "Ours": float(ours),
                "Agrees": abs(Fraction(ours) - value) <= float(row.tolerance),
            }
        )
    return pd.DataFrame(rows)
