"""Every op in terms of what all array libraries have.

A library adds its own fused calls, and both kinds are tried.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ..case import Case

Formula: TypeAlias = Callable[[Any], Any]

MOMENTS = ("mean", "var", "std", "mean_std")
EXPONENTIAL = ("logsumexp", "softmax", "log_softmax")
WANT_LOWEST = ("min", "argmin", "min_with_index")
WANT_HIGHEST = ("max", "argmax", "max_with_index", "topk", "select_above", *EXPONENTIAL)


class Formulas(ABC):
    xp: Any  # Has abs, exp, log, sqrt, maximum, isnan, where and broadcast_to.

    def __init__(self, case: Case) -> None:
        self.case = case
        is_wide = case.dtype != "float32" and np.dtype(case.dtype).itemsize >= 4
        self.real_dtype = "float64" if is_wide else "float32"
        self.total_dtype = self.real_dtype if case.is_float else "int64"
        # Integer sums are faster in 32 bits, where those are certain to do.
        most = case.count << (8 * np.dtype(case.dtype).itemsize)
        self.sum_dtype = self.total_dtype if case.is_float or most >> 31 else "int32"

    @abstractmethod
    def reducer(self, op: str, keepdims: bool = False) -> Formula:
        """One of max, min, sum, mean, prod, all, any, argmax and argmin."""

    @abstractmethod
    def fused(self) -> dict[str, list[Formula]]:
        """The library's own calls for whole ops."""

    def fused_leaving_out(self, mask: Any) -> list[Formula]:
        """The library's own calls for this case's `where` or `skip_nan`."""
        return []

    @abstractmethod
    def cast(self, x: Any, dtype: str) -> Any:
        """Returns x itself if it has the type."""

    @abstractmethod
    def constant(self, value: float, dtype: str) -> Any:
        """A scalar of exactly this type."""

    def transpose(self, x: Any, order: tuple[int, ...]) -> Any:
        return x.transpose(order)

    def along_one_axis(self, call: Callable[[int], Formula]) -> Formula:
        """Merges the axes for a `call(axis)` that takes only one."""
        axes, shape = self.case.axes, self.case.shape
        if len(axes) == 1:
            return call(axes[0])
        formula, count = call(axes[0]), self.case.count
        after = tuple(i for i in range(axes[0], len(shape)) if i not in axes)
        order = (*range(axes[0]), *axes, *after)
        merged = (*shape[: axes[0]], count, *(shape[i] for i in after))
        if list(order) == sorted(order):
            return lambda x: formula(x.reshape(merged))
        return lambda x: formula(self.transpose(x, order).reshape(merged))

    def for_case(self, mask: Any) -> list[Formula]:
        """The formulas for the case. `mask` is in the library's own type."""
        case = self.case
        if not case.leaves_out:
            return self._for_whole_data()

        def kept(x: Any) -> Any:
            if not case.skip_nan:
                return mask
            return ~self.xp.isnan(x) if mask is None else ~self.xp.isnan(x) & mask

        own = self.fused_leaving_out(mask)
        if case.op in MOMENTS:
            return [*own, lambda x: self._masked_moments(x, kept(x))]
        if case.op == "min_max":
            low = self._filling("min", kept, self.reducer("min"))
            high = self._filling("max", kept, self.reducer("max"))
            return [*own, lambda x: (low(x), high(x))]
        return own + [self._filling(case.op, kept, f) for f in self._for_whole_data()]

    def _filling(self, op: str, kept: Formula, formula: Formula) -> Formula:
        """Replaces what is left out by a value that changes nothing."""
        dtype, where = self.case.dtype, self.xp.where
        if dtype == "bool" and ("arg" in op or "index" in op):
            dtype = "int8"  # Room for a value that loses to both.
        low, high = -math.inf, math.inf
        if not self.case.is_float:
            limits = None if dtype == "bool" else np.iinfo(dtype)
            low, high = (limits.min, limits.max) if limits else (0, 1)
        value = low if op in WANT_HIGHEST else high if op in WANT_LOWEST else 0
        fill = self.constant(1 if op in ("prod", "all") else value, dtype)
        return lambda x: formula(where(kept(x), self.cast(x, dtype), fill))

    def _masked_moments(self, x: Any, kept: Any) -> Any:
        xp, total = self.xp, self.reducer("sum", keepdims=True)
        x, zero = self.cast(x, self.real_dtype), self.constant(0, self.real_dtype)
        shape, axes = self.case.shape, self.case.axes
        if not self.case.skip_nan:  # Count the mask before it is broadcast.
            shape = tuple(
                shape[i] if i in axes else n for i, n in enumerate(self.case.mask_shape)
            )
        count = total(xp.broadcast_to(self.cast(kept, self.real_dtype), shape))
        mean = total(xp.where(kept, x, zero)) / count
        if self.case.op == "mean":
            return mean
        deviation = xp.where(kept, x - mean, zero)
        return self._finish_moments(mean, total(deviation * deviation) / count)

    def _finish_moments(self, mean: Any, variance: Any) -> Any:
        if self.case.op == "var":
            return variance
        std = self.xp.sqrt(variance)
        return std if self.case.op == "std" else (mean, std)

    def _for_whole_data(self) -> list[Formula]:
        op = self.case.op
        return self.fused().get(op, []) + self._composed().get(op, [])

    def _composed(self) -> dict[str, list[Formula]]:
        xp, case, reducer = self.xp, self.case, self.reducer
        total, mean, prod = reducer("sum"), reducer("mean"), reducer("prod")
        high, low = reducer("max"), reducer("min")
        argmax, argmin = reducer("argmax"), reducer("argmin")
        keep_sum, keep_mean, keep_max = (
            reducer(op, keepdims=True) for op in ("sum", "mean", "max")
        )
        real = partial(self.cast, dtype=self.real_dtype)
        wide = partial(self.cast, dtype=self.total_dtype)
        eps = self.constant(1e-12, self.real_dtype)

        def square(x: Any) -> Any:
            return x * x

        def moments(x: Any) -> Any:
            x = real(x)
            center = keep_mean(x)
            return self._finish_moments(center, keep_mean(square(x - center)))

        def normalize(x: Any) -> Any:
            x = real(x)
            return x / xp.maximum(xp.sqrt(keep_sum(x * x)), eps)

        def exponentials(x: Any) -> Any:
            x = real(x)
            peak = keep_max(x)
            shifted = x - peak
            powers = xp.exp(shifted)
            if case.op == "softmax":
                return powers / keep_sum(powers)
            log = xp.log(keep_sum(powers))
            return peak + log if case.op == "logsumexp" else shifted - log

        plain = ("max", "min", "sum", "mean", "prod", "all", "any", "argmax", "argmin")
        formulas = {op: [reducer(op)] for op in plain}
        if case.dtype != self.sum_dtype:
            formulas["sum"].append(lambda x: total(self.cast(x, self.sum_dtype)))
            formulas["prod"].append(lambda x: prod(wide(x)))
        if case.dtype != self.real_dtype:
            formulas["mean"].append(lambda x: mean(real(x)))
        formulas |= {op: [moments] for op in ("var", "std", "mean_std")}
        formulas |= {op: [exponentials] for op in EXPONENTIAL}
        is_signed = case.is_float or case.dtype.startswith("int")
        return formulas | {
            "max_with_index": [lambda x: (high(x), argmax(x))],
            "min_with_index": [lambda x: (low(x), argmin(x))],
            "min_max": [lambda x: (low(x), high(x))],
            "abs_max": [
                lambda x: high(xp.abs(x)),
                lambda x: xp.maximum(high(x), -low(x)),
            ]
            if is_signed
            else [high],
            "sum_square": [lambda x: total(square(wide(x)))],
            "l1_norm": [lambda x: total(xp.abs(real(x)))],
            "l2_norm": [lambda x: xp.sqrt(total(square(real(x))))],
            "normalize": [normalize],
        }
