"""The process that one contender lives in. It serves requests from a pipe."""

import importlib
import os
import pickle
import statistics
import sys
import time
import timeit
from pathlib import Path

import numpy as np

from .case import Array, Case
from .checking import agree, sample
from .libraries import Way

TRIAL_SECONDS = 0.002
BATCH_SECONDS = 0.0002


def seconds_per_call(way: Way, budget: float) -> float:
    """The median over batches of calls, made back to back."""
    timer = timeit.Timer(way.run)
    first = timer.timeit(1)
    if first > 10 * budget:  # So slow that warming up makes no difference.
        return first
    calls = 1
    while (elapsed := timer.timeit(calls)) < BATCH_SECONDS:
        calls *= 4
    batches = timer.repeat(max(1, round(budget / elapsed)), calls)
    return statistics.median(batches) / calls


def seconds_per_lone_call(way: Way, pause: float) -> float:
    """The median over calls that each follow a pause."""
    timer, times = timeit.Timer(way.run), []
    for _ in range(15):
        time.sleep(pause)
        times.append(timer.timeit(1))
    return statistics.median(times)


class Worker:
    def __init__(self, library: str, threads: int, avx2_only: bool) -> None:
        self._library = importlib.import_module(f"{__package__}.libraries.{library}")
        self._library.configure(threads, avx2_only)
        self._way: Way | None = None
        self._inputs: tuple[Array, Array | None] | None = None

    def prepare(
        self, case: Case, data: Path, mask: Array | None, expected: list[Array] | None
    ) -> list[Array] | str:
        """Keeps the fastest right way. Returns its sample, or why there is none."""
        self._way = None
        # Held here, as some libraries keep only the addresses.
        self._inputs = np.fromfile(data, case.dtype).reshape(case.stored_shape), mask
        outcome: list[Array] | str = "unsupported"
        fastest = float("inf")
        for way in self._library.ways(case, *self._inputs):
            try:
                results = sample(way.read(way.run()))
            except Exception:
                if expected is None:  # Our own failures end the race.
                    raise
                continue
            if expected is not None and not agree(case, expected, results):
                outcome = outcome if self._way else "wrong"
            elif (seconds := seconds_per_call(way, TRIAL_SECONDS)) < fastest:
                self._way, fastest, outcome = way, seconds, results
        return outcome

    def time(self, budget: float, pause: float) -> float:
        assert self._way is not None
        if pause:
            return seconds_per_lone_call(self._way, pause)
        return seconds_per_call(self._way, budget)


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get into the replies.
    requests = sys.stdin.buffer
    worker = Worker(*pickle.load(requests))
    reply = None
    while True:
        pickle.dump(reply, replies)
        replies.flush()
        method, arguments = pickle.load(requests)
        reply = getattr(worker, method)(*arguments)


if __name__ == "__main__":
    serve()
