"""Allocated memory does not grow with a file, nor faster than its members.

REDUCE_TOOL_LARGE_MIB=4096 runs the same checks on files of 4 GiB.
"""

import os
import resource
import subprocess
import zipfile

import numpy as np
import pytest

MIB = int(os.environ.get("REDUCE_TOOL_LARGE_MIB", "96"))
# The limit counts what is allocated, and not files that are mapped.
CAP = {resource.RLIMIT_DATA: 80 << 20}
if "REDUCE_TOOL_SANITIZED" in os.environ:
    CAP = None


@pytest.mark.parametrize("kind", ["C", "Fortran", "big-endian", "deflated", "piped"])
def test_a_file_larger_than_the_memory_cap(tool, kind):
    dtype = ">f4" if kind == "big-endian" else "<f4"
    shape = (MIB * 256, 1024)
    x = np.lib.format.open_memmap("x.npy", "w+", dtype, shape, kind == "Fortran")
    x[0, 1], x[-1, -1] = 3, 5  # The rest stays a hole in the file.
    del x
    command = ["sum", "--axes=0", "--threads=2"]
    if kind == "piped":
        with subprocess.Popen(["cat", "x.npy"], stdout=subprocess.PIPE) as cat:
            sums = tool.array(*command, "-", stdin=cat.stdout, limits=CAP)
    elif kind == "deflated":
        with zipfile.ZipFile("x.npz", "w", zipfile.ZIP_DEFLATED, True, 1) as archive:
            archive.write("x.npy")
        sums = tool.array(*command, "x.npz", limits=CAP)
    else:
        sums = tool.array(*command, "x.npy", limits=CAP)
    assert sums.tolist() == [0, 3] + [0] * 1021 + [5]


def test_many_members(tool, safetensors_bytes):
    count = 20_000
    values = np.arange(count, dtype=np.int32)
    np.savez("x.npz", **{f"t{i}": values[i] for i in range(count)})
    header = {
        f"t{i}": {"dtype": "I32", "shape": [], "data_offsets": [4 * i, 4 * i + 4]}
        for i in reversed(range(count))
    }
    with open("x.st", "wb") as file:
        file.write(safetensors_bytes(header, values.tobytes()))
    rows = tool.json("stats", "x.npz", "--threads=2", limits=CAP)
    assert [row["max"] for row in rows] == values.tolist()
    report = tool.text("compare", "x.npz", "x.st", "--threads=2", limits=CAP)
    assert report.endswith(f"{count} of {count} tensors match\n")


def test_more_files_than_descriptors_or_mappings(tool):
    count = 33_000  # Twice this is above Linux's default of 65,530 mappings.
    os.mkdir("dump")
    for i in range(count):
        with open(f"dump/{i}.bin", "wb") as file:
            file.write(b"\0\0\0\1")
    limits = {resource.RLIMIT_NOFILE: 16}
    words = ["compare", "dump", "dump", "--dtype=int32", "--threads=4"]
    report = tool.text(*words, limits=limits)
    assert report.endswith(f"{count} of {count} tensors match\n")


def test_a_comparison_larger_than_the_memory_cap(tool):
    size = MIB << 20
    for name, value in [("a.npy", 0), ("b.npy", 3)]:
        x = np.lib.format.open_memmap(name, "w+", np.uint8, (size,))
        x[: size // 50] = value
        del x
    words = ["compare", "a.npy", "b.npy", "--threads=2"]
    (row,) = tool.json(*words, limits=CAP, code=1)
    assert (row["mismatches"], row["p99_abs"]) == (size // 50, 3)
