"""Accumulators that the released package pickled go on where they stopped.

They were saved by running this file with commit b96f87e's package on PYTHONPATH.
Never save them again with a later one.
"""

import gzip
import pickle
from pathlib import Path

import axisfold
import differential
import numpy as np
import oracle

SAVED = Path(__file__).with_name("released_accumulators.pickle.gz")
# The ops and types of that release.
OPS = ["sum", "prod", "all", "any", "min", "max", "min_max", "abs_max"]
OPS += ["mean", "var", "std", "mean_std"]
DTYPES = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32"]
DTYPES += ["uint64", "float16", "bfloat16", "float32", "float64"]
SAVED_ROWS = 3  # The rest are added after loading.
MASK = np.array([[1, 0, 0], [0, 0, 0], [1, 1, 0], [1, 1, 1]], bool)


def rows_of(dtype):
    rows = np.array([[3, -7, 0], [100, 1, 9], [-5, 2, 4], [1, 6, 2]])
    if oracle.is_float(dtype):
        return (rows / 3).astype(dtype)
    return (abs(rows) if dtype.startswith("u") else rows).astype(dtype)


def cases():
    """An op, a type, and the options of the call on all the rows."""
    for op in OPS:
        for dtype in DTYPES:
            yield op, dtype, {"axis": 0}
            yield op, dtype, {"axis": 0, "where": MASK, "keepdims": True}
        yield op, "float16", {"skip_nan": True, "out_dtype": "float32"}
        if op in ("var", "std", "mean_std"):
            yield op, "float32", {"axis": 0, "ddof": 1}
        if op in ("sum", "prod", "min", "max", "mean"):
            yield op, "int8", {"axis": 0, "quantization": (0.1, 3)}


def update(accumulator, dtype, options, rows):
    return accumulator.update(
        rows_of(dtype)[rows], MASK[rows] if "where" in options else None
    )


def save():
    saved = []
    for op, dtype, options in cases():
        keywords = {name: options[name] for name in options if name != "where"}
        accumulator = axisfold.Accumulator(op, **keywords)
        saved.append(update(accumulator, dtype, options, slice(SAVED_ROWS)))
    SAVED.write_bytes(gzip.compress(pickle.dumps(saved), mtime=0))


def test_each_goes_on_to_the_result_of_the_whole():
    saved = pickle.loads(gzip.decompress(SAVED.read_bytes()))
    for accumulator, (op, dtype, options) in zip(saved, cases(), strict=True):
        update(accumulator, dtype, options, slice(SAVED_ROWS, None))
        expected = oracle.expect(op, rows_of(dtype), **options)
        differential.compare(accumulator.finish(), expected, f"{op} {dtype} {options}")


if __name__ == "__main__":
    save()
