"""One row of a race: a reduction, its input, and that input's data."""

import math
import zlib
from dataclasses import dataclass
from typing import Any, TypeAlias

import ml_dtypes  # noqa: F401  (Teaches NumPy the name "bfloat16".)
import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def join(numbers: tuple[int, ...]) -> str:
    return ",".join(map(str, numbers))


@dataclass(frozen=True)
class Case:
    """The input is `stored[slices].transpose(order)`, of a dense `stored`."""

    name: str
    op: str
    dtype: str
    stored_shape: tuple[int, ...]
    axes: tuple[int, ...]  # Of the view; ascending, and not negative.
    view: str = ""  # In NumPy's notation, such as ":,4:,:".
    order: tuple[int, ...] = ()
    k: int = 0
    mask_shape: tuple[int, ...] = ()  # Of `where`, if there is one.
    skip_nan: bool = False
    pattern: str = "random"

    @property
    def slices(self) -> tuple[slice, ...]:
        return tuple(
            slice(*(int(bound) if bound else None for bound in part.split(":")))
            for part in self.view.split(",")
            if part
        )

    def view_of(self, stored: Any) -> Any:
        x = stored[self.slices] if self.view else stored
        return x.transpose(self.order) if self.order else x

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.view_of(np.broadcast_to(0, self.stored_shape)).shape)

    @property
    def count(self) -> int:
        """How many elements go into each result."""
        return math.prod(self.shape[axis] for axis in self.axes)

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype

    @property
    def leaves_out(self) -> bool:
        return self.skip_nan or bool(self.mask_shape)

    @property
    def threshold(self) -> float:
        """For select_above: about one element in twenty is above it."""
        if self.is_float:
            return 1.625
        low, high = (0, 1) if self.dtype == "bool" else integer_range(self.dtype)
        return int(low + 0.95 * (high - low))

    def __str__(self) -> str:
        parts = [
            f"{self.op}:{self.k}" if self.k else self.op,
            f"{self.dtype}[{join(self.stored_shape)}]",
            self.view and f"view=[{self.view}]",
            self.order and f"transpose={join(self.order)}",
            f"axes={join(self.axes)}",
            self.mask_shape and f"where=[{join(self.mask_shape)}]",
            self.skip_nan and "skip_nan",
            self.pattern != "random" and self.pattern,
        ]
        return " ".join(str(part) for part in parts if part)


def integer_range(dtype: str) -> tuple[int, int]:
    """Leaves out the extremes, which peers use to stand for a masked element."""
    limits = np.iinfo(dtype)
    return max(limits.min + 1, -(2**15)), min(limits.max - 1, 2**15)


def _random_values(case: Case, rng: np.random.Generator) -> Array:
    shape = case.stored_shape
    if case.op in ("all", "any"):
        # About half of the results are true, so that stopping early gains
        # something but not everything.
        rare = rng.random(shape, np.float32) < 0.7 / case.count
        return rare if case.op == "any" else ~rare
    if case.dtype == "bool":
        return rng.random(shape, np.float32) < 0.5
    if not case.is_float:
        low, high = integer_range(case.dtype)
        integers = rng.integers(low, high, shape, np.int32)
        return integers | 1 if case.op == "prod" else integers
    normal = rng.standard_normal(shape, np.float32)
    return 1 + normal / (4 * math.sqrt(case.count)) if case.op == "prod" else normal


def make_data(case: Case) -> tuple[Array, Array | None]:
    """Returns the stored array and the mask, which depend on the case alone."""
    rng = np.random.default_rng(zlib.crc32(str(case).encode()))
    x = _random_values(case, rng)
    if case.pattern in ("ascending", "descending"):
        x.sort(case.axes[-1])
    if case.pattern == "descending":
        x = np.flip(x, case.axes[-1]).copy()
    x = x.astype(case.dtype, copy=False)
    if case.pattern == "constant":
        x[...] = 1
    elif case.pattern in ("half_nan", "half_masked"):
        special = np.nan if case.pattern == "half_nan" else -np.inf
        x[rng.random(x.shape, np.float32) < 0.5] = special
    if case.skip_nan:
        x[rng.random(x.shape, np.float32) < 0.1] = np.nan
    if not case.mask_shape:
        return x, None
    mask = rng.random(case.mask_shape) < 0.8
    mask.flat[0] = True  # Or a small mask might leave nothing to reduce.
    return x, mask
