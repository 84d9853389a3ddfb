"""A race's results as TSV, as a Markdown table and as a chart."""

import csv
import statistics
from pathlib import Path
from typing import NamedTuple

from .referee import Race, Row

FIXED_COLUMNS = ["name", "case", "ratio", "best_rival", "subject_us"]


def duration(seconds: float) -> str:
    scale, unit = (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    value = seconds * scale
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def cells(row: Row) -> list[str]:
    """The name, the case, our time, the best rival with its time, and the ratio."""
    rival, ratio = "none", "-"
    if row.best_rival:
        rival = f"{row.best_rival[1]} {duration(row.best_rival[0])}"
        ratio = f"{row.ratio:.2f}x"
    return [row.case.name, str(row.case), duration(row.seconds), rival, ratio]


def line(row: Row) -> str:
    name, case, ours, rival, ratio = cells(row)
    wrong = [name for name, outcome in row.rivals.items() if outcome == "wrong"]
    note = f"  (wrong: {', '.join(wrong)})" if wrong else ""
    return f"{ratio:>8} {ours:>9}  {rival:<22} {name:<20} {case}{note}"


def _ranked(rows: list[Row]) -> list[tuple[float, str]]:
    return sorted((row.ratio, row.case.name) for row in rows if row.ratio)


def summary(race: Race, rows: list[Row]) -> str:
    ranked = _ranked(rows)
    if not ranked:
        return f"{race.title}: no row has a rival."
    ratios = [ratio for ratio, _ in ranked]
    return (
        f"{race.title}: geometric mean {statistics.geometric_mean(ratios):.2f}x over "
        f"{len(ratios)} rows; lowest {ratios[0]:.2f}x ({ranked[0][1]}); "
        f"{sum(ratio < 1 for ratio in ratios)} under 1x."
    )


def write_tsv(path: Path, rows: list[Row]) -> None:
    def cell(outcome: float | str) -> str:
        return outcome if isinstance(outcome, str) else f"{outcome * 1e6:.4f}"

    with path.open("w", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow([*FIXED_COLUMNS, *rows[0].rivals])
        for row in rows:
            best = (
                [f"{row.ratio:.3f}", row.best_rival[1]] if row.best_rival else ["", ""]
            )
            times = map(cell, [row.seconds, *row.rivals.values()])
            writer.writerow([row.case.name, row.case, *best, *times])


class Saved(NamedTuple):
    ratio: float  # 0 where there was no rival.
    rivals: dict[str, float | str]


def read_saved(path: Path) -> dict[str, Saved]:
    """Returns the rows of a TSV file, by the case's description."""

    def saved(row: dict[str, str]) -> Saved:
        rivals = {
            name: cell if cell.isalpha() else float(cell) / 1e6
            for name, cell in row.items()
            if name not in FIXED_COLUMNS
        }
        return Saved(float(row["ratio"] or 0), rivals)

    with path.open(newline="") as file:
        return {row["case"]: saved(row) for row in csv.DictReader(file, delimiter="\t")}


def write_markdown(path: Path, race: Race, rows: list[Row]) -> None:
    header = ["row", "case", race.subject.name, "fastest rival", "ratio"]
    table = [header, ["---", "---", "--:", "--:", "--:"], *map(cells, rows)]
    text = "".join(f"| {' | '.join(row)} |\n" for row in table)
    path.write_text(f"{summary(race, rows)}\n\n{text}")


def write_chart(path: Path, race: Race, rows: list[Row]) -> None:
    from matplotlib.figure import Figure  # Slow to import, and often not needed.

    ranked = _ranked(rows)
    ratios = [ratio for ratio, _ in ranked]
    is_labelled = len(ranked) <= 60
    height = 1.2 + 0.17 * len(ranked) if is_labelled else 5
    figure = Figure(figsize=(8, height), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        range(len(ranked)),
        [ratio - 1 for ratio in ratios],
        height=0.8 if is_labelled else 1,
        left=1,
        color=["#2a6fb0" if ratio >= 1 else "#d1495b" for ratio in ratios],
    )
    if is_labelled:
        axes.set_yticks(range(len(ranked)), [name for _, name in ranked], fontsize=8)
        axes.bar_label(
            bars, [f"{ratio:.1f}" for ratio in ratios], padding=2, fontsize=7
        )
    else:
        axes.set_ylabel("rows, ranked")
    mean = statistics.geometric_mean(ratios)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.axvline(
        mean, color="gray", linestyle="--", label=f"geometric mean {mean:.2f}x"
    )
    axes.set_xscale("log", base=2)
    axes.set_xlim(min(ratios[0], 1) / 1.4, max(ratios[-1], 1) * 1.4)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set(title=race.title, xlabel="fastest rival's time / ours")
    axes.margins(y=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=110)
