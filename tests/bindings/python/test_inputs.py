"""The kinds of object that may stand for an array."""

import array
import collections
import subprocess
import sys
import tracemalloc

import axisfold
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


class Exporter:
    """Offers nothing but DLPack, as another library's tensor would."""

    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


class Negated(Exporter):
    """Stands for -values, and exports them without the sign, as PyTorch does."""

    def is_neg(self):
        return True

    def resolve_neg(self):
        return Exporter(-self.values)


class Variable:
    """Offers nothing but __array__, as a variable in a file would."""

    def __init__(self, values):
        self.values, self.reads = values, 0

    def __array__(self, dtype=None, copy=None):
        self.reads += 1
        return self.values


@pytest.mark.parametrize(
    "x",
    [
        X.tolist(),
        X.astype(X.dtype.newbyteorder()),
        X.astype(">i2")[:, ::-1],
        X.astype(np.longlong),
        X.view(np.recarray),
        memoryview(X),
        array.array("h", [3, 1, 2]),
        range(5),
        [X[0], Variable(X[1])],
        [
            range(2),
            collections.deque([np.int8(7), np.array(3)]),
            array.array("b", [0, 1]),
        ],
        Variable(X.astype(">f4")),
        (True, False),
        2.5,
        np.float16(3),
    ],
    ids=type,
)
def test_anything_that_numpy_takes(x):
    expected = np.asarray(x).max(keepdims=True)
    assert_array_equal(axisfold.max(x, keepdims=True), expected, strict=True)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float64"])
def test_dlpack_tensors_of_any_strides(dtype):
    x = X.astype(dtype)[:, ::-1, 1:].T
    result = axisfold.max(Exporter(x), 1, where=Exporter(np.ones(2, bool)))
    assert_array_equal(result, x.max(1), strict=True)


def test_a_dlpack_tensor_is_released():
    x = X.copy()
    before = sys.getrefcount(x)
    axisfold.sum(Exporter(x))
    assert sys.getrefcount(x) == before


def test_a_pending_negation_counts_in_every_operand():
    x, mask = Negated(np.array([2.0, 4.0, 8.0])), Negated(np.array([1, 1, 0]))
    assert axisfold.sum(x) == -14
    assert axisfold.max_with_index(x, where=mask) == (-2, 0)
    assert axisfold.Accumulator("sum").update(x, mask).finish() == -6
    with pytest.raises(TypeError, match="NumPy array"):
        axisfold.sum(X, (0, 2), out=x)


MASKED = np.ma.masked_array([1, 999], [False, True])


@pytest.mark.parametrize(
    "masked",
    [
        MASKED,
        [MASKED, MASKED],
        ([[1, 2]], (MASKED,)),
        [1, np.ma.masked],
        collections.deque([MASKED]),
        Variable(MASKED),
        Variable(MASKED.astype(">i4")),
        [[Variable(MASKED)]],
    ],
    ids=type,
)
def test_a_masked_array_is_refused_wherever_it_is(masked):
    for call in (axisfold.sum, axisfold.Accumulator("sum").update):
        with pytest.raises(TypeError, match="masked"):
            call(masked)
        with pytest.raises(TypeError, match="masked"):
            call(np.ones((2, 2, 2)), where=masked)


def test_a_masked_out_is_refused():
    with pytest.raises(TypeError, match="masked"):
        axisfold.sum([[1, 2]], 0, out=MASKED.copy())


def test_a_list_is_left_alone_and_its_items_are_read_once():
    variable = Variable(X)
    items = [variable]
    assert axisfold.sum(items) == axisfold.sum(variable) == X.sum()
    assert items[0] is variable and variable.reads == 2


def test_lists_nest_as_deep_as_the_highest_rank():
    assert axisfold.sum(np.ones([1] * 16).tolist()) == 1
    endless = []
    endless += [endless, endless]
    with pytest.raises(ValueError, match="16 deep"):
        axisfold.sum(endless)


def test_pytorch():
    torch = pytest.importorskip("torch")
    x = torch.from_numpy(X).permute(2, 0, 1)[1:]
    expected = x.numpy().max(0)
    assert_array_equal(axisfold.max(x, 0), expected, strict=True)
    assert_array_equal(axisfold.max(x.clone().requires_grad_(), 0), expected)
    halves = expected.astype(ml_dtypes.bfloat16)
    assert_array_equal(axisfold.max(x.bfloat16(), 0), halves, strict=True)
    assert axisfold.sum(x, where=x > 20) == 21 + 22 + 23
    negated = torch.tensor([1 + 2j, 3 + 4j]).conj().imag
    assert axisfold.sum(negated) == axisfold.sum([negated]) == -6
    with pytest.raises(TypeError, match="DLPack type"):
        axisfold.sum(x.to(torch.complex64))


FLOAT8 = ["float8_e4m3fn", "float8_e5m2"]


@pytest.mark.parametrize("name", FLOAT8)
def test_float8_converts_as_in_ml_dtypes(name):
    every = np.arange(256, dtype=np.uint8).view(name)
    assert_array_equal(axisfold.sum(every, ()), every.astype("f4"), strict=True)
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        expected = halves.astype(name)
    rounded = axisfold.max(halves, (), out_dtype=name)
    assert rounded.dtype == name
    assert_array_equal(rounded.astype("f4"), expected.astype("f4"))


@pytest.mark.parametrize("name", FLOAT8)
def test_a_threshold_is_not_rounded_to_float8(name):
    x = np.array([0.25, 0.3125, 448], name)
    assert axisfold.select_above(x, 0.3)[1].tolist() == [1, 2]
    assert axisfold.select_above(x, -1e6)[1].tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", FLOAT8)
def test_pytorchs_float8(name):
    torch = pytest.importorskip("torch")
    x = torch.from_numpy(X).to(getattr(torch, name))
    assert_array_equal(axisfold.max(x, 0), X.astype(name).max(0), strict=True)
    assert_array_equal(axisfold.sum(x, 0), x.float().sum(0).numpy(), strict=True)


def test_bfloat16_needs_no_import_by_the_caller():
    program = "import axisfold; print(axisfold.sum([1, 2], out_dtype='bfloat16').dtype)"
    assert subprocess.check_output([sys.executable, "-c", program]) == b"bfloat16\n"


def test_views_are_not_copied(tmp_path):
    np.save(tmp_path / "x.npy", np.ones((512, 1024), np.float32))
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    halves = mapped.astype(ml_dtypes.bfloat16)
    views = [mapped, mapped[::-1].T, halves, Exporter(np.array(mapped).T)]
    tracemalloc.start()
    try:
        for view in views:
            assert axisfold.sum(view) == 512 * 1024
        assert tracemalloc.get_traced_memory()[1] < 64 << 10
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (np.ones(2, complex), "complex128"),
        (np.ones(2, np.longdouble), "float128"),
        (np.ones(2, ml_dtypes.float8_e5m2fnuz), "float8_e5m2fnuz"),
        (np.ones(2, "m8[s]"), "timedelta64"),
        (np.ones(2, "V2"), "V2"),
        ("text", "U4"),
        (None, "object"),
        ([2**70], "object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_types_are_refused_by_name(x, cause):
    with pytest.raises(TypeError, match=cause):
        axisfold.sum(x)
