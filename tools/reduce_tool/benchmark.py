"""Times reduce_tool beside the NumPy scripts that it replaces, whole process.

    python tools/reduce_tool/benchmark.py build/reduce_tool [CASE...]

Needs a C++ compiler, safetensors, the `examples` extra, and 1 GiB in TMPDIR.
Contenders alternate, files are cached, and their answers are checked to agree.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file, save_file

Command = list[str]

SUM = "import numpy as np, sys; print(np.load(sys.argv[1], mmap_mode='r').sum(0))"

STATS = """
import json, sys, numpy as np, safetensors
rows = {}
with safetensors.safe_open(sys.argv[1], "np") as file:
    for name in file.keys():
        x = file.get_tensor(name)
        finite = np.isfinite(x)
        clean = finite.all()
        y = x if clean else x[finite]
        rows[name] = dict(
            min=y.min(), max=y.max(), mean=y.mean(), std=y.std(),
            nan=0 if clean else np.isnan(x).sum(),
            inf=0 if clean else np.isinf(x).sum(),
            zeros=np.count_nonzero(x == 0))
print(json.dumps(rows, default=float))
"""

COMPARE = """
import json, sys, numpy as np, safetensors
rows = {}
a_file, b_file = (safetensors.safe_open(path, "np") for path in sys.argv[1:])
for name in a_file.keys():
    a, b = a_file.get_tensor(name).ravel(), b_file.get_tensor(name).ravel()
    error = np.abs(a - b)
    relative = np.divide(error, np.abs(b), out=np.zeros_like(error), where=b != 0)
    rows[name] = dict(
        mismatches=a.size - np.count_nonzero(np.isclose(a, b, equal_nan=True)),
        max_abs=error[error.argmax()], max_rel=relative[relative.argmax()],
        rmse=np.sqrt(error @ error / a.size), cosine=a @ b / np.sqrt((a @ a) * (b @ b)))
print(json.dumps(rows, default=float))
"""

# The same figures as `compare`, but for its care over NaN and huge values, in
# float32 and with as few passes and temporaries as NumPy allows.
LAYERS = """
import json, os, sys, numpy as np
np.seterr(all="ignore")
a_folder, b_folder = sys.argv[1:]
rows = {}
for file in sorted(set(os.listdir(a_folder)) & set(os.listdir(b_folder))):
    a, b = (
        np.load(f"{folder}/{file}").ravel().astype(np.float32, copy=False)
        for folder in (a_folder, b_folder))
    error = a - b
    np.abs(error, out=error)
    scale = np.abs(b)
    relative = np.divide(error, scale, out=np.zeros_like(error), where=b != 0)
    scale *= np.float32(1e-5)
    scale += np.float32(1e-8)
    far = error > scale
    ee, bb = float(error @ error), float(b @ b)
    row = dict(
        mismatches=np.count_nonzero(far), first=far.argmax(),
        max_abs=error[error.argmax()], max_rel=relative[relative.argmax()],
        rmse=(ee / a.size) ** 0.5, mean_abs=error.mean(),
        cosine=np.float64(a @ b) / (float(a @ a) * bb) ** 0.5,
        sqnr_db=10 * np.log10(np.float64(bb) / ee), p99_abs=0)
    if ee > 0:
        place = 0.99 * (a.size - 1)
        rank = int(place)
        error.partition(rank)
        low, high = error[rank], error[min(rank + 1, a.size - 1):].min()
        row["p99_abs"] = low + (place - rank) * (high - low)
    rows[file[:-4]] = row
print(json.dumps(rows, default=float))
"""


def output_of(command: Command) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def race(title: str, ours: Command, theirs: Command, rounds: int = 7) -> None:
    def milliseconds(command: Command) -> float:
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return 1e3 * (time.perf_counter() - start)

    times = [(milliseconds(ours), milliseconds(theirs)) for _ in range(rounds)]
    a, b = (statistics.median(column) for column in zip(*times, strict=True))
    print(f"{title}: {a:.2f} ms against {b:.2f} ms, {b / a:.2f}x")


def race_reports(title: str, ours: Command, theirs: Command, rtol: float) -> None:
    expected = json.loads(output_of(theirs))
    rows = json.loads(output_of([*ours, "--format=json"]))
    assert len(rows) == len(expected)
    for row in rows:
        for key, value in expected[row["name"]].items():
            # A mean near zero is as accurate as the spread allows.
            atol = rtol * row["std"] if key == "mean" else 0
            assert np.isclose(row[key], value, rtol, atol), (row, key, value)
    race(title, ours, theirs)


def checkpoint() -> str:
    return str(hf_hub_download("distilbert/distilgpt2", "model.safetensors"))


def race_sum(tool: str, folder: Path) -> None:
    path = str(folder / "large.npy")
    np.save(path, np.random.default_rng(0).random((16384, 16384), np.float32))
    race("sum", [tool, "sum", "--axes=0", path], [sys.executable, "-c", SUM, path])


def race_start(tool: str, folder: Path) -> None:
    source, empty, small = folder / "empty.cc", folder / "empty", folder / "small.npy"
    source.write_text("int main() {}")
    libraries = re.findall(r"=> (/\S+)", output_of(["ldd", tool]))
    output_of(["c++", str(source), "-Wl,--no-as-needed", *libraries, "-o", str(empty)])
    np.save(small, np.ones((4, 8), np.float32))
    race("start", [tool, "sum", "--axes=0", str(small)], [str(empty)], rounds=301)


def race_stats(tool: str, _: Path) -> None:
    path = checkpoint()
    script = [sys.executable, "-c", STATS, path]
    race_reports("stats", [tool, "stats", path], script, rtol=1e-5)


def race_compare(tool: str, folder: Path) -> None:
    paths = [str(folder / "nudged.safetensors"), checkpoint()]
    nudge = np.float32(1 + 2**-20)
    save_file({name: x * nudge for name, x in load_file(paths[1]).items()}, paths[0])
    script = [sys.executable, "-c", COMPARE, *paths]
    # The script's float32 dot products are the less accurate side.
    race_reports("compare", [tool, "compare", *paths], script, rtol=1e-2)


def race_layers(tool: str, folder: Path) -> None:
    example = Path(__file__).parents[2] / "examples" / "first_bad_layer.py"
    output_of([sys.executable, str(example), str(folder), tool])
    folders = [str(folder / "int8"), str(folder / "float32")]
    ours = [tool, "compare", *folders, "--skip_unpaired", "--min_sqnr=-100"]
    theirs = [sys.executable, "-c", LAYERS, *folders]
    expected = json.loads(output_of(theirs))
    rows = json.loads(output_of([*ours, "--format=json"]))
    assert len(rows) == len(expected)
    for row in rows:
        keys = ["max_abs", "mean_abs", "p99_abs", "rmse"]
        # The squares of a mask's fill value overflow in the script.
        if row["huge"] == 0 and row["max_abs"] > 0:
            keys += ["cosine", "sqnr_db"]
        for key in keys:
            value = expected[row["name"]][key]
            assert np.isclose(row[key], value, 1e-3, 1e-3), (row, key, value)
    race("layers", ours, theirs)


CASES: dict[str, Callable[[str, Path], None]] = {
    "sum": race_sum,
    "start": race_start,
    "stats": race_stats,
    "compare": race_compare,
    "layers": race_layers,
}

if __name__ == "__main__":
    for case in sys.argv[2:] or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            CASES[case](sys.argv[1], Path(scratch))
