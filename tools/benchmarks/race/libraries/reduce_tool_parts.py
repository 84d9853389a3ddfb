"""What reduce_tool cannot avoid: starting, mapping the file, and one call."""

import subprocess
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..case import Array, Case
from . import Way, ours
from .reduce_tool import TOOL, path_of, saved, unchecked

configure = ours.configure


def ways(case: Case, stored: Array, mask: Array | None) -> Iterator[Way]:
    file = saved(stored)

    def run() -> Any:
        subprocess.check_output([TOOL, "--version"])
        mapped = np.load(path_of(file), mmap_mode="r").view(stored.dtype)
        return next(ours.ways(case, mapped, mask)).run()

    yield Way(run, unchecked)
