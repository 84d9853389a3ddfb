"""OpenCV, where the input is a matrix or an image without being copied."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np

from ..case import Array, Case
from . import Way
from .formulas import Formula

cv: Any = cv2  # Its stubs know only some of the types that it takes.


def configure(threads: int, avx2_only: bool) -> None:
    cv.setNumThreads(threads)
    cv.utils.logging.setLogLevel(cv.utils.logging.LOG_LEVEL_SILENT)


def _along(dim: int, matrix: Array) -> dict[str, list[Formula]]:
    def reduce(kind: int, depth: int = -1) -> Formula:
        return lambda x: cv.reduce(x, dim, kind, dtype=depth)

    high, low = reduce(cv.REDUCE_MAX), reduce(cv.REDUCE_MIN)
    depths = [cv.CV_32F, cv.CV_64F]
    total_depths = [cv.CV_32S, *depths] if matrix.itemsize == 1 else depths
    return {
        "max": [high],
        "min": [low],
        "any": [high],
        "all": [low],
        "min_max": [lambda x: (low(x), high(x))],
        "sum": [reduce(cv.REDUCE_SUM, depth) for depth in total_depths],
        "mean": [reduce(cv.REDUCE_AVG, depth) for depth in depths],
        "sum_square": [reduce(cv.REDUCE_SUM2, depth) for depth in total_depths],
        "argmax": [lambda x: cv.reduceArgMax(x, dim)],
        "argmin": [lambda x: cv.reduceArgMin(x, dim)],
        "max_with_index": [lambda x: (high(x), cv.reduceArgMax(x, dim))],
        "min_with_index": [lambda x: (low(x), cv.reduceArgMin(x, dim))],
    }


def _per_channel(channels: int) -> dict[str, list[Formula]]:
    return {
        "sum": [lambda x: np.array(cv.sumElems(x)[:channels])],
        "mean": [lambda x: np.array(cv.mean(x)[:channels])],
        "mean_std": [cv.meanStdDev],
        "std": [lambda x: cv.meanStdDev(x)[1]],
        "var": [lambda x: cv.meanStdDev(x)[1] ** 2],
    }


def _of_one_row() -> dict[str, list[Formula]]:
    def extreme(which: int) -> Formula:
        def with_index(x: Array) -> Any:
            found = cv.minMaxLoc(x)
            return found[which], found[2 + which][0]

        return with_index

    return _per_channel(1) | {
        "sum": [lambda x: cv.sumElems(x)[0]],
        "mean": [lambda x: cv.mean(x)[0]],
        "min": [lambda x: cv.minMaxLoc(x)[0]],
        "max": [lambda x: cv.minMaxLoc(x)[1]],
        "min_max": [lambda x: cv.minMaxLoc(x)[:2]],
        "argmin": [lambda x: cv.minMaxLoc(x)[2][0]],
        "argmax": [lambda x: cv.minMaxLoc(x)[3][0]],
        "min_with_index": [extreme(0)],
        "max_with_index": [extreme(1)],
        "abs_max": [lambda x: cv.norm(x, cv.NORM_INF)],
        "l1_norm": [lambda x: cv.norm(x, cv.NORM_L1)],
        "l2_norm": [lambda x: cv.norm(x, cv.NORM_L2)],
        "sum_square": [lambda x: cv.norm(x, cv.NORM_L2SQR)],
        "any": [cv.hasNonZero],
    }


def ways(case: Case, stored: Array, mask: Array | None) -> Iterator[Way]:
    is_truth_of_numbers = case.op in ("all", "any") and case.dtype != "bool"
    if case.leaves_out or is_truth_of_numbers:
        return
    x = case.view_of(stored.view(np.uint8) if case.dtype == "bool" else stored)
    is_reduced = [i in case.axes for i, extent in enumerate(x.shape) if extent > 1]
    count, outputs = case.count, math.prod(x.shape) // case.count
    options: list[tuple[tuple[int, ...], dict[str, list[Formula]]]] = []
    if outputs == 1:
        options.append(((1, count), _of_one_row()))
    if is_reduced == sorted(is_reduced):
        options.append(((outputs, count), _along(1, x)))
    elif is_reduced == sorted(is_reduced, reverse=True):
        options.append(((count, outputs), _along(0, x)))
        if outputs <= 4:
            options.append(((1, count, outputs), _per_channel(outputs)))
    for shape, formulas in options:
        matrix = x.reshape(shape)
        if np.may_share_memory(matrix, stored):
            for formula in formulas.get(case.op, []):
                yield Way(partial(formula, matrix))
