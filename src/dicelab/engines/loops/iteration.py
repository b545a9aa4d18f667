"""Solve one large loop by iteration, and accept the answer only if its error can be bounded.

The equations are L x = b, where L is I - P and b is nowhere negative. The inverse of L counts
visits, so it is nowhere negative either. Hence any y with L y >= |b - L x| bounds the error of x,
position by position. Finding such a y is one more, rough, solve.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, bicgstab
from threadpoolctl import ThreadpoolController

from dicelab.jit import kernel
from dicelab.progress import Watch
from dicelab.table import Array

ROUNDING = 2.0**-53
ROUNDS = 12
_POOLS = ThreadpoolController()


class Equations:
    """`inner` has the chances between different positions of the loop, `out` those of leaving."""

    def __init__(self, inner: Any, out: Array, forwards: bool, steps: int) -> None:
        self.leave = out + inner.sum(axis=1)
        self.steps = steps
        rows = sparse.csr_array(inner.T) if forwards else inner
        self.rows = rows.indptr.astype(np.uint32), rows.indices.astype(np.uint32), rows.data
        # Values are taken as differences from their neighbours', which loses far less to rounding.
        self.form = (self.leave, 0.0) if forwards else (out, 1.0)

    def solve(self, b: Array, tolerance: float, watch: Watch) -> Array | None:
        """x, within a relative `tolerance` at every position; or None. `watch.stop` stops it."""
        self.watch = watch
        # An iteration that blows up fails the tests below. BLAS's threads gain nothing on vectors,
        # and on a busy machine they wait for one another.
        with np.errstate(all="ignore"), _POOLS.limit(limits=1):
            x, residual = self._refine(b)
            if x is None or not (x >= 0).all():
                return None
            # Spread the residual out, so that a rough solve can cover it at every position.
            wanted = residual + x * np.mean(residual[x > 0] / x[x > 0])
            y = np.zeros(len(x))
            lacking = wanted
            for _ in range(3):
                y += self._roughly(lacking, np.where(x > 0, x, 1), 1e-4)
                covered, rounding = _apply(*self.rows, *self.form, y)
                if (covered - rounding >= wanted / 2).all():
                    return x if (2 * y <= tolerance * x).all() else None
                lacking = wanted - covered
        return None

    def _refine(self, b: Array) -> tuple[Any, Any]:
        """x, and a bound on its residual. `fine` keeps the digits that x has no room for."""
        x = np.zeros(len(b))
        fine = np.zeros(len(b))
        residual = b
        scale = np.ones(len(b))
        for done in range(1, ROUNDS + 1):
            before = np.linalg.norm(residual / scale)
            step = fine + self._roughly(residual, scale, 1e-10)
            x, fine = x + step, step - ((x + step) - x)
            (most, rounding), (rest, more) = (_apply(*self.rows, *self.form, v) for v in (x, fine))
            residual = b - most - rest
            rounding = rounding + more + 4 * ROUNDING * b
            if (abs(residual) <= 4 * rounding + 1e-30 * x).all():
                return x, abs(residual) + rounding
            if not np.linalg.norm(residual / scale) < before / 10:
                return (x, abs(residual) + rounding) if done > 1 else (None, None)
            # Each round brings smaller values into view.
            scale = np.maximum(x, x.max() * 1e-8**done)
        return x, abs(residual) + rounding

    def _roughly(self, b: Array, scale: Array, tolerance: float) -> Array:
        """BiCGSTAB, helped by Gauss-Seidel sweeps, with each error measured against `scale`."""

        def smoothed(v: Array) -> Array:
            if self.watch.stop:
                raise InterruptedError
            return _sweep(*self.rows, self.leave, v) / scale

        def times(z: Array) -> Array:
            return smoothed(_apply(*self.rows, *self.form, z * scale)[0])

        right = smoothed(b)
        matrix = LinearOperator((len(b), len(b)), times, dtype=float)
        size = abs(right).max() or 1.0
        return bicgstab(matrix, right / size, rtol=tolerance, maxiter=self.steps)[0] * size * scale


@kernel
def _apply(
    first: Array, target: Array, chance: Array, own: Array, centred: float, x: Array
) -> tuple[Array, Array]:
    """L x, and the most that rounding can have moved it."""
    result = np.empty(len(x))
    rounding = np.empty(len(x))
    for i in range(len(x)):
        total = own[i] * x[i]
        centre = centred * x[i]
        size = abs(total)
        for entry in range(first[i], first[i + 1]):
            term = chance[entry] * (x[target[entry]] - centre)
            total -= term
            size += abs(term)
        result[i] = total
        rounding[i] = size * (first[i + 1] - first[i] + 4) * ROUNDING
    return result, rounding


@kernel
def _sweep(first: Array, target: Array, chance: Array, leave: Array, b: Array) -> Array:
    """A first guess at x: one sweep up the positions, and one down."""
    x = np.zeros(len(b))
    for step in range(2 * len(b)):
        i = min(step, 2 * len(b) - 1 - step)
        total = b[i]
        for entry in range(first[i], first[i + 1]):
            total += chance[entry] * x[target[entry]]
        x[i] = total / leave[i]
    return x
