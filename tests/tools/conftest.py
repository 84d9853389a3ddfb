"""Runs reduce_tool as a user would, in an empty folder.

REDUCE_TOOL names the program. Without it, the one on the PATH is tested.
"""

import io
import json
import os
import resource
import shutil
import struct
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

DTYPES = [
    np.dtype(name)
    for name in ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
] + [np.dtype(ml_dtypes.bfloat16)]


def reject_constant(name):
    raise AssertionError(f"{name} is not JSON")


class Tool:
    def __init__(self, path):
        self.path = path

    def run(self, *args, limits=None, **options):
        def apply_limits():
            for kind, value in limits.items():
                resource.setrlimit(kind, (value, value))

        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("stdout", subprocess.PIPE)
        return subprocess.run(
            [self.path, *args],
            stderr=subprocess.PIPE,
            preexec_fn=apply_limits if limits else None,
            timeout=300,
            check=False,
            **options,
        )

    def start(self, *args, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen([self.path, *args], **options)

    def bytes(self, *args, code=0, **options):
        done = self.run(*args, **options)
        assert (done.returncode, done.stderr) == (code, b"")
        return done.stdout

    def text(self, *args, **options):
        return self.bytes(*args, **options).decode()

    def json(self, *args, **options):
        text = self.text(*args, "--format=json", **options)
        return json.loads(text, parse_constant=reject_constant)

    def array(self, *args, **options):
        result = np.load(io.BytesIO(self.bytes(*args, "--output=-", **options)))
        return result.view(ml_dtypes.bfloat16) if result.dtype.kind == "V" else result

    def arrays(self, *args, **options):
        assert self.bytes(*args, "--output=out.npz", **options) == b""
        with np.load("out.npz") as results:
            return dict(results)

    def read(self, *args, **options):
        """The tensor as the tool reads it: a maximum over no axis."""
        return self.array("max", "--axes=()", *args, **options)

    def error(self, *args, code=1, **options):
        """The one line that a failed run prints."""
        done = self.run(*args, **options)
        assert (done.returncode, done.stdout or b"") == (code, b"")
        (line,) = done.stderr.decode().splitlines()
        assert line.startswith("reduce_tool: ")
        return line


@pytest.fixture
def tool(tmp_path, monkeypatch):
    path = shutil.which(os.environ.get("REDUCE_TOOL", "reduce_tool"))
    assert path, "set REDUCE_TOOL to the program's path"
    program = Tool(os.path.abspath(path))
    monkeypatch.chdir(tmp_path)
    return program


@pytest.fixture(params=DTYPES, ids=str)
def dtype(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(2024)


@pytest.fixture
def x(tool, rng):
    """A float32 tensor of shape (3, 4, 5), saved as x.npy."""
    values = rng.standard_normal((3, 4, 5)).astype(np.float32)
    np.save("x.npy", values)
    return values


@pytest.fixture
def npy_bytes():
    """Makes a .npy file that NumPy would not write."""

    def make(header, data=b"", version=1):
        length = struct.pack("<H" if version == 1 else "<I", len(header))
        return b"\x93NUMPY" + bytes([version, 0]) + length + header.encode() + data

    return make


@pytest.fixture
def safetensors_bytes():
    """Makes a .safetensors file that the library would not write."""

    def make(header, data=b""):
        text = (header if isinstance(header, str) else json.dumps(header)).encode()
        return struct.pack("<Q", len(text)) + text + data

    return make


@pytest.fixture
def folder(tool):
    """Saves arrays by name as the files of a folder, a second apart."""

    def save(path, arrays):
        for second, (name, array) in enumerate(arrays.items()):
            file = Path(path, f"{name}.npy")
            file.parent.mkdir(parents=True, exist_ok=True)
            np.save(file, array)
            os.utime(file, (second, second))

    return save


@pytest.fixture
def compare(tool):
    """The row that compare gives for two arrays."""

    def run(a, b, *flags, code):
        np.save("a.npy", a)
        np.save("b.npy", b)
        (row,) = tool.json("compare", "a.npy", "b.npy", *flags, code=code)
        return row

    return run
