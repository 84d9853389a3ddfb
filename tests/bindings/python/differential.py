"""Random calls, checked against the oracle on every SIMD target.

A seed fixes a whole case. To run a million: differential.py 0 1000000
"""

import inspect
import math
import random
import sys

import axisfold
import ml_dtypes
import numpy as np
import oracle
import pytest

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float8_e4m3fn", "float8_e5m2", "float16", "bfloat16", "float32", "float64"]
DTYPES = ["bool", *INTEGERS, *FLOATS]
EXTENTS = [1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 15, 16, 17, 21, 31, 32, 33, 64, 65, 85]
STYLES = ["spread", "spread", "ties", "constant", "sorted", "offset", "extreme"]
PARAMETERS = {
    op: inspect.signature(getattr(axisfold, op)).parameters for op in axisfold.OPS
}


def compare(results, expected, call):
    results = results if isinstance(results, tuple) else (results,)
    for result, (dtype, low, high) in zip(results, expected, strict=True):
        assert (result.dtype, result.shape) == (dtype, low.shape), (
            f"{call}: {result.dtype}{result.shape} is not {dtype}{low.shape}"
        )
        got = oracle.widen(np.asarray(result))
        right = (low <= got) & (got <= high) | np.isnan(got) & np.isnan(low)
        if dtype == ml_dtypes.float8_e4m3fn:  # NaN is its infinity.
            right |= np.isnan(got) & (np.isinf(low) | np.isinf(high))
        assert right.all(), (
            f"{call}: {got[~right][0]!s} at {np.argwhere(~right)[0]} is not from "
            f"{low[~right][0]!s} to {high[~right][0]!s}"
        )


def check(op, x, **options):
    expected = oracle.expect(op, x, **options)
    brief = {name: getattr(value, "shape", value) for name, value in options.items()}
    call = f"strides {x.strides}, {brief}"
    for target in reversed(axisfold.simd_targets()):  # Ends on the default.
        axisfold.set_simd_target(target)
        if isinstance(expected, type):
            with pytest.raises(expected):
                getattr(axisfold, op)(x, **options)
            continue
        compare(getattr(axisfold, op)(x, **options), expected, f"{call} on {target}")


def specials(dtype):
    """The values that kernels get wrong."""
    if not oracle.is_float(dtype):
        low, high = oracle.limits(np.dtype(dtype))
        return np.array([low, high, 0], dtype)
    info = ml_dtypes.finfo(dtype)
    ends = [float(info.max), -float(info.max), float(info.smallest_subnormal)]
    return np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, *ends], dtype)


def draw_integers(style, dtype, size, draw, rng):
    low, high = oracle.limits(np.dtype(dtype))
    if style == "ties":
        low, high = max(low, -2), 2
    elif style in ("offset", "extreme"):  # Only the low bits differ.
        width = min(draw.choice([1, 3, 100, 5000]), high - low)
        anywhere = draw.randint(low, high - width)
        low = anywhere if style == "offset" else draw.choice([low, high - width])
        high = low + width
    return rng.integers(low, high, size, dtype, endpoint=True)


def draw_floats(style, dtype, size, draw, rng):
    if style == "ties":
        return rng.integers(-2, 3, size)
    values = rng.standard_normal(size)
    if style == "offset":
        return values + draw.choice([-1e4, 100, 1e5])
    if style != "extreme":
        return values * draw.choice([1, 1, 30, 1e-25, 1e25])
    # At either end of the range, or where the squares leave it.
    info = ml_dtypes.finfo(dtype)
    ends = [info.maxexp - 1, info.minexp, info.minexp - info.nmant // 2]
    exponent = int(draw.choice(ends) * draw.choice([1, 1, 0.7, 0.5]))
    return np.ldexp(values.clip(-4, 4) / 8 + draw.choice([0, 1, -1]), exponent)


def draw_factors(dtype, shape, draw, rng):
    """Floats whose product is near 1, though on the way it may be far off."""
    size = math.prod(shape)
    values = rng.choice([-1, 1], shape) * (1 + rng.standard_normal(shape) / (4 + size))
    if not shape or draw.random() < 0.4:
        return np.ravel(values)
    # Along one axis, each power of two has its reciprocal.
    axis = draw.randrange(len(shape))
    pairs, odd = divmod(shape[axis], 2)
    most = draw.choice([1, 10, ml_dtypes.finfo(dtype).maxexp - 3])
    up = rng.integers(1, most, pairs, endpoint=True) * draw.choice([1, -1])
    in_halves, in_turn = np.ravel([up, -up]), np.ravel([up, -up], "F")
    exponents = draw.choice([in_halves, in_turn, rng.permutation(in_turn)])
    along = [n if i == axis else 1 for i, n in enumerate(shape)]
    return np.ldexp(values, np.pad(exponents, (0, odd)).reshape(along)).ravel()


def draw_values(op, dtype, shape, draw, rng):
    size, style = math.prod(shape), draw.choice(STYLES)
    if dtype == "bool":
        bytes_ = rng.integers(1, 256, size) * (rng.random(size) < draw.random() * 1.2)
        return bytes_.astype(np.uint8).view(bool)
    if not oracle.is_float(dtype):
        values = draw_integers(style, dtype, size, draw, rng)
    elif op == "prod":
        values = draw_factors(dtype, shape, draw, rng)
    else:
        values = draw_floats(style, dtype, size, draw, rng)
    if style == "sorted":
        values = np.sort(values)[:: draw.choice([1, -1])]
    if style == "constant":
        values[:] = values[:1]
    with np.errstate(over="ignore"):
        values = values.astype(dtype)
    if size and draw.random() < 0.4:
        count = draw.choice([1, 2, 1 + size // 16, size])
        pool = rng.choice(specials(dtype), draw.randint(1, 3))
        values[rng.integers(0, size, count)] = rng.choice(pool, count)
    return values


def draw_shape(draw):
    most = draw.choices([100, 1500, 20_000, 600_000], [300, 650, 49, 1])[0]
    shape = []
    for _ in range(draw.choice([0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6])):
        shape.append(draw.choice([n for n in EXTENTS if n * math.prod(shape) <= most]))
    if shape and draw.random() < 0.5:
        shape[0] = draw.randint(1, most // math.prod(shape[1:]))
    if shape and draw.random() < 0.02:
        shape[-1] = 0
    draw.shuffle(shape)
    return shape


def lay_out(dense, draw):
    """A view at other strides and alignment, in which some axes may repeat."""
    if draw.random() < 0.4:
        return dense
    order = list(range(dense.ndim))
    if draw.random() < 0.5:
        draw.shuffle(order)
    strides, span = [0] * dense.ndim, dense.itemsize
    for axis in reversed(order):
        step = draw.choices([1, 2, -1, -3, 0], [14, 2, 2, 1, 1])[0]
        strides[axis] = span * step
        padding = draw.choices([0, dense.itemsize * 3, 1], [16, 3, 1])[0]
        span = max(span * abs(step) * dense.shape[axis], span) + padding
    start = draw.choice([0, 0, 1, dense.itemsize])
    memory = np.full(start + span, 0xFF, np.uint8)  # As floats, NaN.
    start -= sum(
        min(s, 0) * max(n - 1, 0) for s, n in zip(strides, dense.shape, strict=True)
    )
    view = np.ndarray(dense.shape, dense.dtype, memory, start, strides)
    bits = f"u{dense.itemsize}"  # So that a bool keeps its byte.
    view.view(bits)[...] = dense.view(bits)
    return view


def draw_axis(op, x, draw):
    if op == "topk":
        return draw.randrange(-x.ndim, x.ndim)
    if draw.random() < 0.15:
        return None
    count = draw.choice([min(1, x.ndim), draw.randint(0, x.ndim)])
    axes = draw.sample(range(x.ndim), count)
    return tuple(axis - x.ndim * draw.randrange(2) for axis in axes)


def draw_options(op, x, draw, rng):
    takes, options = PARAMETERS[op], {}

    def maybe(chance, name, choices):
        if name in takes and draw.random() < chance:
            options[name] = draw.choice(choices)

    if "axis" in takes:
        options["axis"] = draw_axis(op, x, draw)
    if op == "topk":
        extent = x.shape[options["axis"]]
        options["k"] = draw.choice([0, 1, 2, 5, draw.randint(0, extent), extent])
    maybe(1, "threshold", [0, 0.1, -1.5, 1e5, 2.0**63, -np.inf])
    maybe(0.5, "largest", [False])
    maybe(0.3, "keepdims", [True])
    maybe(0.3, "ddof", [1, 2.5])
    maybe(0.4, "p", [1])
    maybe(0.2, "eps", [0, 0, 1e-3, 10])
    maybe(0.2, "index_dtype", ["int32"])
    maybe(0.15, "skip_nan", [True])
    if op not in ("argmax", "argmin"):
        maybe(0.2, "out_dtype", FLOATS if op in oracle.MAPS else INTEGERS + FLOATS)
        maybe(0.1, "out_dtype", ["float32", "float64", "float64"])
    if draw.random() < 0.2:
        shape = [draw.choice([n, n, 1]) for n in x.shape][draw.randint(0, 1) :]
        mask = rng.random(shape) < draw.choice([0.05, 0.5, 0.95])
        if draw.random() < 0.3:  # Whole rows, along whichever axes have extent 1.
            mask &= rng.random([draw.choice([n, 1]) for n in shape]) < 0.6
        mask = np.asarray(mask, draw.choice(["bool", "bool", "int8", "int64"]))
        options["where"] = lay_out(mask, draw)
    if x.dtype in (np.int8, np.uint8):
        maybe(0.4, "quantization", [(0.5, 0), (0.0173, 3), (2.7, 127)])
        if "quantization" in options and "arg" not in op and draw.random() < 0.5:
            options["out_quantization"] = draw.choice([(1, 0), (0.37, 100)])
            options.pop("out_dtype", None)
    return options


def check_seed(seed):
    draw, rng = random.Random(seed), np.random.default_rng(seed)
    op, dtype = draw.choice(list(axisfold.OPS)), draw.choice(DTYPES + FLOATS[2:])
    shape = draw_shape(draw) or ([3] if op == "topk" else [])
    values = draw_values(op, dtype, shape, draw, rng)
    x = lay_out(values.reshape(shape), draw)
    try:
        check(op, x, **draw_options(op, x, draw, rng))
    except (Exception, pytest.fail.Exception) as error:
        raise AssertionError(f"seed {seed}: {op} of {dtype}{shape}: {error}") from error


def main(first, last):
    failures = 0
    for seed in range(first, last):
        try:
            check_seed(seed)
        except AssertionError as error:
            failures += 1
            print(error, flush=True)
    print(f"{failures} of {last - first} cases failed")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
