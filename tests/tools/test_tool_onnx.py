"""ONNX tensors, as the onnx package writes them."""

import struct
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal
from onnx import TensorProto, helper, numpy_helper


def save(tensor, path="x.pb"):
    Path(path).write_bytes(tensor.SerializeToString())


@pytest.mark.parametrize("shape", [(), (3, 1, 50), (2, 0)])
def test_raw_and_typed_fields(tool, rng, dtype, shape):
    x = rng.integers(-100, 100, shape).astype(dtype)
    code = helper.np_dtype_to_tensor_dtype(dtype)
    for tensor in [
        numpy_helper.from_array(x, "x"),
        helper.make_tensor("x", code, shape, x.ravel()),
    ]:
        save(tensor, "x")
        assert_array_equal(tool.read("x"), x, strict=True)


def test_typed_values_beyond_one_chunk_from_a_pipe(tool, rng):
    x = rng.integers(-(2**63), 2**63 - 1, 200_000)
    tensor = helper.make_tensor("x", TensorProto.INT64, x.shape, x)
    assert_array_equal(tool.read("-", input=tensor.SerializeToString()), x)


def test_packed_extents_and_unpacked_values(tool):
    floats = b"".join(b"\x25" + struct.pack("<f", value) for value in (1.5, -2))
    Path("x.pb").write_bytes(b"\x0a\x02\x01\x02\x10\x01" + floats)
    assert tool.read("x.pb").tolist() == [[1.5, -2]]
    Path("x.pb").write_bytes(b"\x08\x02\x10\x07\x38\x05\x38\x06")
    assert tool.read("x.pb").tolist() == [5, 6]


def test_it_is_no_raw_dump(tool, x):
    save(numpy_helper.from_array(x))
    assert "no effect" in tool.error("stats", "x.pb", "--dtype=uint8", code=2)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"dims": [3], "data_type": 1, "raw_data": bytes(8)}, "needs 12 bytes"),
        ({"dims": [2**40], "data_type": 7, "int64_data": [1]}, "needs"),
        ({"dims": [2**40] * 2, "data_type": 1, "raw_data": b"x"}, "too large"),
        ({"dims": [-1], "data_type": 1, "raw_data": b"x"}, "negative"),
        ({"dims": [1] * 17, "data_type": 2, "raw_data": b"x"}, "rank"),
        ({"data_type": 3, "int32_data": [128]}, "outside its type"),
        ({"data_type": 2, "int32_data": [1], "raw_data": b"x"}, "both"),
        ({"data_type": 14, "raw_data": bytes(8)}, "COMPLEX64"),
        ({"data_type": 8, "string_data": [b"cat"]}, "STRING"),
        ({"data_type": 1, "external_data": [{"key": "location"}]}, "another file"),
        ({"data_type": 99, "raw_data": b"x"}, "no ONNX tensor"),
    ],
    ids=str,
)
def test_refusals(tool, fields, cause):
    save(TensorProto(**fields))
    assert cause in tool.error("sum", "x.pb")


def test_two_tensors_in_one_file(tool, x):
    Path("x.pb").write_bytes(2 * numpy_helper.from_array(x).SerializeToString())
    assert "second tensor" in tool.error("sum", "x.pb")
