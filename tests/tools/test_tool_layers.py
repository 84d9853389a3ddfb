"""Finding the first bad layer: reconciling the sides, the verdict and the reports."""

import base64
import csv
import fcntl
import io
import os
import pty
import re
import struct
import termios
from html.parser import HTMLParser
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from PIL import Image
from pytest import approx


def cosine(a, b):
    a, b = np.ravel(a).astype("f8"), np.ravel(b).astype("f8")
    return a @ b / np.sqrt((a @ a) * (b @ b))


@pytest.fixture
def model(rng, folder):
    """Dumps a network as `ref` and, with 8-bit weights and a fault, as `npu`."""

    def dump(fault=7, prefix="", quantised=True):
        outputs = {"ref": {}, "npu": {}}
        x = y = rng.standard_normal((16, 64), np.float32)
        for i in range(12):
            weights = rng.standard_normal((64, 64), np.float32) / 8
            step = abs(weights).max() / 127
            rounded = (weights / step).round() * step if quantised else weights.copy()
            if i == fault:
                rounded[:, 40:44] *= -1
            x, y = np.tanh(x @ weights), np.tanh(y @ rounded)
            for side, values in [("ref", x), ("npu", y)]:
                outputs[side][f"{prefix}dense{i}"] = values
                outputs[side][f"{prefix}shape{i}"] = values.shape
        for side, arrays in outputs.items():
            folder(side, arrays)

    return dump


@pytest.mark.parametrize("quantised", [False, True])
@pytest.mark.parametrize("fault", [0, 1, 7, 11])
@pytest.mark.parametrize("bound", ["--min_cosine=0.99", "--min_sqnr=20"])
def test_a_planted_fault_is_named(tool, model, fault, bound, quantised):
    model(fault, quantised=quantised)
    *_, tally, first, drop = tool.text(
        "compare", "npu", "ref", bound, code=1
    ).splitlines()
    assert tally.startswith(f"{12 + fault} of 24 tensors match, {12 - fault} differ")
    assert first.startswith(f"First to fail: dense{fault} (")
    assert drop.startswith(f"Largest drop: dense{fault} (")


def test_rounding_alone_passes_a_bound_and_fails_elementwise(tool, model):
    model(fault=None)
    assert "24 of 24" in tool.text("compare", "npu", "ref", "--min_cosine=0.99")
    assert "12 of 24" in tool.text("compare", "npu", "ref", code=1)


def test_coming_back_from_a_side_branch_is_no_drop(tool):
    levels = {"in": 35, "variance": 70, "root": 75, "norm": 34, "bad": 22, "out": 21}
    np.savez("a.npz", **{name: 1 + 10 ** (-db / 20) for name, db in levels.items()})
    np.savez("b.npz", **dict.fromkeys(levels, 1.0))
    text = tool.text("compare", "a.npz", "b.npz", code=1)
    assert text.endswith("Largest drop: bad (SQNR 22.0 dB, after 34.0 dB)\n")


@pytest.mark.parametrize(
    ("a", "b", "flags", "code"),
    [
        ([2.0, 4], [1.0, 2], ["--min_cosine=0.99"], 0),
        ([2.0, 4], [1.0, 2], ["--min_cosine=0.99", "--min_sqnr=1"], 1),
        ([0.1, 0.7], [0.1, 0.7], ["--min_cosine=1", "--min_sqnr=inf"], 0),
        ([1.0, np.nan], [1.0, 2], ["--min_cosine=0"], 1),
        ([0.0, 0], [1.0, 2], ["--min_cosine=-1"], 1),
        ([0.0, 1e-9], [0.0, 0], ["--min_cosine=0.99"], 0),
        ([0.0, 1], [0.0, 0], ["--min_sqnr=0"], 1),
    ],
)
def test_bounds(compare, a, b, flags, code):
    assert (compare(a, b, *flags, code=code)["result"] == "match") == (code == 0)


def test_unpaired_tensors_are_counted_or_skipped(tool):
    np.savez("a.npz", both=1, scale=2, zero=3)
    np.savez("b.npz", both=1, extra=2)
    np.savez("c.npz", other=1)
    words = ["compare", "a.npz", "b.npz"]
    text = " ".join(tool.text(*words, code=1).split())
    assert "3 are unpaired (2 only in A, 1 only in B), which is a failure" in text
    assert "3 unpaired are skipped" in tool.text(*words, "--skip_unpaired")
    assert len(tool.json(*words, "--skip_unpaired")) == 1
    assert "--map" in tool.error(*words[:2], "c.npz", "--skip_unpaired", code=2)


def test_extents_of_one_are_ignored(compare, x):
    other = x.copy()
    other[2, 1, 0] = 99
    row = compare(other[None, :, None], x, code=1)
    assert (row["mismatches"], row["first_mismatch"]) == (1, [2, 1, 0])
    assert compare(other[None], x, "--slice=:2", code=0)["compared"] == 40


@pytest.mark.parametrize(
    ("shape", "order"),
    [((1, 8, 8, 3), (0, 3, 1, 2)), ((2, 3, 5, 5), (0, 2, 3, 1)), ((3, 7), (1, 0))],
)
def test_a_permutation_is_named_and_applied(tool, compare, rng, shape, order):
    a = rng.random(shape)
    flag = "--transpose=" + ",".join(map(str, order))
    for b in [a.transpose(order), a.transpose(order).squeeze()]:
        assert compare(a, b, code=1)["transpose"] == list(order)
        assert flag in tool.text("compare", "a.npy", "b.npy", code=1)
        compare(a, b, flag, code=0)


def test_transpose_takes_the_tensors_of_its_rank(tool, x, folder):
    folder("a", {"image": x, "logits": x[0]})
    folder("b", {"image": x.transpose(2, 0, 1), "logits": x[0]})
    assert "2 of 2" in tool.text("compare", "a", "b", "--transpose=-1,0,1")


def test_a_flat_dump_takes_the_shape_of_its_reference(tool, x):
    x.tofile("x.bin")
    x.transpose(1, 2, 0).tofile("moved.bin")
    raw = ["--dtype=float32"]
    assert tool.json("compare", "x.bin", "x.npy", *raw)[0]["shape"] == [3, 4, 5]
    tool.json("compare", "x.npy", "x.bin", *raw, "--slice=:,1")
    tool.json("compare", "moved.bin", "x.npy", *raw, "--transpose=2,0,1")
    for flags in [["--dtype=float16"], [*raw, "--shape=6,10"]]:
        (row,) = tool.json("compare", "x.bin", "x.npy", *flags, code=1)
        assert row["result"] == "shapes differ"


@pytest.mark.parametrize("quantised", ["i1", "u1", "i2"])
def test_scale_and_zero_point_dequantise_a(tool, x, folder, quantised):
    q = (x * 16 + 70).round().astype(quantised)
    folder("a", {"q": q, "ids": [5, 6], "real": x})
    folder("b", {"q": x, "ids": [5, 6], "real": x})
    flags = ["--scale=0.0625", "--zero_point=70", "--atol=0.03125"]
    row, _, _ = tool.json("compare", "a", "b", *flags)
    assert row["max_abs"] == abs((q - 70.0) / 16 - x).max()


def test_where_leaves_padding_out(tool, rng, x, folder):
    mask = np.arange(4) < np.array([[2], [4], [1]])
    noisy = x + 0.01 * rng.standard_normal(x.shape)
    noisy[~mask] = np.nan
    np.save("mask.npy", mask.astype(np.int64))
    folder("a", {"tokens": noisy, "pooled": x[:, 0]})
    folder("b", {"tokens": x, "pooled": x[:, 0]})
    words = ["compare", "a", "b", "--min_cosine=0.99", "--where=mask.npy"]
    tokens, pooled = tool.json(*words)
    assert (tokens["compared"], pooled["compared"]) == (35, 15)
    assert tokens["cosine"] == approx(cosine(noisy[mask], x[mask]), abs=1e-12)
    assert tokens["p99_abs"] == approx(np.percentile(abs(noisy - x)[mask], 99))
    assert "The mask fits 1 tensor" in tool.text(*words)
    assert "fits the shape of no" in tool.error(*words, "--name=pooled", code=2)


@pytest.mark.parametrize(
    ("fill", "reference_fill"),
    [
        (-3.4e38, -3.4e38),
        (ml_dtypes.finfo(ml_dtypes.bfloat16).min, np.finfo("f4").min),
        (1e9, 1e9),
        (-65504, -65504),
        (-1e4, -1e4),
    ],
)
@pytest.mark.parametrize("count", [1, 3000])
def test_huge_values_do_not_hide_the_rest(compare, rng, fill, reference_fill, count):
    a, b = rng.standard_normal((2, 5000), np.float32)
    a[:count] += np.float32(fill)
    b[:count] += np.float32(reference_fill)
    row = compare(a, b, "--min_cosine=0.9", code=1)
    assert row["huge"] == count
    assert row["cosine"] == approx(cosine(a[count:], b[count:]), abs=1e-12)
    assert row["sqnr_db"] == approx(-3, abs=0.3)


def test_a_mask_on_one_side_is_an_error_among_the_others(compare, rng):
    b = rng.standard_normal(5000, np.float32)
    b[:3000] = -3.4e38
    a = b.copy()
    a[0] = 1
    assert compare(a, b, "--min_cosine=0.9", code=1)["max_abs_at"] == [0]


@pytest.mark.parametrize("scale", [1e4, 1e7, 1e12, 1e30])
def test_data_that_is_merely_large_is_not_left_out(compare, rng, scale):
    b = scale * np.maximum(rng.standard_normal(3000), 0)
    a = b * (1 + 1e-3 * rng.standard_normal(3000))
    assert compare(a, b, code=1)["huge"] == 0
    assert compare(-a, -b, code=1)["huge"] == 0


@pytest.mark.parametrize("axes", [(-1,), (1,), (1, 2)], ids=str)
def test_top1_and_kl(compare, rng, axes):
    def log_softmax(x):
        return x - np.log(np.exp(x).sum(axes, keepdims=True))

    b = 3 * rng.standard_normal((5, 9, 1500))
    a = b + rng.standard_normal(b.shape)
    row = compare(a, b, f"--axes={axes}", code=1)
    peaks = [x == x.max(axes, keepdims=True) for x in (a, b)]
    assert row["top1"] == approx((peaks[0] & peaks[1]).sum(axes).mean())
    kl = np.exp(log_softmax(b)) * (log_softmax(b) - log_softmax(a))
    assert row["kl"] == approx(kl.sum(axes).mean(), rel=1e-10)


@pytest.mark.parametrize(
    ("figure", "key", "falling"),
    [
        ("sqnr", "sqnr_db", False),
        ("cosine", "cosine", False),
        ("max-abs", "max_abs", True),
    ],
)
def test_sort_puts_the_worst_first(tool, model, figure, key, falling):
    model()
    os.remove("ref/dense0.npy")
    words = ["compare", "npu", "ref", f"--sort={figure}", "--min_cosine=0.99"]
    *rows, last = tool.json(*words, code=1)
    values = [float(row[key]) for row in rows]
    assert values == sorted(values, reverse=falling)
    assert last["result"] == "missing in B"
    assert "First to fail: dense7 " in tool.text(*words, code=1)


LONG = "model.encoder.layers.self_attention.output_projection." * 2


@pytest.mark.parametrize("words", [["compare", "npu", "ref"], ["stats", "npu"]])
def test_text_fits_a_pipe_unless_it_is_wide(tool, model, words):
    model(prefix=LONG)
    lines = tool.run(*words).stdout.decode().splitlines()
    assert max(map(len, lines)) <= 120
    assert re.match(r"model\.\S+\.\.\.\S+\.dense0 ", lines[1])
    heading, row, *_ = tool.run(*words, "--wide").stdout.decode().splitlines()
    assert row.startswith(LONG + "dense0 ")
    assert set(heading.split()) >= set(lines[0].split())


@pytest.mark.parametrize("columns", [40, 80, 200])
def test_text_fits_the_terminal(tool, model, columns):
    model(prefix=LONG)
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    tool.run("compare", "npu", "ref", "--name=*dense[67]", stdout=terminal)
    shown = b""
    while b"Largest drop" not in shown:
        shown += os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    lines = shown.decode().splitlines()
    assert columns - 16 < max(map(len, lines)) <= columns
    assert lines[0].split()[:3] == ["name", "result", "cosine"]


def test_csv_keeps_the_columns_of_the_first_release(tool, x):
    text = tool.text("compare", "x.npy", "x.npy", "--format=csv")
    heading, row = csv.reader(text.splitlines())
    assert ",".join(heading).startswith(
        "name,result,dtype,dtype_b,shape,shape_b,mismatches,nonfinite,first_mismatch,"
        "max_abs,max_abs_at,max_rel,max_rel_at,rmse,cosine,"
    )
    assert len(row) == len(heading)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    def all(self, tag, style=None):
        found = [attributes for name, attributes in self.elements if name == tag]
        return [each for each in found if style in (None, each.get("class"))]


def test_the_html_report_shows_where_the_fault_is(tool, model):
    model()
    tool.bytes("compare", "npu", "ref", "--min_sqnr=20", "--output=r.html", code=1)
    page = Page("r.html")
    assert any(text.startswith("First to fail: dense7") for text in page.texts)
    assert (len(page.all("circle")), len(page.all("circle", "fails"))) == (24, 5)
    assert (len(page.all("tr")), len(page.all("tr", "fails"))) == (25, 5)
    assert len(page.all("svg")) == 1 + len(page.all("img", "colour scale")) == 7
    counts = [re.fullmatch(r"(\d+) from .*", text) for text in page.texts]
    assert sum(int(count[1]) for count in counts if count) == 6 * 16 * 64

    kind, data = page.all("img", "heat map")[0]["src"].split(",")
    assert kind == "data:image/png;base64"
    shades = np.array(Image.open(io.BytesIO(base64.b64decode(data, validate=True))))
    error = abs(np.load("npu/dense7.npy") - np.load("ref/dense7.npy"))
    assert shades == approx(252 * error / error.max(), abs=0.51)
    assert not re.search(
        r"https?:|href|url\(|<script|<link", Path("r.html").read_text()
    )


def test_names_stay_text_in_html(tool):
    name = "</title></svg><script>alert('&amp;\"')</script>"
    np.savez("<b>.npz", **{name: [np.nan, 1], "empty": [], "flat": np.ones(999)})
    np.savez("b.npz", **{name: [1, 1], "empty": [], "flat": np.zeros(999)})
    tool.bytes("compare", "<b>.npz", "b.npz", "--output=r.html", code=1)
    page = Page("r.html")
    assert page.texts.count(name) == 2
    assert not page.all("script") + page.all("b")
    assert "NaN or infinity" in page.texts
    values = [
        value
        for _, each in page.elements
        for key, value in each.items()
        if key != "src"
    ]
    assert not re.search(r"nan|inf", " ".join(values))
