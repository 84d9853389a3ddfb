"""Files as NumPy, ml_dtypes and safetensors write them."""

import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_array_equal


def same(got, expected):
    assert_array_equal(got, expected, strict=True)


def test_each_type_in_each_format(tool, rng, dtype):
    x = rng.integers(0, 100, (3, 7)).astype(dtype)
    # The name before it leaves x unaligned. No extension says what a file is.
    with open("npy", "wb") as npy, open("npz", "wb") as npz, open("z", "wb") as z:
        np.save(npy, x)
        np.savez(npz, odd=np.int8(1), x=x)
        np.savez_compressed(z, odd=np.int8(1), x=x)
    safetensors.numpy.save_file({"x": x, "y": x + x}, "st", {"format": "np"})
    x.tofile("raw")
    same(tool.read("npy"), x)
    for archive in ["npz", "z", "st"]:
        same(tool.read(archive, "--name=x"), x)
    same(tool.read("raw", f"--dtype={dtype}", "--shape=3,7"), x)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("descr", ["<f4", ">f2", ">i4", ">f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_npy_variants(tool, x, version, descr, order):
    stored = (100 * x).astype(descr, order=order)
    with open("y.npy", "wb") as file:
        np.lib.format.write_array(file, stored, version)
    same(tool.read("y.npy"), stored.astype(descr[1:]))


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (1,) * 16])
def test_degenerate_shapes(tool, shape):
    x = np.full(shape, 7.0)
    np.save("x.npy", x)
    np.savez_compressed("x.npz", x)
    same(tool.array("sum", "x.npy", "--axes=()"), x)
    same(tool.array("sum", "x.npz"), x.sum())


@pytest.mark.parametrize("padding", [0, 1, 70_001])
def test_python2_header_with_any_padding(tool, npy_bytes, padding):
    x = np.arange(12.0).reshape(3, 4)
    header = "{'descr': '<f8', 'fortran_order': False, 'shape': (3L, 4L), }"
    Path("x.npy").write_bytes(npy_bytes(header + " " * padding, x.tobytes(), 2))
    same(tool.read("x.npy"), x)


def test_unaligned_safetensors(tool, x, safetensors_bytes):
    entry = {"dtype": "F32", "shape": x.shape, "data_offsets": [1, 1 + x.nbytes]}
    header = {"x": {**entry, "future": {"a": [1.5, None]}}, "__metadata__": None}
    Path("x.st").write_bytes(safetensors_bytes(header, b"\0" + x.tobytes()))
    same(tool.read("x.st"), x)


def test_archive_made_by_a_file_manager(tool, x):
    with zipfile.ZipFile("x.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("dump/", "")
        archive.write("x.npy", "dump/x.npy")
        archive.writestr("__MACOSX/dump/._x.npy", "junk")
    same(tool.read("x.zip"), x)


def test_pipes(tool, x):
    np.savez_compressed("x.npz", x=x)
    safetensors.numpy.save_file({"x": x}, "x.st")
    for path in ["x.npy", "x.npz", "x.st"]:
        same(tool.read("-", input=Path(path).read_bytes()), x)
    same(tool.read("-", "--dtype=fp32", "--shape=3x4x5", input=x.tobytes()), x)
    with open("x.npy", "rb") as redirected:
        same(tool.read("-", stdin=redirected), x)


def test_raw_shapes(tool, x):
    x.tofile("x.bin")
    raw = ["x.bin", "--dtype=float32"]
    same(tool.read(*raw), x.ravel())
    same(tool.read(*raw, "--shape=(3, -1, 5)"), x)
    assert "needs 28 bytes, but there are 240" in tool.error("sum", *raw, "--shape=7")
    assert "multiple of 28" in tool.error("sum", *raw, "--shape=7,-1")
    assert "--dtype and --shape" in tool.error("sum", "x.bin")


@pytest.mark.parametrize("start", [b"PK\3\4", b"\2\0\0\0\0\0\0\0{"])
def test_raw_dump_that_starts_like_an_archive(tool, start):
    x = np.frombuffer(start + bytes(range(40)), np.uint8)
    x.tofile("x.bin")
    same(tool.read("x.bin", "--dtype=uint8"), x)


def test_names(tool, x):
    np.savez("x.npz", **{"a.weight": x, "a.bias": x[0], "b.bias": x[1], "[a]": x[2]})
    same(tool.read("x.npz", "--name=a.bias.npy"), x[0])
    same(tool.read("x.npz", "--name=*.weight"), x)
    same(tool.read("x.npz", "--name=[a]"), x[2])
    everything = "'a.weight', 'a.bias', 'b.bias', '[a]'"
    assert everything in tool.error("sum", "x.npz")
    assert everything in tool.error("sum", "x.npz", "--name=c")
    assert tool.error("sum", "x.npz", "--name=*.bias").endswith(": 'a.bias', 'b.bias'")


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (":,2:,:", np.s_[:, 2:, :]),
        ("-1", np.s_[-1]),
        ("[..., ::-2]", np.s_[..., ::-2]),
        ("1, ..., -4:-1", np.s_[1, ..., -4:-1]),
        ("0, 1, ..., 2", np.s_[0, 1, ..., 2]),
        ("-99:99, 3:0:-1,", np.s_[-99:99, 3:0:-1]),
        ("None, :, None, 2", np.s_[None, :, None, 2]),
        ("2:1", np.s_[2:1]),
        ("::-9223372036854775808", np.s_[2:]),
    ],
)
def test_slices_follow_numpy(tool, x, text, key):
    same(tool.array("sum", "x.npy", "--axes=()", "--slice", text), x[key])


def test_slices_that_do_not_fit(tool, x):
    assert "too many" in tool.error("sum", "x.npy", "--slice=0,0,0,0")
    assert "axis 1 of extent 4" in tool.error("sum", "x.npy", "--slice=0,4")
    assert "rank" in tool.error("sum", "x.npy", "--slice=" + "None," * 14)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}]), "object"),
        (np.zeros(2, [("a", "f4")]), "structured"),
        (np.zeros(2, np.complex64), "complex"),
        (np.array(["a"]), "string"),
        (np.zeros(2, "M8[s]"), "datetime"),
        (np.zeros((1,) * 17), "rank"),
    ],
)
def test_unsupported_arrays_are_refused_by_name(tool, array, cause):
    np.save("x.npy", array)
    assert cause in tool.error("sum", "x.npy")


def test_files_that_hold_no_tensor(tool):
    os.mkdir("folder")
    Path("nothing").touch()
    Path("x.gz").write_bytes(b"\x1f\x8b\x08\0")
    Path("pointer").write_text("version https://git-lfs")
    np.savez("none.npz")
    with zipfile.ZipFile("model.pt", "w") as archive:
        archive.writestr("model/data.pkl", "")
    for path, cause in [
        ("missing", "No such file"),
        ("folder", "directory"),
        ("nothing", "empty"),
        ("x.gz", "zcat"),
        ("pointer", "LFS"),
        ("none.npz", "no tensors"),
        ("model.pt", "PyTorch"),
    ]:
        line = tool.error("sum", path)
        assert path in line
        assert cause in line
