"""One module for each contender. Each has two functions:

configure(threads, avx2_only)
    Called once.
ways(case, stored, mask)
    Yields each way of running the case that an expert might try. The worker
    drops those that fail or are wrong, and times the fastest.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


def as_arrays(result: Any) -> list[Any]:
    parts = result if isinstance(result, tuple) else (result,)
    return [np.asarray(part) for part in parts]


class Way(NamedTuple):
    run: Callable[[], Any]  # All that is timed.
    # Turns what `run` returned into one NumPy array for each result.
    read: Callable[[Any], list[Any]] = as_arrays
