"""The functions' arguments, results and errors."""

import inspect
import pickle
import subprocess
import sys
from pathlib import Path

import axisfold
import numpy as np
import pytest
from numpy.exceptions import AxisError
from numpy.testing import assert_array_equal

X = np.array([[1, 5, 3], [7, 2, 7]], np.float32)


def assert_same(result, expected, dtype=np.float32):
    assert_array_equal(result, np.array(expected, dtype), strict=True)


def test_signatures_follow_the_op():
    def names(function):
        return list(inspect.signature(function).parameters)

    assert str(inspect.signature(axisfold.l1_norm)).startswith(
        "(x, axis=None, *, keepdims=False, out_dtype=None, out=None, where=None, "
        "skip_nan=False"
    )
    assert names(axisfold.topk)[:4] == ["x", "k", "axis", "largest"]
    assert [op for op in axisfold.OPS if "ddof" in names(getattr(axisfold, op))] == [
        "var",
        "std",
        "mean_std",
    ]


@pytest.mark.parametrize("op", axisfold.OPS)
def test_documented_defaults_are_the_real_ones(op):
    function = getattr(axisfold, op)
    parameters = inspect.signature(function).parameters.values()
    required = [X, 2][: sum(p.default is p.empty for p in parameters)]
    defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
    assert_array_equal(
        function(*required, **defaults), function(*required), strict=True
    )


def test_scalar_parameters_reach_the_docstrings_and_the_stubs():
    assert "eps: the least divisor" in axisfold.normalize.__doc__
    stubs = Path(axisfold.__file__).with_name("_core.pyi").read_text()
    for declaration in ["k: SupportsIndex,", "largest: bool = True,"]:
        assert declaration in stubs
    # Three functions and the Accumulator.
    assert stubs.count("ddof: SupportsFloat = 0,") == 4


def test_full_reductions_give_scalars():
    assert repr(axisfold.sum(X)) == repr(np.float32(25))
    assert repr(axisfold.max_with_index(X)) == repr((np.float32(7), np.int64(3)))
    assert axisfold.all(X) is np.True_
    assert_same(axisfold.sum(X, keepdims=True), [[25]])


@pytest.mark.parametrize("axis", [1, -1, (1,), [-1], np.int8(1), np.array(1)])
def test_spellings_of_an_axis(axis):
    assert_same(axisfold.sum(X, axis), [9, 16])


def test_no_axis_still_applies_the_element_step():
    assert_same(axisfold.sum_square([2, 3], axis=()), [4, 9], np.int64)


@pytest.mark.parametrize("dtype", ["float64", "f8", float, np.float64, np.dtype("d")])
def test_spellings_of_a_type(dtype):
    assert_same(axisfold.sum(X, 0, out_dtype=dtype), [8, 7, 10], np.float64)


def test_keywords_need_not_be_interned():
    assert_same(axisfold.sum(**{"x": X, "".join(["ax", "is"]): 0}), [8, 7, 10])


def test_out_is_filled_and_returned_and_sets_the_types():
    values, indices = np.empty(2, np.float64), np.empty(2, np.uint8)
    results = axisfold.max_with_index(X, 1, out=(values, indices))
    assert results[0] is values and results[1] is indices
    assert_same(values, [5, 7], np.float64)
    assert_same(indices, [1, 0], np.uint8)
    assert_same(axisfold.argmin(X, out=np.empty((), np.int32)), 0, np.int32)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "out",
    [
        np.zeros(3, np.float32),
        np.zeros((2, 1), np.float32),
        np.zeros(4, np.float32)[::2],
        np.zeros(2, np.dtype("f4").newbyteorder()),
        read_only(np.zeros(2, np.float32)),
    ],
)
def test_an_unfit_out_is_refused_and_untouched(out):
    with pytest.raises(ValueError):
        axisfold.sum(X, 1, out=out)
    assert not out.any()


def test_an_out_that_overlaps_the_input_is_refused():
    x = X.copy()
    with pytest.raises(ValueError, match="overlap"):
        axisfold.sum(x, 0, out=x[1])
    assert_same(x, X)


@pytest.mark.parametrize("above", [0, 5, 3_000_000])
def test_select_above_gives_lists_of_the_right_length(above):
    x = np.zeros(3_000_001, np.int8)
    x[1 : 1 + above] = 2
    values, indices = axisfold.select_above(x, 1)
    assert_same(values, np.full(above, 2), np.int8)
    assert_same(indices, np.arange(1, 1 + above), np.int64)
    assert values.flags.writeable and indices.flags.writeable


def test_calls_that_differ_in_one_thing_do_not_share_a_plan():
    square = X[:, :2]
    for _ in range(2):
        assert_same(axisfold.var(square, 1), [4, 6.25])
        assert_same(axisfold.var(square, 1, ddof=1), [8, 12.5])
        assert_same(axisfold.var(square.T, 1), [9, 2.25])
        assert_same(axisfold.var(square, 1, where=[True, False]), [0, 0])
        assert_same(axisfold.var(square, 1, where=[[1], [0]]), [4, np.nan])


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: axisfold.sum(X, 2), AxisError, "axis 2"),
        (lambda: axisfold.sum(X, (0, -2)), AxisError, "axis"),
        (lambda: axisfold.sum(X, 10**30), AxisError, "axis"),
        (lambda: axisfold.sum(X, 1.0), TypeError, "float"),
        (lambda: axisfold.sum(X, True), TypeError, "bool"),
        (lambda: axisfold.sum(), TypeError, "missing the argument 'x'"),
        (lambda: axisfold.topk(X), TypeError, "missing the argument 'k'"),
        (lambda: axisfold.sum(X, 0, True), TypeError, "too many positional"),
        (lambda: axisfold.sum(X, 0, axis=0), TypeError, "multiple values"),
        (lambda: axisfold.sum(X, dtype=float), TypeError, "'dtype'.*out_dtype"),
        (lambda: axisfold.sum(X, out_dtype=complex), TypeError, "complex128"),
        (lambda: axisfold.sum(X, out=[0]), TypeError, "NumPy array, not list"),
        (lambda: axisfold.min_max(X, out=X), TypeError, "tuple of two"),
        (lambda: axisfold.sum(X, where=[True] * 2), ValueError, "broadcast"),
        (lambda: axisfold.sum(X, where=X), TypeError, "float32"),
        (lambda: axisfold.sum(X, quantization=1), TypeError, "scale, zero_point"),
        (lambda: axisfold.sum(X, backend="gpu"), ValueError, "'gpu'"),
        (lambda: axisfold.var(X, backend="eigen"), ValueError, "var"),
        (lambda: axisfold.softmax([1, 2]), TypeError, "int64"),
        (lambda: axisfold.max([]), ValueError, "empty"),
        (lambda: axisfold.topk(X, 4), ValueError, "4"),
        (lambda: axisfold.normalize(X, p=2**32 + 2), ValueError, "p "),
        (lambda: axisfold.sum(np.ones([1] * 17)), ValueError, "16"),
        (lambda: axisfold.softmax(np.broadcast_to(1.0, 2**56)), MemoryError, "alloc"),
        (lambda: axisfold.set_num_threads(-1), ValueError, "negative"),
        (lambda: axisfold.set_simd_target("MMX"), ValueError, "MMX"),
    ],
)
def test_errors_name_the_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_calls_keep_no_references():
    x, mask, out = X.copy(), X > 2, np.empty(2, np.float32)
    watched = (x, mask, out, x.dtype)
    axisfold.sum(x)
    before = [sys.getrefcount(item) for item in watched]
    for _ in range(100):
        axisfold.sum(x, 1, where=mask, out=out)
        axisfold.min_max(x, out_dtype=x.dtype)
        axisfold.select_above(x, 2)
    assert [sys.getrefcount(item) for item in watched] == before


def test_functions_pickle():
    assert pickle.loads(pickle.dumps(axisfold.sum)) is axisfold.sum


def test_the_stubs_catch_mistakes_and_only_those(tmp_path):
    (tmp_path / "program.py").write_text(
        "import axisfold\n"
        "values, indices = axisfold.topk([1.0, 2.0], 1, largest=False)\n"
        "axisfold.Accumulator('var', 0, ddof=1).update(values).finish()\n"
        "axisfold.sum(values, ddof=1)\n"
    )
    package = Path(axisfold.__file__).parent
    (tmp_path / "axisfold").symlink_to(package)
    command = [sys.executable, "-m", "mypy", "--no-error-summary", "program.py"]
    lines = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    (error,) = [line for line in lines.splitlines() if "error" in line]
    assert error.startswith('program.py:4: error: Unexpected keyword argument "ddof"')
