"""The lists of cases that are raced."""

import csv
import math
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import axisfold
import numpy as np

from .case import Case

DTYPES = ["bool", "float16", "bfloat16", "float32", "float64"] + [
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
]
EXTENTS = [1, 2, 3, 4, 5, 7, 8, 16, 17, 21, 32, 64, 85, 100, 128, 255, 768, 1000]


def workloads(path: Path) -> Iterator[Case]:
    def numbers(text: str) -> tuple[int, ...]:
        return tuple(int(number) for number in text.split(","))

    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            op, _, k = row["op"].partition(":")
            shape = numbers(row["shape"])
            axes = tuple(sorted(axis % len(shape) for axis in numbers(row["axes"])))
            view = "" if row["view"] == "-" else row["view"]
            yield Case(row["name"], op, row["dtype"], shape, axes, view, k=int(k or 0))


def _takes(op: str, dtype: str) -> bool:
    parameter = (1,) if op in ("topk", "select_above") else ()
    try:
        getattr(axisfold, op)(np.ones(1, dtype), *parameter)
    except TypeError:
        return False
    return True


def _random_shape(rng: random.Random) -> tuple[int, ...]:
    """All extents but one are from EXTENTS; that one makes up the size."""
    size = round(10 ** rng.uniform(2, 7))
    shape: list[int] = []
    for _ in range(rng.randint(0, 5)):
        shape.append(rng.choice([n for n in EXTENTS if n * math.prod(shape) <= size]))
    shape.append(math.ceil(size / math.prod(shape)))
    rng.shuffle(shape)
    return tuple(shape)


def _with_random_layout(case: Case, rng: random.Random) -> Case:
    rank = len(case.stored_shape)
    layout = rng.choices(["dense", "slice", "transpose", "fortran"], [11, 3, 3, 3])[0]
    if layout == "slice":
        axis = rng.choice([i for i, n in enumerate(case.stored_shape) if n > 1])
        parts = [":"] * rank
        parts[axis] = rng.choice(["1:", ":-1", "::2"])
        return replace(case, view=",".join(parts))
    order = list(range(rank))
    if layout == "transpose":
        rng.shuffle(order)
    elif layout == "fortran":
        order.reverse()
    return case if order == sorted(order) else replace(case, order=tuple(order))


def _random_case(name: str, op: str, rng: random.Random) -> Case:
    dtype = rng.choice([dtype for dtype in DTYPES if _takes(op, dtype)])
    case = _with_random_layout(Case(name, op, dtype, _random_shape(rng), ()), rng)
    shape, rank = case.shape, len(case.shape)
    if op == "select_above":
        case = replace(case, axes=tuple(range(rank)))
    elif op == "topk":
        axis = rng.randrange(rank)
        k = min(shape[axis], rng.choice([1, 2, 3, 5, 10, 50]))
        case = replace(case, axes=(axis,), k=k)
    else:
        count = 1 if rng.random() < 0.5 else rng.randint(1, rank)
        case = replace(case, axes=tuple(sorted(rng.sample(range(rank), count))))
    if rng.random() < 0.1:
        case = replace(case, mask_shape=tuple(rng.choice([n, n, 1]) for n in shape))
    return replace(case, skip_nan=case.is_float and rng.random() < 0.15)


def random_cases(count: int, seed: int) -> Iterator[Case]:
    """Takes the ops in turn, and draws everything else."""
    rng = random.Random(seed)
    ops = list(axisfold.OPS)
    for i in range(count):
        yield _random_case(f"random_{i}", ops[i % len(ops)], rng)


def sizes() -> Iterator[Case]:
    """A few loop shapes, from a size that fits L1 to one that fits no cache."""
    for kib in (16, 128, 512, 1024, 2048, 4096, 8192, 16384, 131072):
        for kind, op, columns, axes in (
            ("all", "sum", 1024, (0, 1)),
            ("columns", "sum", 1024, (0,)),
            ("short_rows", "argmax", 16, (1,)),
            ("softmax", "softmax", 1024, (1,)),
        ):
            shape = (kib * 256 // columns, columns)
            yield Case(f"{kind}_{kib}KiB", op, "float32", shape, axes)


def patterns() -> Iterator[Case]:
    """Data that sends branchy kernels down their slow paths."""
    hard_to_rank = ("ascending", "descending", "constant", "half_nan")
    for kind, shape, axis in (
        ("long_rows", (4, 151936), 1),
        ("rows", (512, 1000), 1),
        ("short_rows", (25000, 21), 1),
        ("columns", (80, 8400), 0),
    ):
        for op, k, names in (
            ("argmax", 0, hard_to_rank),
            ("min_with_index", 0, hard_to_rank),
            ("topk", 50 if kind == "long_rows" else 5, hard_to_rank),
            ("softmax", 0, ("half_masked",)),
            ("logsumexp", 0, ("half_masked",)),
        ):
            for name in names:
                case = Case(f"{op}_{kind}_{name}", op, "float32", shape, (axis,))
                yield replace(case, k=k, pattern=name)
