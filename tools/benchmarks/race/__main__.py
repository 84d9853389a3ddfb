"""Races Axisfold against NumPy, PyTorch, ONNX Runtime, JAX and OpenCV.

A row's ratio is the fastest rival's time over ours. The races:

  workloads  the rows of the workload file
  random     seeded random cases
  avx2       the workload file, with nothing wider than AVX2
  scaling    two threads against one, back to back and with pauses
  patterns   sorted, constant, NaN-heavy and masked data against random data
  tool       reduce_tool, against starting it, mapping the file and one call
"""

import argparse
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import axisfold

from . import referee, report, suites
from .referee import Contender, Race, Row

RACES = ["workloads", "random", "avx2", "scaling", "patterns", "tool"]
PEERS = ["numpy", "torch", "onnxruntime", "jax", "opencv"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "race", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("races", nargs="*", metavar="RACE", help="default: all")
    add("--threads", type=int, nargs="+", default=[1, 2], help="default: 1 2")
    add("--rows", type=re.compile, default="", help="a regex for a row's name and case")
    add("--peers", nargs="+", choices=PEERS, default=PEERS)
    add("--build", type=Path, help="race another build's python folder, not the peers")
    add("--cases", type=int, default=300, help="how many random ones (300)")
    add("--seed", type=int, default=1, help="of the random cases (1)")
    add("--workloads", type=Path, default=Path(__file__).parents[1] / "workloads.tsv")
    add("--ms", type=float, default=40, help="of timing per contender and row (40)")
    add("--out", type=Path, default=Path("build/race"), help="default: build/race")
    add("--against", type=Path, help="an earlier --out, to take the peers' times from")
    add("--below", type=float, help="with --against: only the rows below this ratio")
    arguments = parser.parse_args()
    if unknown := set(arguments.races) - set(RACES):
        parser.error(f"no race is called {unknown.pop()}: choose from {RACES}")
    cores = len(os.sched_getaffinity(0))
    if not all(1 <= threads <= cores for threads in arguments.threads):
        parser.error(f"--threads must be from 1 to {cores}, the cores available")
    if arguments.against and arguments.against.resolve() == arguments.out.resolve():
        parser.error("--against would be overwritten: name another --out")
    if arguments.build and not (arguments.build / "axisfold").is_dir():
        parser.error(f"--build: there is no package axisfold in {arguments.build}")
    if arguments.below and not arguments.against:
        parser.error("--below needs --against")
    return arguments


def ours(threads: int) -> Contender:
    return Contender("axisfold", "ours", threads)


def rivals(arguments: argparse.Namespace, threads: int) -> list[Contender]:
    if arguments.build:
        return [Contender("other_build", "ours", threads, package_path=arguments.build)]
    return [Contender(peer, peer, threads) for peer in arguments.peers]


def races(arguments: argparse.Namespace) -> Iterator[Race]:
    chosen = arguments.races or RACES
    against_peers = {
        "workloads": ("Workload file", suites.workloads(arguments.workloads)),
        "random": (
            f"Random cases, seed {arguments.seed}",
            suites.random_cases(arguments.cases, arguments.seed),
        ),
        "avx2": ("Workload file, AVX2 only", suites.workloads(arguments.workloads)),
    }
    if "avx2" in chosen and "AVX2" not in axisfold.simd_targets()[1:]:
        print(f"avx2: left out, as the best here is {axisfold.get_simd_target()}")
        del against_peers["avx2"]
    for name in filter(against_peers.__contains__, chosen):
        title, suite = against_peers[name]
        cases = list(suite)
        for threads in arguments.threads:
            yield Race(
                f"{name}_{threads}",
                f"{title}, {threads} thread{'s' * (threads > 1)}",
                cases,
                ours(threads),
                rivals(arguments, threads),
                avx2_only=name == "avx2",
            )
    if "scaling" in chosen:
        title, rival = "Two threads against one", Contender("one_thread", "ours", 1)
        race = Race("scaling", title, list(suites.sizes()), ours(2), [rival])
        yield race
        title += ", 2 ms between calls"
        yield replace(race, name="scaling_paused", title=title, pause=0.002)
    if "patterns" in chosen:
        title = "Patterns against random data"
        rival = Contender("random_data", "ours", 1, gets_random_data=True)
        yield Race("patterns", title, list(suites.patterns()), ours(1), [rival])
    if "tool" in chosen:
        title = "reduce_tool against the sum of its parts"
        cases = list(suites.workloads(arguments.workloads))
        rival = Contender("parts", "reduce_tool_parts", 1)
        yield Race(
            "tool", title, cases, Contender("reduce_tool", "reduce_tool", 1), [rival]
        )


def run(race: Race, arguments: argparse.Namespace) -> Iterator[Row]:
    cases = [c for c in race.cases if arguments.rows.search(f"{c.name} {c}")]
    saved = {}
    if arguments.against and race.rivals[0].name in PEERS:
        saved = report.read_saved(arguments.against / f"{race.name}.tsv")
        limit = arguments.below or float("inf")
        cases = [c for c in cases if str(c) in saved and saved[str(c)].ratio < limit]
        race = replace(race, rivals=[])
    for row in referee.run(replace(race, cases=cases), arguments.ms / 1000):
        yield replace(row, rivals=saved[str(row.case)].rivals) if saved else row


def main() -> None:
    arguments = parse_arguments()
    arguments.out.mkdir(parents=True, exist_ok=True)
    summaries = []
    for race in races(arguments):
        print(f"\n{race.title}")
        rows = []
        for row in run(race, arguments):
            print(report.line(row), flush=True)
            rows.append(row)
        summaries.append(report.summary(race, rows))
        if any(row.ratio for row in rows):
            path = arguments.out / race.name
            report.write_tsv(path.with_suffix(".tsv"), rows)
            report.write_markdown(path.with_suffix(".md"), race, rows)
            if not arguments.against:
                report.write_chart(path.with_suffix(".png"), race, rows)
    print("", *summaries, sep="\n")


if __name__ == "__main__":
    main()
