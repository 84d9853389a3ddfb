"""Runs a race. Each contender has a process, which is stopped but for its turn,
because idle thread pools spin."""

import ctypes
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .case import Case, make_data

ROUNDS = 4
# A rival this much slower than the best one gets no further rounds.
HOPELESS = 2.5

AVX2_ENVIRONMENT = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENCV_CPU_DISABLE": "AVX512-SKX,AVX512-ICL",
    "OPENCV_IPP": "avx2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}


@dataclass(frozen=True)
class Contender:
    name: str
    library: str  # A module of libraries/.
    threads: int  # It is pinned to as many cores.
    gets_random_data: bool = False  # Whatever the case's pattern.
    package_path: Path | None = None  # Where its package is, if not the usual one.


@dataclass(frozen=True)
class Race:
    name: str
    title: str
    cases: list[Case]
    subject: Contender
    rivals: list[Contender]
    avx2_only: bool = False
    pause: float = 0  # Seconds before each call.


@dataclass
class Row:
    case: Case
    seconds: float  # The subject's.
    # Seconds, or why there are none.
    rivals: dict[str, float | str] = field(default_factory=dict)

    @property
    def best_rival(self) -> tuple[float, str] | None:
        timed = [(t, name) for name, t in self.rivals.items() if isinstance(t, float)]
        return min(timed, default=None)

    @property
    def ratio(self) -> float | None:
        return self.best_rival[0] / self.seconds if self.best_rival else None


class Process:
    def __init__(self, contender: Contender, avx2_only: bool) -> None:
        cores = sorted(os.sched_getaffinity(0))[-contender.threads :]

        def confine() -> None:
            os.sched_setaffinity(0, cores)
            # A stopped process would not notice that the referee has gone.
            set_parent_death_signal = 1
            ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)

        environment = os.environ | {"JAX_PLATFORMS": "cpu"}
        if avx2_only:
            environment |= AVX2_ENVIRONMENT
        if contender.package_path:
            environment["PYTHONPATH"] = str(contender.package_path)
        self._name = contender.name
        self._process = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            preexec_fn=confine,
        )
        self._exchange((contender.library, contender.threads, avx2_only))

    def call(self, method: str, *arguments: object) -> Any:
        return self._exchange((method, arguments))

    def _exchange(self, request: object) -> Any:
        process = self._process
        assert process.stdin and process.stdout
        process.send_signal(signal.SIGCONT)
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        try:
            reply = pickle.load(process.stdout)
        except EOFError:
            raise SystemExit(f"race: the process of {self._name} failed") from None
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        return reply

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


def _prepare(
    case: Case, processes: dict[Contender, Process], data: Path
) -> dict[str, str]:
    """Returns why each contender that drops out does so."""
    loaded, mask, expected, dropped = None, None, None, {}
    for contender, process in processes.items():
        own = replace(case, pattern="random") if contender.gets_random_data else case
        if own != loaded:
            stored, mask = make_data(own)
            stored.tofile(data)
            loaded, expected = own, None
        outcome = process.call("prepare", own, data, mask, expected)
        if isinstance(outcome, str):
            dropped[contender.name] = outcome
        elif expected is None:
            expected = outcome
    return dropped


def _time(race: Race, running: dict[str, Process], budget: float) -> dict[str, float]:
    """Each contender's best round. The contenders take turns."""
    best = dict.fromkeys(running, float("inf"))
    for _ in range(ROUNDS):
        for name, process in running.items():
            seconds = process.call("time", budget / ROUNDS, race.pause)
            best[name] = min(best[name], seconds)
        rivals = [t for name, t in best.items() if name != race.subject.name]
        running = {
            name: process
            for name, process in running.items()
            if name == race.subject.name or best[name] < HOPELESS * min(rivals)
        }
    return best


def run(race: Race, budget: float) -> Iterator[Row]:
    """`budget` is the seconds of timing that a contender gets for a row."""
    with ExitStack() as stack:
        data = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "data"
        processes = {}
        for contender in [race.subject, *race.rivals]:
            processes[contender] = Process(contender, race.avx2_only)
            stack.callback(processes[contender].close)
        for case in race.cases:
            dropped = _prepare(case, processes, data)
            running = {c.name: p for c, p in processes.items() if c.name not in dropped}
            times = _time(race, running, budget)
            outcomes: dict[str, float | str] = {**dropped, **times}
            rivals = {rival.name: outcomes[rival.name] for rival in race.rivals}
            yield Row(case, times[race.subject.name], rivals)
