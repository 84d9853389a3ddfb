"""The command line, as people type it."""

import os
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize(
    "words",
    [
        ["max", "x.npy", "--axes=0,2", "--keep_dims"],
        ["--keep-dims", "--axes", "0,-1", "MAX", "x.npy"],
        ["Max", "--axis=(0, 2)", "--keepdims", "x.npy"],
        ["max", "--axes", "-1,0", "--keepdims", "True", "x.npy"],
        ["max", "-axes=[2, 0,]", "--keepdim=1", "x.npy"],
    ],
    ids=" ".join,
)
def test_spellings(tool, x, words):
    assert_array_equal(tool.array(*words), x.max((0, 2), keepdims=True), strict=True)


@pytest.mark.parametrize(
    ("text", "axis"), [("-1", -1), ("(1,)", 1), ("None", None), ("()", ())]
)
def test_axes(tool, x, text, axis):
    got = tool.array("min", "x.npy", "--axes", text)
    assert_array_equal(got, x.min(axis), strict=True)


def test_op_names_ignore_case_and_separators(tool, x):
    assert tool.text("Log-Sum-Exp", "x.npy") == tool.text("logsumexp", "x.npy")


def test_double_dash_ends_the_flags(tool):
    np.save("-x.npy", [1, 2])
    assert tool.text("sum", "--", "-x.npy").endswith("\n3\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "--help"),
        ("sum", "needs a file"),
        ("maen x.npy", "did you mean 'mean'?"),
        ("argmx x.npy", "did you mean 'argmax'?"),
        ("reduce_sum x.npy", "did you mean 'sum'?"),
        ("stat x.npy", "did you mean 'stats'?"),
        ("x.npy", "unknown op"),
        ("sum x.npy --axs=1", "did you mean '--axes'?"),
        ("sum x.npy --logtostderr", "unknown flag"),
        ("sum x.npy --flagfile=x.npy", "unknown flag"),
        ("sum x.npy --axes", "needs a value"),
        ("sum x.npy --output --axes=0", "needs a value"),
        ("sum x.npy --output=", "needs a path"),
        ("sum x.npy --axes=0,,1", "--axes"),
        ("sum x.npy --axes=1.5", "'1.5'"),
        ("sum x.npy --axes=99999999999999999999", "64-bit"),
        ("sum x.npy --axis=0 --axis=1", "twice"),
        ("sum x.npy --keep_dims=maybe", "true or false"),
        ("sum x.npy --threads=two", "an integer"),
        ("sum x.npy --threads=-1", "--threads"),
        ("sum x.npy --out_dtype=float", "float32"),
        ("sum x.npy --backend=cuda", "eigen"),
        ("sum x.npy --format=xml", "json"),
        ("sum x.npy --format=csv --output=y.npy", "contradicts"),
        ("sum x.npy --output=y.jpg", "cannot write .jpg"),
        ("sum x.npy --slice=::0", "zero"),
        ("sum x.npy --slice=...,...", "only one"),
        ("sum x.npy --slice=1:2:3:4", "start:stop:step"),
        ("sum x.npy --shape=3", "--dtype"),
        ("sum x.npy --dtype=int8 --shape=-1,-1", "one -1"),
        ("sum x.npy --zero_point=3", "--scale"),
        ("sum x.npy --scale=0", "scale"),
        ("sum x.npy --k=3", "does not apply to sum"),
        ("sum x.npy x.npy", "--combine"),
        ("sum --combine - -", "only once"),
        ("argmax --combine x.npy x.npy", "does not apply to argmax"),
        ("argmax x.npy --index_dtype=float32", "float32"),
        ("argmax x.npy --index_dtype=uint8 --out_dtype=int32", "contradicts"),
        ("argmin x.npy --scale=2 --out_scale=2", "--out_scale"),
        ("sum x.npy --raw", "--dtype"),
        ("stats x.npy --nohistogram --bins=3", "contradicts"),
        ("topk x.npy", "--k"),
        ("topk x.npy --k=-1", "-1"),
        ("select_above x.npy", "--threshold"),
        ("normalize x.npy --p=3", "1 or 2"),
        ("min_max x.npy --output=y.npy", ".npz"),
        ("stats x.npy --axes=0", "does not apply to stats"),
        ("stats x.npy --bins=0", "--bins"),
        ("stats x.npy --output=y.png", "text, JSON or CSV"),
        ("stats x.npy --output=y.html", "only compare"),
        ("stats x.npy --order=name", "no effect"),
        ("stats x.npy --wide --format=json", "--wide"),
        ("sum x.npy --zoom=2", "pictures"),
        ("sum x.npy --zoom=0 --output=y.png", "--zoom"),
        ("sum x.npy --range=1,1 --output=y.png", "LOW,HIGH"),
        ("sum x.npy --range=0,inf --output=y.png", "finite"),
        ("sum x.npy --range=0,1 --log --output=y.png", "above 0"),
        ("argmax x.npy --log --output=y.png", "does not apply"),
        ("compare x.npy x.npy --min_cosine=99", "-1 to 1"),
        ("compare x.npy x.npy --min_sqnr=nan", "a number"),
        ("compare x.npy x.npy --sort=size", "sqnr_db"),
        ("compare x.npy x.npy --sort=kl", "--axes"),
        ("compare x.npy x.npy --transpose=0,0,1", "--transpose"),
        ("compare x.npy x.npy --transpose=1,0", "no effect"),
        ("compare x.npy x.npy --scale=2", "no effect"),
        ("compare x.npy x.npy --scale=0", "positive"),
        ("compare x.npy x.npy --zero_point=2", "--scale"),
        ("compare x.npy x.npy --axes=3", "no effect"),
        ("compare x.npy x.npy --map=m", "no effect"),
        ("compare x.npy x.npy --skip_unpaired", "no effect"),
        ("compare x.npy", "two files"),
        ("compare x.npy x.npy --atol=nan", "--atol"),
    ],
)
def test_usage_errors(tool, x, line, cause):
    assert cause in tool.error(*line.split(), code=2)


@pytest.mark.parametrize(
    "command", ["sum", "sum --combine x.npy", "stats", "compare x.npy"]
)
@pytest.mark.parametrize("flag", ["--dtype=bfloat16", "--name=x"])
def test_a_flag_that_no_input_needs_is_a_usage_error(tool, x, command, flag):
    line = tool.error(*command.split(), "x.npy", flag, "--output=out.txt", code=2)
    assert flag.split("=")[0] + " has no effect" in line
    assert not os.path.exists("out.txt")


def test_a_flag_may_be_meant_for_one_input_of_several(tool, x):
    x.tofile("x.bin")
    np.savez("x.npz", x=x, y=x)
    flags = ["--dtype=float32", "--name=y"]
    assert len(tool.json("stats", "x.npy", "x.bin", "x.npz", *flags)) == 3


def test_mask_flags(tool, x):
    np.save("mask.npy", x > 0)
    (x > 0).tofile("mask.bin")
    named = ["--where=mask.npy", "--where_name=m"]
    assert "--where_name has no effect" in tool.error("sum", "x.npy", *named, code=2)
    assert "--dtype" not in tool.error("sum", "x.npy", "--where=mask.bin")


@pytest.mark.parametrize("words", [["--help"], ["-h"], ["help"], ["sum", "--help"]])
def test_help_shows_our_ops_and_flags_only(tool, words):
    text = tool.text(*words)
    assert all(word in text for word in ["select_above", "--keep_dims", "Examples"])
    assert not re.search("logtostderr|flagfile|helpfull", text)


def test_version(tool):
    assert re.match(r"reduce_tool \d+\.\d+\.\d+", tool.text("--version"))


def test_verbose_logs_to_stderr_only(tool, x):
    done = tool.run("sum", "x.npy", "--verbose")
    assert done.stdout == tool.bytes("sum", "x.npy")
    assert b"x.npy: float32, shape (3, 4, 5)" in done.stderr


def test_verbose_describes_the_schedule(tool, x):
    np.save("mask.npy", x > 0)
    done = tool.run("sum", "x.npy", "--axes=1", "--where=mask.npy", "--verbose")
    assert re.search(rb"sum of float32: loop .*packing masked.*tasks 1\n", done.stderr)


def test_help_gives_the_parameters_and_their_defaults(tool):
    text = tool.text("--help")
    assert re.search(
        r"For normalize:\n  --p=N .*\n  --eps=X .*\(default: 1e-12\)", text
    )
    assert re.search(r"For topk:\n  --k=N +how many to take\n  --smallest ", text)
