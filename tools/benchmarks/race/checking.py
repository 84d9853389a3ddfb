"""Checks that a peer computed what we did, so that both did the same work.

This is lenient: a peer stays in the race with a narrower result type, larger
rounding errors, other ties in topk, or anything where nothing was left to reduce.
"""

from typing import Any

import numpy as np

from .case import Array, Case

SAMPLE_SIZE = 4096


def sample(results: list[Any]) -> list[Array]:
    """A result's size, then evenly spread elements of it."""
    samples = []
    for result in results:
        positions = np.linspace(0, result.size - 1, min(result.size, SAMPLE_SIZE))
        samples += [np.array([result.size]), result.flat[positions.astype(np.int64)]]
    return samples


def _matches(case: Case, ours: Array, theirs: Array) -> bool:
    if ours.shape != theirs.shape:
        return False
    if ours.dtype.kind in "biu":
        if theirs.dtype.kind == "i":  # Products wrap alike, signed or not.
            theirs = theirs.astype(ours.dtype)
        is_unset = (ours == -1) & case.leaves_out
        return bool(np.all((ours == theirs) | is_unset))
    ours, theirs = ours.astype(np.float64), theirs.astype(np.float64)
    finite = np.isfinite(ours)
    tolerance = 0.05 if case.dtype.endswith("float16") else 0.002
    typical = np.abs(ours[finite]).mean() if finite.any() else 0
    if case.op in ("sum", "mean") and case.is_float:  # These may cancel to near 0.
        typical = max(typical, case.count ** (0.5 if case.op == "sum" else -0.5))
    slack = tolerance * typical + 1e-7
    return bool(np.allclose(theirs[finite], ours[finite], tolerance, slack))


def agree(case: Case, ours: list[Array], theirs: list[Array]) -> bool:
    """Takes two samples."""
    compared = 3 if case.op == "topk" else 4
    pairs = list(zip(ours, theirs, strict=False))[:compared]
    return len(ours) == len(theirs) and all(_matches(case, *pair) for pair in pairs)
