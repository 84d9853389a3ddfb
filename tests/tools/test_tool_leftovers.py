"""No byte of a file is passed over, and none is taken for what it is not."""

import bz2
import gzip
import io
import lzma
import pickle
import tarfile
import wave
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
import safetensors.numpy
from numpy.testing import assert_array_equal
from PIL import Image


def saved(save, *arrays, **options):
    file = io.BytesIO()
    for array in arrays:
        save(file, array, **options)
    return file.getvalue()


def test_several_arrays_in_one_npy_are_members(tool, x):
    broken = x.copy()
    broken[1, 2, 3] = np.nan
    Path("a.npy").write_bytes(saved(np.save, x, broken))
    Path("b.npy").write_bytes(saved(np.save, x) + bytes(5) + saved(np.save, x))
    rows = tool.json("compare", "a.npy", "b.npy", code=1)
    assert {row["name"]: row["result"] for row in rows} == {
        "0": "match",
        "1": "differs",
    }
    assert [row["nan"] for row in tool.json("stats", "a.npy")] == [0, 1]
    piped = Path("a.npy").read_bytes()
    assert_array_equal(tool.read("-", "--name=1", input=piped), broken)
    assert "'0', '1'" in tool.error("sum", "a.npy")
    assert "2 tensors" in tool.error("compare", "a.npy", "x.npy", code=2)


def test_an_array_that_cannot_be_read_does_not_hide_the_next(tool, x):
    Path("a.npy").write_bytes(saved(np.save, ["cat"], [1j], x, x)[:-1])
    assert_array_equal(tool.read("a.npy", "--name=2"), x)
    assert "truncated" in tool.error("sum", "a.npy", "--name=3")


@pytest.mark.parametrize("form", ["npy", "npz", "member", "safetensors"])
def test_only_zeros_may_follow_the_data(tool, x, form):
    def write(tail):
        if form == "member":
            with zipfile.ZipFile("file", "w") as archive:
                archive.writestr("x.npy", saved(np.save, x) + tail)
        elif form == "safetensors":
            Path("file").write_bytes(safetensors.numpy.save({"x": x}) + tail)
        else:
            save = np.save if form == "npy" else np.savez
            Path("file").write_bytes(saved(save, x) + tail)

    write(bytes(100))
    assert_array_equal(tool.read("file"), x)
    write(bytes(100) + x.tobytes())
    assert "left over" in tool.error("sum", "file")
    assert "left over" in tool.error("stats", "file")
    assert "left over" in tool.error("compare", "file", "x.npy", code=2)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_two_archives_in_one_file(tool, x, save):
    for contents in [saved(save, x, -x), saved(save, x) + saved(save, -x)]:
        Path("x.npz").write_bytes(contents)
        assert "left over" in tool.error("sum", "x.npz")


def test_an_archive_with_zip64_end_records_and_a_comment(tool, x, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 0)
    with zipfile.ZipFile("x.npz", "w") as archive:
        archive.comment = b"a comment"
        archive.write("x.npy")
    assert_array_equal(tool.read("x.npz"), x)
    Path("x.npz").write_bytes(2 * Path("x.npz").read_bytes())
    assert "left over" in tool.error("sum", "x.npz")


def test_holes_and_repeated_names_in_safetensors(tool, safetensors_bytes):
    def write(second, data):
        entry = '"%s": {"dtype": "U8", "shape": [1], "data_offsets": [%d, %d]}'
        header = "{" + entry % ("a", 0, 1) + ", " + entry % (second, 3, 4) + "}"
        Path("x.st").write_bytes(safetensors_bytes(header, data))

    write("b", b"\1\0\0\2")
    assert [row["max"] for row in tool.json("stats", "x.st")] == [1, 2]
    write("b", b"\1\0\7\2")
    assert "hole of 2 bytes before 'b'" in tool.error("stats", "x.st")
    write("a", b"\1\0\0\2")
    assert "two tensors have the name 'a'" in tool.error("stats", "x.st")


def picture(form):
    file = io.BytesIO()
    Image.new("RGB", (8, 8)).save(file, form)
    return file.getvalue()


def tar():
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("x.npy"))
    return file.getvalue()


def sound():
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(64))
    return file.getvalue()


def checkpoint():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("model/data.pkl", "")
    return file.getvalue()


X = np.arange(24, dtype=np.float32)
TENSOR = onnx.numpy_helper.from_array(X, "x")
MODEL = onnx.helper.make_model(onnx.helper.make_graph([], "g", [], [], [TENSOR]))
FOREIGN = [
    ("gzipped", gzip.compress(X.tobytes())),
    ("bzip2", bz2.compress(X.tobytes())),
    ("xz", lzma.compress(X.tobytes())),
    ("LZMA", lzma.compress(X.tobytes(), lzma.FORMAT_ALONE)),
    ("zstd", b"\x28\xb5\x2f\xfd" + bytes(60)),
    ("tar", tar()),
    ("GGUF", b"GGUF\3\0\0\0" + bytes(56)),
    ("HDF5", b"\x89HDF\r\n\x1a\n" + bytes(56)),
    ("TensorFlow Lite", b"\x1c\0\0\0TFL3" + bytes(56)),
    ("ONNX model", MODEL.SerializeToString()),
    ("PyTorch", checkpoint()),
    ("WAV", sound()),
    ("LFS", b"version https://git-lfs.github.com/spec/v1\n"),
    *[("pickle", pickle.dumps(X, protocol)) for protocol in (2, 3, 4, 5)],
    *[(form, picture(form)) for form in ["PNG", "JPEG", "GIF", "TIFF", "BMP"]],
    ("Netpbm", picture("PPM")),
    ("text", saved(np.savetxt, X)),
    ("text", b"1,2,3\n"),
    ("text", b'{"values": [1, 2]}'),
    ("text", b"layer,value\r\nconv1,0.25\r\nconv2,0.5\r\n"),
    ("truncated", saved(np.savez, X)[:-30]),
    ("truncated", safetensors.numpy.save({"x": X})[:30]),
    ("truncated", TENSOR.SerializeToString()[:-8]),
]


@pytest.mark.parametrize(("cause", "contents"), FOREIGN, ids=[f[0] for f in FOREIGN])
def test_other_formats_are_not_taken_for_raw_dumps(tool, cause, contents):
    Path("x.bin").write_bytes(contents)
    assert cause in tool.error("sum", "x.bin")
    assert cause in tool.error("stats", "x.bin", "--dtype=uint8")
    assert cause in tool.error("sum", "-", "--dtype=uint8", input=contents)
    assert tool.read("x.bin", "--dtype=uint8", "--raw").tobytes() == contents


def test_a_format_without_a_signature_is_known_by_its_name(tool, x):
    x.tofile("x.msgpack")
    assert "MessagePack" in tool.error("sum", "x.msgpack", "--dtype=float32")


def test_dumps_are_not_taken_for_other_formats(tool, rng):
    dumps = [np.full(64, value) for value in range(256)]
    dumps += [rng.integers(0, top, size) for top in (20, 128) for size in range(1, 200)]
    for i, dump in enumerate(dumps):
        dump.astype(np.uint8).tofile(str(i))
    rows = tool.json("stats", *map(str, range(len(dumps))), "--dtype=uint8")
    assert [row["shape"] for row in rows] == [[dump.size] for dump in dumps]
