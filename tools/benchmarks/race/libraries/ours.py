"""Axisfold, called as its manual says: a fresh result each time, and no plan."""

from collections.abc import Iterator
from functools import partial

import axisfold

from ..case import Array, Case
from . import Way


def configure(threads: int, avx2_only: bool) -> None:
    axisfold.set_num_threads(threads)
    if avx2_only:
        axisfold.set_simd_target("AVX2")


def ways(case: Case, stored: Array, mask: Array | None) -> Iterator[Way]:
    op, x = getattr(axisfold, case.op), case.view_of(stored)
    axis = case.axes[0] if len(case.axes) == 1 else case.axes
    arguments: tuple[object, ...] = (x, case.k, axis) if case.k else (x, axis)
    if case.op == "select_above":
        arguments = (x, case.threshold)
    if case.leaves_out:
        yield Way(partial(op, *arguments, where=mask, skip_nan=case.skip_nan))
    else:
        yield Way(partial(op, *arguments))
