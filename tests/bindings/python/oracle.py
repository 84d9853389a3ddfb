"""What every op must give, and how closely, in NumPy's long double.

Its 64-bit significand holds every integer exactly, and its range every square of
a float64. Each rule takes Rows, and returns for each result the exact values and
the error allowed in them.
"""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

WIDE = np.longdouble
assert np.finfo(WIDE).nmant >= 63, "the oracle needs a wider type than float64"


def is_float(dtype):
    return "float" in np.dtype(dtype).name


def limits(dtype):
    if is_float(dtype):
        return -np.inf, np.inf
    if dtype == np.bool_:
        return 0, 1
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def widen(x):
    is_small = is_float(x.dtype) and x.itemsize < 4
    return (x.astype(np.float32) if is_small else x).astype(WIDE)


def convert(values, dtype):
    """The last conversion: to nearest even, saturating, and NaN to integer 0."""
    if dtype == np.bool_:
        return WIDE(values != 0)
    if not is_float(dtype):
        low, high = map(WIDE, limits(dtype))
        return np.where(np.isnan(values), 0, np.rint(values).clip(low, high))
    info = ml_dtypes.finfo(dtype)
    exponent = np.maximum(np.frexp(values)[1] - 1, info.minexp) - info.nmant
    rounded = np.ldexp(np.rint(np.ldexp(values, -exponent)), exponent)
    return np.where(abs(rounded) > float(info.max), rounded * np.inf, rounded)


def dequantize(values, options):
    scale, zero_point = options.get("quantization", (1, 0))
    return (values - zero_point) * WIDE(np.float32(scale))


@dataclass
class Rows:
    """The input with one row for each output, and the call's options."""

    raw: np.ndarray
    values: np.ndarray  # Wide, and dequantised.
    kept: np.ndarray
    options: dict

    @property
    def is_real(self):
        return is_float(self.raw.dtype) or "quantization" in self.options

    @property
    def count(self):
        return WIDE(self.kept.sum(1, keepdims=True))

    def filled(self, identity):
        return np.where(self.kept, self.values, WIDE(identity))

    def bound(self, single, double, scale):
        """2^single or 2^double of `scale`, and the smallest normal number.

        That is float64's for a float64 result, which may not vanish on the way.
        """
        is_single = is_float(self.raw.dtype) and self.raw.itemsize < 8
        result = np.dtype(self.options.get("out_dtype", self.raw.dtype))
        floor = np.float32 if is_single and result != np.float64 else np.float64
        return 2.0 ** (single if is_single else double) * scale + np.finfo(floor).tiny

    def left_out_as(self, value, exact, error):
        """A map's result. What is left out depends on nothing else in its row."""
        return [(np.where(self.kept, exact, value), np.where(self.kept, error, 0))]


def total(values):
    return values.sum(1, keepdims=True)


def additive(step, divides=False):
    def rule(rows):
        terms, count = step(rows.filled(0)), rows.count if divides else 1
        return [(total(terms) / count, rows.bound(-20, -46, total(abs(terms)) / count))]

    return rule


def wrapping(ufunc, power, for_reals):
    """Integers are exact modulo 2^64."""

    def rule(rows):
        if rows.is_real:
            return for_reals(rows)
        wide = rows.raw.astype(np.uint64 if rows.raw.dtype.kind == "u" else np.int64)
        return [(widen(ufunc.reduce(wide**power, 1, where=rows.kept)), 0)]

    return rule


def product(rows):
    """With the exponents summed apart, as even long double's would run out."""
    fractions, exponents = np.frexp(rows.filled(1))
    exact, exponent = np.ones_like(rows.count), total(exponents.astype(np.int64))
    for start in range(0, fractions.shape[1], 1000):
        exact *= fractions[:, start : start + 1000].prod(1, keepdims=True)
        exact, carried = np.frexp(exact)
        exponent += carried
    exact = np.ldexp(exact, exponent.clip(-2000, 2000))  # Far outside every type.
    return [(exact, rows.bound(-44, -52, abs(exact) * rows.count))]


def ranked(rows, largest, k, nan_wins):
    """The best k of each row and their indices, padded where too few are kept."""
    is_nan = np.isnan(rows.values)
    keys = np.where(is_nan, 0, -rows.values if largest else rows.values)
    order = np.lexsort((keys, is_nan != nan_wins, ~rows.kept))[:, :k]
    found = np.take_along_axis(rows.kept, order, 1)
    identity = np.nan
    if not is_float(rows.raw.dtype):
        identity = dequantize(WIDE(limits(rows.raw.dtype)[not largest]), rows.options)
    values = np.where(found, np.take_along_axis(rows.values, order, 1), identity)
    return [(values, 0), (WIDE(np.where(found, order, -1)), 0)]


def highest(rows):
    return ranked(rows, True, 1, nan_wins=True)


def lowest(rows):
    return ranked(rows, False, 1, nan_wins=True)


def topk(rows):
    largest = rows.options.get("largest", True)
    return ranked(rows, largest, rows.options["k"], nan_wins=largest)


def abs_max(rows):
    peak = abs(rows.filled(0)).max(1, keepdims=True)
    return [(np.where((rows.count == 0) & rows.is_real, np.nan, peak), 0)]


def select_above(rows):
    values = rows.filled(-np.inf).ravel()
    threshold = WIDE(rows.options["threshold"])
    if rows.is_real:  # As NumPy compares floats with a Python number.
        threshold = convert(threshold, real(rows.raw.dtype))
    indices = np.flatnonzero(values > threshold)
    return [(values[indices], 0), (WIDE(indices), 0)]


def l2_norm(rows):
    exact = np.sqrt(total(rows.filled(0) ** 2))
    return [(exact, rows.bound(-19, -40, exact))]


mean = additive(np.positive, divides=True)


def spread(finish):
    def rule(rows):
        # Measuring from an element keeps the variance of a constant exactly 0.
        origin = rows.filled(-np.inf).max(1, keepdims=True, initial=-np.inf)
        shifted = np.where(rows.kept, rows.values - origin, 0)
        deviations = np.where(rows.kept, shifted - total(shifted) / rows.count, 0)
        freedom = np.maximum(rows.count - rows.options.get("ddof", 0), 0)
        exact = np.where(rows.count > 0, finish(total(deviations**2) / freedom), np.nan)
        return [(exact, rows.bound(-19, -40, exact))]

    return rule


def below_peak(rows):
    """Returns the peak of each row, x - peak, and log(sum(exp(x - peak)))."""
    values = rows.filled(-np.inf)
    peak = values.max(1, keepdims=True, initial=-np.inf)
    return peak, values - peak, np.log(total(np.exp(values - peak)))


def logsumexp(rows):
    peak, _, log = below_peak(rows)
    exact = np.where(np.isfinite(peak), peak + log, peak)
    return [(exact, rows.bound(-19, -40, np.maximum(1, abs(exact))))]


def softmax(rows):
    _, shifted, log = below_peak(rows)
    exact = np.exp(shifted - log)
    error = rows.bound(-19, -40, exact * (1 + abs(shifted)))
    return rows.left_out_as(0, exact, np.where(np.isinf(shifted), 0, error))


def log_softmax(rows):
    _, shifted, log = below_peak(rows)
    exact = shifted - log
    error = rows.bound(-19, -40, np.maximum(1, abs(exact)))
    return rows.left_out_as(-np.inf, exact, error)


def normalize(rows):
    p, values = rows.options.get("p", 2), rows.filled(0)
    norm = total(abs(values)) if p == 1 else np.sqrt(total(values**2))
    exact = values / np.maximum(norm, rows.options.get("eps", 1e-12))
    exact = np.where(norm == 0, 0, exact)  # Also with an eps of 0.
    return rows.left_out_as(0, exact, rows.bound(-19, -40, abs(exact)))


def real(dtype):
    if not is_float(dtype):
        return np.dtype(np.float64)
    return np.dtype(np.float32) if dtype.itemsize == 1 else dtype


def wide(dtype):
    if is_float(dtype):
        return real(dtype)
    return np.dtype("u8" if dtype.kind == "u" else "i8")


def unsigned(dtype):
    return np.dtype(f"u{dtype.itemsize}") if dtype.kind == "i" else dtype


def same(dtype):
    return dtype


def truth(dtype):
    return np.dtype(bool)


INDEX = None

# For each op, its rule and how the type of each result follows from the input's.
RULES = {
    "max": (lambda rows: highest(rows)[:1], [same]),
    "min": (lambda rows: lowest(rows)[:1], [same]),
    "sum": (wrapping(np.add, 1, additive(np.positive)), [wide]),
    "mean": (mean, [real]),
    "prod": (wrapping(np.multiply, 1, product), [wide]),
    "all": (lambda rows: [(WIDE(rows.filled(1).all(1)), 0)], [truth]),
    "any": (lambda rows: [(WIDE(rows.filled(0).any(1)), 0)], [truth]),
    "argmax": (lambda rows: highest(rows)[1:], [INDEX]),
    "argmin": (lambda rows: lowest(rows)[1:], [INDEX]),
    "max_with_index": (highest, [same, INDEX]),
    "min_with_index": (lowest, [same, INDEX]),
    "sum_square": (wrapping(np.add, 2, additive(np.square)), [wide]),
    "l1_norm": (additive(np.abs), [real]),
    "l2_norm": (l2_norm, [real]),
    "normalize": (normalize, [real]),
    "var": (spread(np.positive), [real]),
    "std": (spread(np.sqrt), [real]),
    "mean_std": (lambda rows: mean(rows) + spread(np.sqrt)(rows), [real, real]),
    "min_max": (lambda rows: lowest(rows)[:1] + highest(rows)[:1], [same, same]),
    "abs_max": (abs_max, [unsigned]),
    "logsumexp": (logsumexp, [real]),
    "softmax": (softmax, [real]),
    "log_softmax": (log_softmax, [real]),
    "topk": (topk, [same, INDEX]),
    "select_above": (select_above, [same, INDEX]),
}
MAPS = ("normalize", "softmax", "log_softmax")
NEED_AN_ELEMENT = [op for op in RULES if "max" in op or "min" in op]
NEED_AN_ELEMENT = [op for op in NEED_AN_ELEMENT if op not in MAPS]


def result_dtype(rule, x, options, is_only_result):
    if rule is INDEX:
        named = options.get("out_dtype") if is_only_result else None
        return np.dtype(named or options.get("index_dtype", np.int64))
    if "quantization" in options:
        own = x.dtype if "out_quantization" in options else np.float32
        return np.dtype(options.get("out_dtype", own))
    return np.dtype(options.get("out_dtype", rule(x.dtype)))


def as_rows(x, axes, options):
    others = [i for i in range(x.ndim) if i not in axes]
    shape = [int(np.prod([x.shape[i] for i in part])) for part in (others, axes)]
    raw = x.transpose(others + axes).reshape(shape)
    if raw.dtype == np.bool_:
        raw = raw.view(np.uint8) != 0
    values = dequantize(widen(raw), options)
    mask = np.broadcast_to(options.get("where", True), x.shape)
    kept = mask.transpose(others + axes).reshape(shape) != 0
    if options.get("skip_nan"):
        kept &= ~np.isnan(values)
    return Rows(raw, values, kept, options)


def reshape(values, op, x, axes, options):
    others = [i for i in range(x.ndim) if i not in axes]
    shape = [x.shape[i] for i in others]
    if op == "select_above":
        return values
    if op in MAPS or op == "topk":
        shape += [options["k"]] if op == "topk" else [x.shape[i] for i in axes]
        return values.reshape(shape).transpose(np.argsort(others + axes))
    if options.get("keepdims"):
        shape = [1 if i in axes else n for i, n in enumerate(x.shape)]
    return values.reshape(shape)


@np.errstate(all="ignore")
def expect(op, x, **options):
    """Returns (dtype, lowest, highest) for each result, or the error's type."""
    axis = options.get("axis")
    axes = range(x.ndim) if axis is None else np.atleast_1d(axis).tolist()
    axes = sorted(axis % x.ndim for axis in axes)
    rows = as_rows(x, axes, options)
    if op in MAPS and not is_float(x.dtype):
        return TypeError
    if rows.raw.shape[1] < options.get("k", op in NEED_AN_ELEMENT):
        return ValueError

    rule, type_rules = RULES[op]
    results = []
    for (exact, error), type_rule in zip(rule(rows), type_rules, strict=True):
        dtype = result_dtype(type_rule, x, options, len(type_rules) == 1)
        error = np.where(np.isfinite(exact), error, 0)
        ends = [exact - error, exact + error]
        if "out_quantization" in options and type_rule is not INDEX:
            scale, zero_point = options["out_quantization"]
            ends = [np.rint(end / WIDE(np.float32(scale))) + zero_point for end in ends]
        ends = [reshape(convert(end, dtype), op, x, axes, options) for end in ends]
        results.append((dtype, *ends))
    return results
