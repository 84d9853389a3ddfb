"""--backend=opencl, which REDUCE_TOOL_HAS_OPENCL says that the build has."""

import os

import numpy as np
import pytest

needs_opencl = pytest.mark.skipif(
    "REDUCE_TOOL_HAS_OPENCL" not in os.environ, reason="built without OpenCL"
)


@needs_opencl
def test_gives_both_results(tool, x):
    got = tool.arrays("max_with_index", "x.npy", "--axes=1", "--backend=opencl")
    np.testing.assert_array_equal(got["values"], x.max(1))
    np.testing.assert_array_equal(got["indices"], x.argmax(1))


@needs_opencl
def test_names_what_it_lacks(tool, x):
    assert "softmax" in tool.error("softmax", "x.npy", "--backend=opencl")


def test_says_so_without_a_device(tool, x, tmp_path):
    (tmp_path / "no_drivers").mkdir()
    env = {**os.environ, "OCL_ICD_VENDORS": str(tmp_path / "no_drivers")}
    assert "no OpenCL" in tool.error("sum", "x.npy", "--backend=opencl", env=env)


def test_does_not_combine(tool, x):
    line = tool.error("sum", "x.npy", "--combine", "--backend=opencl", code=2)
    assert "--combine" in line
