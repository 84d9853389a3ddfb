"""Damaged input is refused by its cause, in little memory and processor time."""

import os
import resource
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

# A sanitizer reserves more address space than any cap would allow.
CAPS = {resource.RLIMIT_CPU: 1, resource.RLIMIT_AS: 1 << 30}
if "REDUCE_TOOL_SANITIZED" in os.environ:
    CAPS = None


@pytest.fixture
def refusal(tool):
    def run(contents, *flags):
        Path("damaged").write_bytes(contents)
        return tool.error("sum", "damaged", *flags, limits=CAPS)

    return run


def brief(value):
    return str(value)[:60]


def header(shape="(2,)", descr="'<f4'", order="False"):
    return f"{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}}}"


def entry(shape, offsets, dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


def zipped(member, method, declared_size=None):
    with zipfile.ZipFile("x.zip", "w", method) as archive:
        archive.writestr("x.npy", member)
        if declared_size is not None:
            archive.getinfo("x.npy").file_size = declared_size
    return Path("x.zip").read_bytes()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (header("(1099511627776,)"), "truncated"),
        (header("(4294967296, 4294967296)"), "too large"),
        (header("(0, 9223372036854775807, 2)"), "too large"),
        (header("(99999999999999999999,)"), "64-bit"),
        (header("(-2,)"), "negative"),
        (header("(1 2)"), "'shape'"),
        (header("(" + "1," * 30_000 + ")"), "rank"),
        (header(descr="'<f3'"), "not supported"),
        (header(descr="''"), "not supported"),
        (header(order="1"), "'fortran_order'"),
        (header() + "x", "follows"),
        (header()[:-1], "malformed"),
        ("{'descr': '<f4'}", "missing"),
    ],
    ids=brief,
)
def test_npy_headers(refusal, npy_bytes, text, cause):
    assert cause in refusal(npy_bytes(text, bytes(8)))


def test_npy_preambles(refusal, npy_bytes):
    assert "version 4.0" in refusal(npy_bytes(header(), bytes(8), version=4))
    assert "truncated" in refusal(b"\x93NUMPY\2\0\xff\xff\xff\xff{}")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"x": entry([2], [8, 16])}, "outside"),
        ({"x": entry([2**40], [0, 2**42])}, "outside"),
        ({"x": entry([2**40, 2**40], [0, 8])}, "too large"),
        ({"x": entry([3], [0, 8])}, "needs 12 bytes"),
        ({"x": entry([2], [8, 0])}, "needs 8 bytes"),
        ({"x": entry([2], [-8, 0])}, "64-bit"),
        ({"x": entry([2], [0, 2**63])}, "64-bit"),
        ({"x": entry([2.0], [0, 8])}, "64-bit"),
        ({"x": entry([1] * 17, [0, 4])}, "rank"),
        ({"x": entry([2], [0])}, "two data_offsets"),
        ({"x": entry([8], [0, 8], "F8_E8M0")}, "F8_E8M0"),
        ({"x": entry([2], [0, 8]), "y": entry([1], [4, 8])}, "overlap"),
        ({"x": 1}, "'x'"),
        ({"a\0b": entry([3], [0, 8])}, "needs 12 bytes"),
        ({"a\0b": entry([2], [0])}, "two data_offsets"),
        ('{"x": {"shape": [1], "shape": [2]}}', "repeats"),
        ('{"__metadata__": ' + "[" * 10**6, "deep"),
        ('{"x": ', "not JSON"),
    ],
    ids=brief,
)
def test_safetensors_headers(refusal, safetensors_bytes, fields, cause):
    assert cause in refusal(safetensors_bytes(fields, bytes(8)))


def test_safetensors_header_length(refusal):
    assert "limit" in refusal(struct.pack("<Q", 2**63) + b'{"x": {}}')
    assert "truncated" in refusal(struct.pack("<Q", 1000) + b'{"x": {}}')


def test_members_whose_sizes_disagree(refusal, npy_bytes):
    valid = npy_bytes(header(), bytes(8))
    padded = valid + bytes(8 << 20)
    huge = npy_bytes(header(f"({2**38},)"))
    deflate, store = zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED
    assert "past its declared size" in refusal(zipped(padded, deflate, len(valid)))
    assert "accounts for" in refusal(zipped(padded, deflate))
    assert "cannot inflate" in refusal(zipped(huge, deflate, len(huge) + 2**40))
    assert "truncated" in refusal(zipped(huge, deflate))
    assert "'x'" in refusal(zipped(valid[:-1], deflate, len(valid)))
    assert "'x'" in refusal(zipped(valid, store, 2**40))
    assert "'x'" in refusal(zipped(b"", store))


def test_members_that_share_their_data(refusal, npy_bytes):
    with zipfile.ZipFile("x.zip", "w") as archive:
        archive.writestr("x.npy", npy_bytes(header("(1000,)"), bytes(4000)))
        archive.filelist *= 3
    assert "overlap" in refusal(Path("x.zip").read_bytes())


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_flipped_bit_in_a_member(refusal, rng, save):
    save("x.npz", x=rng.integers(0, 256, 3 << 20, np.uint8))
    contents = bytearray(Path("x.npz").read_bytes())
    contents[len(contents) // 2] ^= 1
    assert "damaged archive member" in refusal(contents)


def test_truncation_anywhere(refusal, x):
    np.savez("x.npz", x=x)
    safetensors.numpy.save_file({"x": x}, "x.st")
    for path in ["x.npy", "x.npz", "x.st"]:
        contents = Path(path).read_bytes()
        for size in [9, 11, 60, len(contents) // 2, len(contents) - 1]:
            assert "truncated" in refusal(contents[:size])


def test_an_index_above_the_limit(refusal):
    assert "limit" in refusal(b'{"weight_map": {}}'.ljust(100_000_001))


def test_an_endless_stream_is_not_spooled(tool):
    limits = {resource.RLIMIT_FSIZE: 0}
    assert "not a .npy" in tool.error("sum", "/dev/zero", limits=limits)
    raw = ["--dtype=int8", "--shape=4"]
    assert "needs 4 bytes" in tool.error("sum", "/dev/zero", *raw, limits=limits)
