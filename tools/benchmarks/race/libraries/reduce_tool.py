"""reduce_tool as a whole process, from a cached file."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import axisfold
import numpy as np

from ..case import Array, Case, join
from . import Way

# The package is in build/python/axisfold.
TOOL = Path(axisfold.__file__).parents[2] / "reduce_tool"


def configure(threads: int, avx2_only: bool) -> None:
    """The tool uses the cores that this process is pinned to."""


def saved(stored: Array) -> IO[bytes]:
    """A file without a name, so that it goes with the process however that ends."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    np.save(file, stored)
    file.flush()
    return file


def path_of(file: IO[bytes]) -> str:
    return f"/proc/self/fd/{file.fileno()}"


def unchecked(result: object) -> list[Any]:
    """The tool prints an elided result. Its own tests check the values."""
    return []


def ways(case: Case, stored: Array, mask: Array | None) -> Iterator[Way]:
    file = saved(stored)
    flags = [f"--axes={join(case.axes)}"]
    flags += [f"--slice={case.view}"] if case.view else []
    flags += [f"--k={case.k}"] if case.k else []

    def run() -> bytes:
        command = [str(TOOL), case.op, path_of(file), *flags]
        return subprocess.check_output(command, pass_fds=[file.fileno()])

    yield Way(run, unchecked)
