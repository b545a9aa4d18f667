"""Solve x = known + P x for a chain that is sure to end, one component after another."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
from scipy import sparse

from dicelab.jit import kernel
from dicelab.table import Array

SWEEPS = 500


def solve(row: Array, column: Array, chance: Array, known: Array, cuts: Array) -> Array:
    """P's entries come sorted by row, and no column lies in a later component than its row."""
    first, x = np.searchsorted(row, np.arange(len(known) + 1)), known.copy()
    if known.dtype == object:
        for low, high in pairwise(cuts.tolist()):
            _eliminate(low, high, first, column, chance, x)
        return x
    part = 0
    while (part := _sweep(part, cuts, first, column, chance, known, x)) < len(cuts) - 1:
        from scipy.sparse.linalg import spsolve  # slow to import, and seldom needed

        low, high = cuts[part : part + 2]
        own = slice(first[low], first[high])
        at, to, p = row[own] - low, column[own], chance[own]
        inner, size = to >= low, high - low
        beyond = np.bincount(at[~inner], p[~inner] * x[to[~inner]], size)
        loop = sparse.csc_array((p[inner], (at[inner], to[inner] - low)), (size, size))
        x[low:high] = spsolve(sparse.eye_array(size, format="csc") - loop, known[low:high] + beyond)
        part += 1
    return x


@kernel
def _sweep(
    start: int, cuts: Array, first: Array, column: Array, chance: Array, known: Array, x: Array
) -> int:
    """Gauss-Seidel, which soon settles most components. Returns the first that it does not."""
    for part in range(start, len(cuts) - 1):
        for _ in range(SWEEPS):
            settled = True
            for i in range(cuts[part], cuts[part + 1]):
                total = known[i]
                for entry in range(first[i], first[i + 1]):
                    total += chance[entry] * x[column[entry]]
                settled &= abs(total - x[i]) <= 4e-16 * abs(total)
                x[i] = total
            if settled:
                break
        else:
            return part
    return len(cuts) - 1


def _eliminate(low: int, high: int, first: Array, column: Array, chance: Array, x: Array) -> None:
    """Gaussian elimination, in fractions."""
    rows: dict[int, dict[int, Fraction]] = {}  # x[i], in terms of the later positions alone
    for i in range(low, high):
        row: dict[int, Fraction] = {}
        for entry in range(first[i], first[i + 1]):
            if (j := int(column[entry])) < low:
                x[i] += chance[entry] * x[j]
            else:
                row[j] = row.get(j, 0) + chance[entry]
        for j in range(low, i):
            if share := row.pop(j, 0):
                x[i] += share * x[j]
                for k, onward in rows[j].items():
                    row[k] = row.get(k, 0) + share * onward
        leaves = Fraction(1) - row.pop(i, 0)
        x[i], rows[i] = x[i] / leaves, {k: share / leaves for k, share in row.items()}
    for i in reversed(range(low, high)):
        x[i] += sum(share * x[k] for k, share in rows[i].items())
