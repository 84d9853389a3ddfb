"""axisfold.Accumulator: batches, merging and pickling."""

import copy
import pickle

import axisfold
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

X = np.random.default_rng(0).normal(1, 0.1, (40, 5, 3))
OPS = ["sum", "prod", "all", "any", "min", "max", "min_max", "abs_max"]
OPS += ["mean", "var", "std", "mean_std"]


@pytest.mark.parametrize("op", OPS)
def test_batches_merged_through_pickles_give_the_whole(op):
    options = {"axis": (0, 1), "keepdims": True}
    first = axisfold.Accumulator(op, **options).update(X[:7]).update(X[7:7])
    second = pickle.loads(pickle.dumps(axisfold.Accumulator(op, **options)))
    second = pickle.loads(pickle.dumps(second.update(X[7:])))
    assert first.merge(second) is first
    assert first.op == op
    expected = getattr(axisfold, op)(X, **options)
    assert_allclose(first.finish(), expected, rtol=1e-13, strict=True)


def test_options_and_masks():
    variance = axisfold.Accumulator("var", ddof=1, skip_nan=True, out_dtype="float32")
    variance.update([1, np.nan, 100], where=[1, 1, 0]).update([3.0])
    assert repr(variance.finish()) == repr(np.float32(2))


def test_a_copy_goes_its_own_way():
    total = axisfold.Accumulator("sum").update([1, 2])
    doubled = copy.copy(total)
    doubled.merge(doubled)
    assert (total.finish(), doubled.finish()) == (3, 6)


def test_a_refused_batch_changes_nothing():
    total = axisfold.Accumulator("sum", 0).update([[1, 2]])
    with pytest.raises(ValueError, match="shape"):
        total.update([[1, 2, 3]])
    with pytest.raises(TypeError, match="float64"):
        total.update([[1.0, 2.0]])
    assert_array_equal(total.finish(), [1, 2])


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: axisfold.Accumulator("median"), ValueError, "median"),
        (lambda: axisfold.Accumulator("topk"), ValueError, "topk"),
        (lambda: axisfold.Accumulator("sum", ddof=1), TypeError, "ddof"),
        (lambda: axisfold.Accumulator("sum").finish(), ValueError, "any data"),
        (lambda: axisfold.Accumulator("sum").update(None), TypeError, "None|object"),
        (
            lambda: axisfold.Accumulator("sum").merge(axisfold.Accumulator("max")),
            ValueError,
            "merge",
        ),
    ],
)
def test_errors_name_the_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_a_truncated_state_is_refused():
    state = axisfold.Accumulator("mean", 0).update(X).__getstate__()
    for length in range(len(state)):
        with pytest.raises(ValueError):
            axisfold.Accumulator.__new__(axisfold.Accumulator).__setstate__(
                state[:length]
            )
