"""NumPy: ufunc methods rather than their Python wrappers, einsum and BLAS."""

from collections.abc import Iterator
from functools import partial
from operator import methodcaller
from string import ascii_letters
from typing import Any

import numpy as np

from ..case import Array, Case
from . import Way
from .formulas import Formula, Formulas

UFUNCS: dict[str, Any] = {
    "max": np.maximum,
    "min": np.minimum,
    "sum": np.add,
    "prod": np.multiply,
    "all": np.logical_and,
    "any": np.logical_or,
}


class NumPyFormulas(Formulas):
    xp: Any = np

    def reducer(self, op: str, keepdims: bool = False) -> Formula:
        axes, count = self.case.axes, self.case.count
        if op.startswith("arg"):
            if len(axes) == len(self.case.shape):
                return methodcaller(op)
            return self.along_one_axis(partial(methodcaller, op))
        reduce = UFUNCS["sum" if op == "mean" else op].reduce
        if op == "mean":
            return lambda x: reduce(x, axes, keepdims=keepdims) / count
        return lambda x: reduce(x, axes, keepdims=keepdims)

    def cast(self, x: Any, dtype: str) -> Any:
        return x.astype(dtype, copy=False)

    def constant(self, value: float, dtype: str) -> Any:
        return np.dtype(dtype).type(value)

    def fused(self) -> dict[str, list[Formula]]:
        case, axes, count = self.case, self.case.axes, self.case.count
        letters = ascii_letters[: len(case.shape)]
        kept = "".join(c for i, c in enumerate(letters) if i not in axes)
        wide, narrow, real = self.total_dtype, self.sum_dtype, self.real_dtype
        add = np.add.reduce
        einsum_sum = partial(np.einsum, f"{letters}->{kept}", casting="unsafe")
        einsum_dot = partial(
            np.einsum, f"{letters},{letters}->{kept}", casting="unsafe"
        )
        sums: list[Formula] = [
            lambda x: add(x, axes, narrow),
            lambda x: einsum_sum(x, dtype=narrow),
        ]
        squares: list[Formula] = [lambda x: einsum_dot(x, x, dtype=wide)]
        if case.dtype == real:
            ones = np.ones(count, real)
            sums.append(self.along_one_axis(partial(self._times, ones)))
            squares.append(
                self.along_one_axis(
                    lambda axis: lambda x: self.xp.vecdot(x, x, axis=axis)
                )
            )

        def then(formulas: list[Formula], finish: Formula) -> list[Formula]:
            return [partial(lambda f, x: finish(f(x)), f) for f in formulas]

        return {
            "sum": sums,
            "mean": then(sums, lambda total: total / count),
            "sum_square": squares,
            "l2_norm": then(squares, np.sqrt),
            "max_with_index": [self.along_one_axis(partial(self._pick, "argmax"))],
            "min_with_index": [self.along_one_axis(partial(self._pick, "argmin"))],
            "topk": [self._partition, self._sort],
            "select_above": [partial(self._select, case.threshold)],
        }

    def fused_leaving_out(self, mask: Any) -> list[Formula]:
        op, axes = self.case.op, self.case.axes
        if mask is None:
            low, high = np.fmin.reduce, np.fmax.reduce
            skipping_nan: dict[str, list[Formula]] = {
                "min": [lambda x: low(x, axes)],
                "max": [lambda x: high(x, axes)],
                "min_max": [lambda x: (low(x, axes), high(x, axes))],
                "abs_max": [lambda x: high(np.abs(x), axes)],
            }
            return skipping_nan.get(op, [])
        if op in ("sum", "prod", "all", "any") and not self.case.skip_nan:
            reduce = UFUNCS[op].reduce
            return [lambda x: reduce(x, axes, where=mask)]
        return []

    @staticmethod
    def _times(ones: Array, axis: int) -> Formula:
        def multiply(x: Array) -> Any:
            return x @ ones if axis == x.ndim - 1 else ones @ np.moveaxis(x, axis, -2)

        return multiply

    @staticmethod
    def _pick(find: str, axis: int) -> Formula:
        def pick(x: Array) -> Any:
            indices = getattr(x, find)(axis, keepdims=True)
            return np.take_along_axis(x, indices, axis), indices

        return pick

    def _best_of_sorted(self) -> tuple[slice, ...]:
        return (slice(None),) * self.case.axes[0] + (slice(-1, -self.case.k - 1, -1),)

    def _sort(self, x: Array) -> Any:
        axis = self.case.axes[0]
        indices = x.argsort(axis)[self._best_of_sorted()]
        return np.take_along_axis(x, indices, axis), indices

    def _partition(self, x: Array) -> Any:
        axis = self.case.axes[0]
        indices = x.argpartition(-self.case.k, axis)[self._best_of_sorted()]
        values, order = self._sort(np.take_along_axis(x, indices, axis))
        return values, np.take_along_axis(indices, order, axis)

    @staticmethod
    def _select(threshold: float, x: Array) -> Any:
        flat = x.ravel()
        indices = (flat > threshold).nonzero()[0]
        return flat[indices], indices


def configure(threads: int, avx2_only: bool) -> None:
    np.seterr(all="ignore")


def ways(case: Case, stored: Array, mask: Array | None) -> Iterator[Way]:
    for formula in NumPyFormulas(case).for_case(mask):
        yield Way(partial(formula, case.view_of(stored)))
