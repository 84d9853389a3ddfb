"""Each op and parameter reaches the library. The library's tests check values."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def softmax(x):
    return np.exp(x) / np.exp(x).sum(1, keepdims=True)


# The results along axis 1, by name.
EXPECTED = {
    "max": lambda x: {"max": x.max(1)},
    "min": lambda x: {"min": x.min(1)},
    "sum": lambda x: {"sum": x.sum(1)},
    "mean": lambda x: {"mean": x.mean(1)},
    "prod": lambda x: {"prod": x.prod(1)},
    "all": lambda x: {"all": x.all(1)},
    "any": lambda x: {"any": x.any(1)},
    "argmax": lambda x: {"indices": x.argmax(1)},
    "argmin": lambda x: {"indices": x.argmin(1)},
    "max_with_index": lambda x: {"values": x.max(1), "indices": x.argmax(1)},
    "min_with_index": lambda x: {"values": x.min(1), "indices": x.argmin(1)},
    "sum_square": lambda x: {"sum_square": (x * x).sum(1)},
    "l1_norm": lambda x: {"l1_norm": abs(x).sum(1)},
    "l2_norm": lambda x: {"l2_norm": np.linalg.norm(x, axis=1)},
    "normalize": lambda x: {"normalize": x / np.linalg.norm(x, axis=1)[:, None]},
    "var": lambda x: {"var": x.var(1)},
    "std": lambda x: {"std": x.std(1)},
    "mean_std": lambda x: {"mean": x.mean(1), "std": x.std(1)},
    "min_max": lambda x: {"min": x.min(1), "max": x.max(1)},
    "abs_max": lambda x: {"abs_max": abs(x).max(1)},
    "logsumexp": lambda x: {"logsumexp": np.log(np.exp(x).sum(1))},
    "softmax": lambda x: {"softmax": softmax(x)},
    "log_softmax": lambda x: {"log_softmax": np.log(softmax(x))},
}


def assert_results(got, expected):
    assert list(got) == list(expected)
    for name, values in expected.items():
        assert_allclose(got[name], values, rtol=1e-5, atol=1e-6, strict=True)


@pytest.mark.parametrize("op", EXPECTED)
def test_op_writes_its_named_results(tool, x, op):
    assert_results(tool.arrays(op, "x.npy", "--axes=1"), EXPECTED[op](x))


@pytest.mark.parametrize("backend", ["auto", "eigen", "simd"])
def test_backends(tool, x, backend):
    got = tool.array("max", "x.npy", "--axes=0,-1", f"--backend={backend}")
    assert_array_equal(got, x.max((0, 2)), strict=True)


def test_eigen_refuses_other_ops_by_name(tool, x):
    assert "argmax" in tool.error("argmax", "x.npy", "--backend=eigen", code=2)


def test_default_axes(tool, x):
    assert tool.array("max", "x.npy") == x.max()
    assert_allclose(tool.array("softmax", "x.npy").sum(-1), 1, rtol=1e-6)
    assert tool.arrays("topk", "x.npy", "--k=2")["values"].shape == (3, 4, 2)


def test_keep_dims_and_out_dtype(tool, x):
    got = tool.array("max", "x.npy", "--axes=1", "--keep_dims", "--out_dtype=float16")
    assert_array_equal(got, x.max(1, keepdims=True).astype("f2"), strict=True)


@pytest.mark.parametrize("index", ["int64", "int32", "uint8"])
def test_index_dtype(tool, x, index):
    got = tool.array("argmax", "x.npy", "--axes=2", f"--index_dtype={index}")
    assert_array_equal(got, x.argmax(2).astype(index), strict=True)


@pytest.mark.parametrize("flag", ["--nosmallest", "--smallest", "--largest=false"])
def test_topk(tool, x, flag):
    order = np.argsort(-x if flag == "--nosmallest" else x, axis=1)[:, :3]
    expected = {"values": np.take_along_axis(x, order, 1), "indices": order}
    assert_results(tool.arrays("topk", "x.npy", "-k", "3", "--axis=1", flag), expected)


@pytest.mark.parametrize("threshold", [-0.5, 100])
def test_select_above(tool, x, threshold):
    got = tool.arrays("select_above", "x.npy", "--threshold", str(threshold))
    above = x > threshold
    assert_results(got, {"values": x[above], "indices": np.flatnonzero(above)})


def test_ddof_p_and_eps(tool, x):
    assert_allclose(tool.array("var", "x.npy", "--ddof=1"), x.var(ddof=1), rtol=1e-5)
    norms = np.maximum(abs(x).sum(-1, keepdims=True), 4)
    got = tool.array("normalize", "x.npy", "--p=1", "--eps=4")
    assert_allclose(got, x / norms, rtol=1e-5)


def test_where_broadcasts_to_the_slice(tool, x):
    mask = np.array([[1], [0], [1]])
    np.savez("both.npz", x=x, mask=mask)
    flags = ["--where=both.npz", "--where_name=mask", "--slice=:,1:", "--axes=1"]
    got = tool.array("mean", "both.npz", "--name=x", *flags)
    assert_allclose(got, x[:, 1::2].mean(1), rtol=1e-5)
    assert "--where_name" in tool.error("mean", "x.npy", "--where=both.npz")


def test_a_mask_may_fit_the_first_axes(tool, x):
    mask = np.arange(4) < np.array([[2], [4], [1]])
    np.save("mask.npy", mask.astype(np.int64))
    got = tool.array("mean", "x.npy", "--where=mask.npy", "--axes=1")
    assert_allclose(got, x.mean(1, where=mask[:, :, None]), rtol=1e-5)
    assert "broadcast" in tool.error("sum", "x.npy", "--where=mask.npy", "--slice=1:")


def test_a_mask_that_fits_both_ways_follows_numpy_and_says_so(tool):
    x, mask = np.arange(8).reshape(2, 2, 2), np.array([[True, False], [False, False]])
    np.save("x.npy", x)
    np.save("mask.npy", mask)
    done = tool.run("sum", "x.npy", "--where=mask.npy", "--format=csv")
    assert (done.returncode, int(done.stdout)) == (0, x.sum(where=mask))
    (line,) = done.stderr.splitlines()
    assert b"NumPy's rule" in line


def test_skip_nan(tool):
    np.save("x.npy", [1.0, np.nan, 3.0])
    assert np.isnan(tool.array("mean", "x.npy"))
    assert tool.array("mean", "x.npy", "--skip_nan") == 2


def test_quantised_input(tool):
    np.save("q.npy", np.array([10, 20, 60], np.uint8))
    mean = ["mean", "q.npy", "--scale=0.5", "--zero_point=10"]
    assert_array_equal(tool.array(*mean), np.float32(10), strict=True)
    requantised = tool.array(*mean, "--out_scale=2", "--out_zero_point=3")
    assert_array_equal(requantised, np.uint8(8), strict=True)


def test_threads_do_not_change_the_bits(tool, rng):
    np.save("x.npy", rng.standard_normal((700, 3000), np.float32))
    sums = {tool.array("sum", "x.npy", f"--threads={n}").tobytes() for n in (1, 2, 8)}
    assert len(sums) == 1


def test_combine_treats_files_as_one_data_set(tool, rng):
    batches = [rng.integers(0, 256, (n, 3), np.uint8) for n in (5, 0, 40)]
    np.save("a.npy", batches[0])
    np.savez("b.npz", batch=batches[1])
    np.save("c.npy", np.asfortranarray(batches[2]))
    got = tool.arrays("mean_std", "--combine", "a.npy", "b.npz", "c.npy", "--axes=0")
    whole = np.concatenate(batches)
    assert_results(got, {"mean": whole.mean(0), "std": whole.std(0)})


def test_combine_names_the_file_that_does_not_fit(tool, x):
    np.save("odd.npy", x[:, :2])
    line = tool.error("sum", "--combine", "x.npy", "odd.npy", "--axes=0")
    assert "odd.npy" in line


def test_library_errors_name_the_file_and_the_cause(tool, x):
    assert re.search(r"x\.npy: .*axis 5", tool.error("sum", "x.npy", "--axes=5"))
