"""stats and compare, against NumPy."""

import csv
import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from pytest import approx


def first(mask):
    return np.argwhere(mask)[0].tolist() if mask.any() else None


def expected_stats(x):
    wide = x.astype(np.float64)
    finite = wide[np.isfinite(wide)]
    return {
        "dtype": x.dtype.name,
        "shape": list(x.shape),
        "min": finite.min(),
        "max": finite.max(),
        "mean": approx(finite.mean(), abs=2**-20 * abs(finite).mean()),
        "std": approx(finite.std(), rel=2**-19),
        "nan": np.isnan(wide).sum(),
        "inf": np.isinf(wide).sum(),
        "zeros": (wide == 0).sum(),
        "first_nan": first(np.isnan(wide)),
        "first_inf": first(np.isinf(wide)),
    }


@pytest.mark.parametrize("order", ["C", "F"])
def test_stats_agree_with_numpy(tool, rng, dtype, order):
    x = rng.uniform(0, 100, (37, 5, 301)) * (rng.random((37, 5, 301)) < 0.9)
    if dtype.kind not in "biu":
        for value in [np.nan, np.inf, -np.inf, -0.0] * 3:
            x.flat[rng.integers(x.size)] = value
    x = x.astype(dtype, order=order)
    np.save("x.npy", x)
    names = {"file": "x.npy", "name": "x.npy"}
    assert tool.json("stats", "x.npy") == [{**names, **expected_stats(x)}]


def test_stats_of_extremes_and_of_nothing(tool):
    big = np.array([2**64 - 1, 2**53 + 1], np.uint64)
    np.savez("x.npz", big=big, empty=np.zeros((0, 3)), nan=np.float32("nan"))
    big, empty, nan = tool.json("stats", "x.npz")
    assert (big["min"], big["max"]) == (2**53 + 1, 2**64 - 1)
    assert (empty["min"], empty["mean"], empty["nan"]) == ("NaN", "NaN", 0)
    assert (nan["max"], nan["nan"], nan["first_nan"]) == ("NaN", 1, [])


def test_stats_of_an_empty_archive_say_so(tool):
    np.savez("x.npz")
    assert "no tensors" in tool.error("stats", "x.npz")


def test_stats_text_and_csv(tool):
    np.savez("x.npz", w=np.array([[0, np.nan], [0.1, 0.5]], "f2"), ids=np.int8([1, 3]))
    assert tool.text("stats", "x.npz", "--slice=::-1", "--name=ids").split("\n") == [
        "name  dtype  shape  min  max  mean  std  nan  inf  zeros",
        "ids   int8   (2,)     1    3   2.0  1.0    0    0      0",
        "",
    ]
    w, _ = csv.DictReader(tool.text("stats", "x.npz", "--format=csv").splitlines())
    assert (w["shape"], w["first_nan"], w["first_inf"]) == ("(2, 2)", "(0, 1)", "")


def test_stats_go_on_after_what_cannot_be_read(tool, x):
    np.savez("x.npz", a=x, labels=np.array(["cat"]), b=x)
    done = tool.run("stats", "missing", "x.npz", "x.npy", "--format=json")
    assert done.returncode == 1
    assert [row["name"] for row in json.loads(done.stdout)] == ["a", "b", "x.npy"]
    missing, labels = done.stderr.decode().splitlines()
    assert "missing" in missing
    assert "x.npz: 'labels': string" in labels


@pytest.mark.parametrize("bins", [1, 20, 255])
def test_histogram_agrees_with_numpy(tool, rng, dtype, bins):
    x = rng.uniform(0, 100, 20_000).round(1).astype(dtype)
    np.save("x.npy", x)
    (row,) = tool.json("stats", "x.npy", f"--bins={bins}")
    counts, edges = np.histogram(x.astype(np.float64), bins)
    assert (row["bin_edges"], row["bin_counts"]) == (edges.tolist(), counts.tolist())


def test_histogram_is_drawn_of_the_finite_values(tool):
    np.savez("x.npz", a=[0, 0, 0, 0, 2, np.nan, np.inf], same=[7, 7], none=[np.nan])
    _, a, same = tool.text("stats", "x.npz", "--histogram", "--bins=2").split("\n\n")
    assert [line.split() for line in a.splitlines()[1:]] == [
        ["0", "..", "1", "4", "#" * 40],
        ["1", "..", "2", "1", "#" * 10],
    ]
    assert same.split()[2:6] == ["6.5", "..", "7", "0"]


def test_histogram_tells_small_counts_apart(tool):
    np.save("x.npy", np.repeat([0, 1, 2, 3], [1, 5, 1212, 500_000]))
    title, *bins = tool.text("stats", "x.npy", "--bins=4").split("\n\n")[1].splitlines()
    assert "log scale" in title
    assert [line.count("#") for line in bins] == [1, 6, 22, 40]


@pytest.mark.parametrize("orders", ["CC", "CF", "FF"])
@pytest.mark.parametrize("types", ["f2 f4", "f4 f4", "f4 f8", "i1 f4"])
def test_compare_agrees_with_numpy(compare, rng, orders, types):
    truth = 20 * rng.standard_normal((41, 3, 257))
    a = (truth + 0.01 * rng.random(truth.shape)).astype(types[:2], order=orders[0])
    b = truth.astype(types[3:], order=orders[1])
    row = compare(a, b, "--atol=1e-3", "--rtol=1e-4", code=1)
    a, b = a.astype("f8"), b.astype("f8")
    error, far = abs(a - b), ~np.isclose(a, b, atol=1e-3, rtol=1e-4)
    assert (row["mismatches"], row["first_mismatch"]) == (far.sum(), first(far))
    for name, values in [("max_abs", error), ("max_rel", error / abs(b))]:
        assert row[name] == values.max()
        assert row[f"{name}_at"] == first(values == values.max())
    assert row["rmse"] == approx(np.sqrt((error**2).mean()), rel=1e-6)
    cosine = (a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum())
    assert row["cosine"] == approx(cosine, abs=1e-9)
    assert row["sqnr_db"] == approx(10 * np.log10((b * b).sum() / (error**2).sum()))
    assert row["mean_abs"] == approx(error.mean(), rel=1e-12)
    assert row["p99_abs"] == approx(np.percentile(error, 99), rel=1e-12)


@pytest.mark.parametrize(
    ("a", "b", "flags", "code"),
    [
        ([1 + 9e-6, 9e-9], [1.0, 0.0], [], 0),
        ([1 + 11e-6], [1.0], [], 1),
        ([2e-8], [0.0], [], 1),
        ([np.nan, np.inf, -np.inf], [np.nan, np.inf, -np.inf], [], 0),
        ([np.nan], [1.0], ["--atol=inf"], 1),
        ([1.0], [np.inf], [], 1),
        ([np.inf], [-np.inf], [], 1),
        ([10**6], [10**6 + 1], [], 1),
        (np.int32([1000]), np.int32([1001]), ["--rtol=0.01"], 0),
        ([10**6], [10**6 + 1], ["--rtol=1e-5"], 0),
        ([1000], [1011], ["--rtol=0.01"], 1),
        ([2**62], [2**62 + 1], [], 1),
        ([2**62], [2**62 + 1], ["--atol=1"], 0),
        ([-1], [2**64 - 1], [], 1),
        ([True, False], np.int8([1, 0]), [], 0),
        ([1.0], [[1.0]], [], 0),
        ([[1, 2, 3, 4]], [[1, 2], [3, 4]], [], 1),
        ([], [], [], 0),
    ],
)
def test_what_matches(compare, a, b, flags, code):
    assert (compare(a, b, *flags, code=code)["result"] == "match") == (code == 0)


def test_compare_pairs_by_name_across_formats(tool, x):
    brain = x.astype(ml_dtypes.bfloat16)
    np.savez_compressed("a.npz", w=x, only_a=x, flat=x.ravel())
    safetensors.numpy.save_file({"only_b": x, "flat": x, "w": brain}, "b.st")
    rows = tool.json("compare", "a.npz", "b.st", "--rtol=1e-2", code=1)
    assert {row["name"]: row["result"] for row in rows} == {
        "w": "match",
        "only_a": "missing in B",
        "flat": "shapes differ",
        "only_b": "missing in A",
    }
    assert "match" in tool.text("compare", "a.npz", "b.st", "--name=w", "--rtol=1e-2")
    assert "match" in tool.text("compare", "x.npy", "a.npz", "--name=w")


def test_compare_a_raw_dump_with_its_reference(tool, x):
    x.tofile("x.bin")
    raw = ["--dtype=float32", "--shape=3,4,5"]
    assert tool.json("compare", "x.bin", "x.npy", *raw)[0]["cosine"] == 1


def test_trouble_exits_2(tool, x):
    np.savez("a.npz", w=x, phase=[1j])
    np.savez("b.npz", w=x, phase=[2j])
    Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-1])
    assert "missing" in tool.error("compare", "x.npy", "missing", code=2)
    assert "truncated" in tool.error("compare", "x.npy", "cut.npy", code=2)
    assert "--name" in tool.error("compare", "x.npy", "a.npz", code=2)
    assert "'w'" in tool.error("compare", "a.npz", "a.npz", "--name=v", code=2)
    done = tool.run("compare", "a.npz", "b.npz")
    assert done.returncode == 2
    assert b"'phase': complex" in done.stderr
    assert b"1 of 2 tensors match" in done.stdout
