"""The 8-bit floats, in every format that can name them."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from onnx import helper, numpy_helper

SAFETENSORS_NAMES = {"float8_e4m3fn": "F8_E4M3", "float8_e5m2": "F8_E5M2"}


@pytest.fixture(params=SAFETENSORS_NAMES)
def every(request, tool, safetensors_bytes):
    """All 256 elements of a type, saved as x.safetensors."""
    values = np.arange(256, dtype=np.uint8).view(request.param).reshape(16, 16)
    entry = {
        "dtype": SAFETENSORS_NAMES[request.param],
        "shape": [16, 16],
        "data_offsets": [0, 256],
    }
    Path("x.safetensors").write_bytes(safetensors_bytes({"x": entry}, values.tobytes()))
    return values


def test_each_format_is_read_and_numpy_gets_float32(tool, every):
    raw = numpy_helper.from_array(every)
    typed = helper.make_tensor("x", raw.data_type, [0], [])
    typed.dims[:] = every.shape
    typed.int32_data[:] = every.view(np.uint8).ravel().tolist()
    Path("raw.pb").write_bytes(raw.SerializeToString())
    Path("typed.pb").write_bytes(typed.SerializeToString())
    every.tofile("x.bin")
    dump = ["x.bin", f"--dtype={every.dtype}", "--shape=16,-1"]
    for words in [["x.safetensors"], ["raw.pb"], ["typed.pb"], dump]:
        assert_array_equal(tool.read(*words), every.astype("f4"), strict=True)


def test_extremes_keep_the_type_and_sums_are_float32(tool, every):
    first_row = ["x.safetensors", "--slice=0"]
    wide = every[0].astype("f4")
    peak = tool.json("max", *first_row)["max"]
    assert (peak["dtype"], peak["values"]) == (every.dtype.name, float(wide.max()))
    total = tool.json("sum", *first_row)["sum"]
    assert (total["dtype"], total["values"]) == ("float32", float(wide.sum()))
    assert repr(float(wide.max())) in tool.text("max", *first_row)
    best = tool.arrays("topk", *first_row, "--k=2")
    assert_array_equal(best["values"], wide[:-3:-1], strict=True)
    assert (
        tool.bytes("max", "x.safetensors", "--axes=()", "--format=png")[1:4] == b"PNG"
    )


def test_out_dtype_rounds(tool, every, x):
    rounded = tool.read("x.npy", f"--out_dtype={every.dtype}")
    assert_array_equal(rounded, x.astype(every.dtype).astype("f4"), strict=True)


def test_stats(tool, every):
    wide = every.astype("f8")
    finite = wide[np.isfinite(wide)]
    (stats,) = tool.json("stats", "x.safetensors")
    assert stats["dtype"] == every.dtype.name
    assert (stats["min"], stats["max"]) == (finite.min(), finite.max())
    assert stats["std"] == pytest.approx(finite.std())
    counts = [np.isnan(wide).sum(), np.isinf(wide).sum(), 2]
    assert [stats[key] for key in ("nan", "inf", "zeros")] == counts


def test_compare(tool, every):
    wide = every.astype("f4")
    np.save("same.npy", wide)
    tool.text("compare", "x.safetensors", "same.npy")
    wide[3, 4] += 0.25
    np.save("other.npy", wide)
    (row,) = tool.json("compare", "x.safetensors", "other.npy", code=1)
    assert row["max_abs"] == 0.25


def test_a_npy_is_read_only_where_it_tells_the_type(tool):
    values = np.array([1.5, -3], np.float32)
    np.save("e5m2.npy", values.astype(ml_dtypes.float8_e5m2))
    assert_array_equal(tool.read("e5m2.npy"), values, strict=True)
    np.save("e4m3.npy", values.astype(ml_dtypes.float8_e4m3fn))
    assert "any of several float8 types" in tool.error("sum", "e4m3.npy")
