"""Text, JSON, CSV and pictures, and names that must stay text in them."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_array_equal
from PIL import Image

IDENTITY = ["max", "x.npy", "--axes=()"]


def test_text_shows_shape_type_and_values(tool):
    np.save("x.npy", np.array([[0.1, -2], [1e-7, np.nan], [3e20, -np.inf]], "f4"))
    assert tool.text(*IDENTITY) == (
        "max: shape (3, 2), float32\n[[  0.1  -2.0]\n [1e-07   nan]\n [3e+20  -inf]]\n"
    )
    assert tool.text("any", "x.npy") == "any: shape (), bool\nTrue\n"
    assert tool.text("sum", "x.npy", "--slice=:0", "--axes=1").endswith("\n[]\n")


@pytest.mark.parametrize("shape", [(1000,), (1001,), (2, 3, 40), (20, 7, 30), (4, 500)])
def test_text_wraps_and_elides_as_numpy_does(tool, shape):
    x = np.arange(np.prod(shape)).reshape(shape)
    np.save("x.npy", x)
    assert tool.text(*IDENTITY).split("\n", 1)[1] == f"{x}\n"


@pytest.mark.filterwarnings("ignore:invalid value")
def test_values_read_back_exactly(tool, rng, dtype):
    bits = rng.integers(0, 2 if dtype.kind == "b" else 256, 900 * dtype.itemsize)
    x = bits.astype(np.uint8).view(dtype)
    np.save("x.npy", x)
    parse = int if dtype.kind in "biu" else float
    exact = np.array([parse(value) for value in x], object if parse is int else float)

    from_json = tool.json(*IDENTITY)["max"]["values"]
    from_csv = tool.text(*IDENTITY, "--format=csv").split()
    for values in (from_json, from_csv):
        assert_array_equal(np.array([parse(v) for v in values], exact.dtype), exact)
    if dtype.kind != "b":
        words = tool.text(*IDENTITY).split("\n", 1)[1].strip("[]\n").split()
        from_text = np.array([parse(word) for word in words], dtype)
        assert_array_equal(from_text.astype(exact.dtype), exact)


def test_json_and_csv_layout(tool):
    np.save("x.npy", np.array([[np.nan, 1], [-np.inf, np.inf]], "f4"))
    values = [["NaN", 1.0], ["-Infinity", "Infinity"]]
    result = {"dtype": "float32", "shape": [2, 2], "values": values}
    assert tool.json(*IDENTITY) == {"max": result}
    assert tool.text(*IDENTITY, "--format=csv") == "nan,1.0\n-inf,inf\n"
    pair = ["max_with_index", "x.npy", "--axes=1"]
    assert tool.json(*pair)["indices"]["values"] == [0, 1]
    table = "axis0,values,indices\n0,nan,0\n1,inf,1\n"
    assert tool.text(*pair, "--format=csv") == table


@pytest.mark.parametrize("form", ["json", "csv"])
@pytest.mark.parametrize("command", ["sum", "stats"])
def test_the_extension_chooses_the_format(tool, x, command, form):
    tool.bytes(command, "x.npy", f"--output=out.{form}")
    expected = tool.text(command, "x.npy", f"--format={form}")
    assert Path(f"out.{form}").read_text() == expected


def picture(tool, *args):
    tool.bytes(*args, "--output=out.png")
    with Image.open("out.png") as image:
        return np.array(image.convert("RGB")).astype(int)


@pytest.mark.parametrize("scale", [1, 1e308])
def test_heat_map_brightens_with_the_value(tool, scale):
    ramp = np.linspace(-1, 1, 30) * scale
    np.save("x.npy", [[ramp, [np.nan, -np.inf, np.inf] * 10]])
    pixels = picture(tool, *IDENTITY)
    assert pixels.shape == (2, 30, 3)
    assert (np.diff(pixels[0] @ [0.3, 0.59, 0.11]) > 0).all()
    assert pixels[1, :3].tolist() == [[255, 0, 255], [0, 0, 0], [255, 255, 255]]


def test_heat_map_range_log_and_zoom(tool):
    np.save("x.npy", [[0.0, 1, 2, 3, 4]])
    (shades,) = picture(tool, *IDENTITY)
    np.save("x.npy", [[-9.0, -1, 0, 1, 9]])
    assert_array_equal(picture(tool, *IDENTITY, "--range", "-2,2")[0], shades)
    np.save("x.npy", [[1e-4, 1e-2, 1, 1e2, 1e4, 0]])
    (logarithmic,) = picture(tool, *IDENTITY, "--log")
    assert logarithmic.tolist() == [*shades.tolist(), [0, 0, 0]]
    (narrowed,) = picture(tool, *IDENTITY, "--log", "--range=1,1e8")
    assert_array_equal(narrowed[:5], shades[[0, 0, 0, 1, 2]])

    np.save("x.npy", np.arange(6).reshape(2, 3))
    zoomed = picture(tool, *IDENTITY).repeat(4, 0).repeat(4, 1)
    assert_array_equal(picture(tool, *IDENTITY, "--zoom=4"), zoomed)
    np.save("x.npy", np.zeros((99, 99)))
    assert "limit" in tool.error(*IDENTITY, "--zoom=1000", "--output=out.png")


def test_each_label_has_its_own_colour(tool):
    np.save("x.npy", np.stack([np.eye(150)] * 2))
    pixels = picture(tool, "argmax", "x.npy", "--axes=-1")
    assert_array_equal(pixels[0], pixels[1])
    assert len(np.unique(pixels[0], axis=0)) == 150


def test_a_picture_needs_two_axes(tool, x):
    assert "(3, 4, 5)" in tool.error(*IDENTITY, "--output=out.png")
    assert not Path("out.png").exists()


def test_names_stay_text(tool):
    names = ['a"b,c', "=1+1", "@x", "\x1b[2J\r", "two\nlines", "\x9b\u202e", "重み\\"]
    safetensors.numpy.save_file({name: np.ones(1) for name in names}, "x.st")
    assert {row["name"] for row in tool.json("stats", "x.st")} == set(names)

    text = tool.text("stats", "x.st", "--histogram")
    for shown in [
        text,
        tool.text("compare", "x.st", "x.st"),
        tool.error("sum", "x.st"),
    ]:
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", shown)
        assert "重み" in shown
        assert r"two\x0alines" in shown

    table = io.StringIO(tool.text("stats", "x.st", "--format=csv"), newline="")
    cells = {row["name"] for row in csv.DictReader(table)}
    assert cells > {'a"b,c', "'=1+1", "'@x", r"\x1b[2J\x0d", "two\nlines", "重み\\"}


def test_a_file_name_that_is_not_utf8(tool, x):
    Path("x.npy").rename("\udcff.npy")
    assert tool.json("stats", b"\xff.npy")[0]["file"] == "\ufffd.npy"
    assert r"\xff.npy" in tool.text("stats", b"\xff.npy")
