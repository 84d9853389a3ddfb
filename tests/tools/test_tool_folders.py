"""Folders and sharded models as archives, and the order and pairing of layers."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_array_equal
from onnx import numpy_helper


def names(tool, *words, **options):
    return [row["name"] for row in tool.json(*words, **options)]


def test_a_folder_of_every_format(tool, x, folder):
    folder("d", {"plain": x, "block/inner.0": x, ".dotted": x, "twice": x})
    np.savez("d/one.npz", any=x)
    np.savez_compressed("d/two.npz", b=x, a=x)
    safetensors.numpy.save_file({"w": x}, "d/model.safetensors")
    Path("d/tensor.pb").write_bytes(numpy_helper.from_array(x).SerializeToString())
    for dump in ["dump.bin", "layer.7", "twice.raw"]:
        x.tofile(f"d/{dump}")
    os.symlink("../x.npy", "d/link.npy")
    for other in ["README.txt", "config.json", ".DS_Store", "._plain.npy"]:
        Path("d", other).write_text("1234")
    rows = tool.json("stats", "d/", "--dtype=float32", "--order=name")
    assert [row["name"] for row in rows] == [
        *[".dotted", "block/inner.0", "dump", "layer.7", "link", "one", "plain"],
        *["tensor", "twice.npy", "twice.raw", "two/a", "two/b", "w"],
    ]
    assert {row["max"] for row in rows} == {x.max()}


def test_ops_on_a_folder(tool, x, folder):
    folder("d", {"a": x, "b": -x, "other": x + 9})
    assert_array_equal(tool.read("d", "--name=b"), -x)
    assert "'a', 'b', 'other'" in tool.error("max", "d")
    assert tool.array("max", "--combine", "d") == (x + 9).max()
    assert tool.array("max", "--combine", "d", "--name=?") == abs(x).max()


def test_what_holds_no_tensor_is_named_and_does_not_block(tool, x, folder):
    folder("d", {"a": x})
    os.mkfifo("d/pipe")
    os.symlink(".", "d/loop")
    Path("d/b.npy.gz").write_bytes(b"\x1f\x8b\x08\0")
    done = tool.run("stats", "d")
    assert done.returncode == 0
    assert done.stderr.endswith(b"b.npy.gz, loop, pipe\n")


def test_one_damaged_file_is_named_and_the_rest_are_reported(tool, x, folder):
    layers = dict.fromkeys(["first", "cut", "junk", "gone", "last"], x)
    folder("a", layers)
    folder("b", layers)
    os.truncate("b/cut.npy", 200)
    Path("b/junk.npy").write_bytes(bytes(9))
    os.remove("b/gone.npy")
    os.symlink("nowhere", "b/gone.npy")
    done = tool.run("compare", "a", "b", "--format=json")
    assert done.returncode == 2
    results = [row["result"] for row in json.loads(done.stdout)]
    assert results == ["match", *["unreadable"] * 3, "match"]
    cut, junk, gone = done.stderr.decode().splitlines()
    assert "b: 'cut': truncated" in cut
    assert "b/junk.npy" in junk
    assert "No such file" in gone
    done = tool.run("stats", "b", "--format=json")
    assert (done.returncode, len(json.loads(done.stdout))) == (1, 2)


def test_the_output_may_not_be_a_file_of_the_folder(tool, x, folder):
    folder("d", {"a": x})
    for command in ["sum", "stats --format=text", "compare d --format=text"]:
        os.link("d/a.npy", "out")
        assert "overwrite" in tool.error(*command.split(), "d", "--output=out", code=2)
        os.remove("out")
    for _ in range(2):
        tool.bytes("compare", "d", "d", "--output=d/report.html")


@pytest.fixture
def shards(tool, x):
    """A model in two shards, and a function that writes its index."""
    os.mkdir("m")
    safetensors.numpy.save_file({"a": x, "c": x + 2}, "m/1.safetensors")
    safetensors.numpy.save_file({"b": x + 1}, "m/2.safetensors")

    def write(weights, text=None):
        index = {"metadata": {"total_size": 1}, "weight_map": weights}
        Path("m/model.safetensors.index.json").write_text(text or json.dumps(index))
        return "m/model.safetensors.index.json"

    return write


def test_a_sharded_model(tool, x, shards):
    index = shards({"c": "1.safetensors", "b": "2.safetensors", "a": "1.safetensors"})
    np.savez("whole.npz", a=x, b=x + 1, c=x + 2)
    for path in [index, "m"]:
        assert names(tool, "compare", path, "whole.npz") == ["c", "b", "a"]
    assert_array_equal(tool.read(index, "--name=b"), x + 1)
    assert "overwrite" in tool.error(
        "sum", index, "--output=m/2.safetensors", "--format=npy", code=2
    )


def test_an_index_that_disagrees_with_its_shards(tool, shards):
    index = shards({"a": "1.safetensors", "z": "1.safetensors", "b": "3.safetensors"})
    done = tool.run("stats", index, "--format=json")
    assert done.returncode == 1
    assert [row["name"] for row in json.loads(done.stdout)] == ["a", "c"]
    absent, lost = done.stderr.decode().splitlines()
    assert "'z': its shard" in absent
    assert "'b': cannot open m/3.safetensors" in lost


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"weight_map": {"a": "../x.npy"}}', "within"),
        ('{"weight_map": {"a": "/x.npy"}}', "within"),
        ('{"weight_map": {"a": 1}}', "file names"),
        ('{"weight_map": ["a"]}', "file names"),
        ('{"weight_map": {"a": "1", "a": "2"}}', "two tensors"),
        ('{"weight_map": {"a": ', "not JSON"),
        ('{"weight_map": {}, "x": ' + "[" * 10**6, "deep"),
        ('{"weight_map": {}}', "no tensors"),
    ],
    ids=lambda text: text[:40],
)
def test_damaged_indexes(tool, shards, text, cause):
    assert cause in tool.error("stats", shards(None, text))


@pytest.mark.parametrize(
    ("saved", "flags", "expected", "said"),
    [
        ("10_a 9_b 001_c mask", [], "001_c 9_b 10_a mask", "by leading number"),
        ("z l10 1 l9", [], "z l10 1 l9", "by modification time\n"),
        ("z l10 l9", ["--order=name"], "l9 l10 z", "by name"),
        ("2_a 1_b", ["--order=time"], "2_a 1_b", "by modification time"),
        ("a b c d", ["--order=list"], "c a b d", "as in list, and then the 2"),
    ],
)
def test_order(tool, folder, saved, flags, expected, said):
    folder("d", dict.fromkeys(saved.split(), 1))
    Path("list").write_text("c\na\n")
    for command in [["stats", "d"], ["compare", "d", "d"]]:
        assert names(tool, *command, *flags) == expected.split()
        assert f"ordered {said}" in tool.text(*command, *flags)


def test_a_mistyped_name_in_the_order_is_noted(tool, folder):
    folder("d", dict.fromkeys(["conv", "relu"], 1))
    Path("list").write_text("relu\ncnov\n")
    assert tool.run("stats", "d", "--order=list").stderr.endswith(b"line 2\n")


def test_files_that_share_a_time_go_by_name(tool, folder):
    folder("d", dict.fromkeys(["c", "b10", "b2"], 1))
    os.utime("d/b10.npy", (2, 2))
    assert names(tool, "stats", "d") == ["c", "b2", "b10"]
    assert "the 2 that share a time" in tool.text("compare", "d", "d")


def test_an_archive_has_its_own_order(tool, folder):
    np.savez("x.npz", b=1, c=1, a=1)
    folder("d", dict.fromkeys("cab", 1))
    assert names(tool, "compare", "x.npz", "d") == list("bca")
    assert names(tool, "compare", "x.npz", "d", "--order=time") == list("cab")
    assert "no effect" in tool.error("stats", "x.npz", "--order=time", code=2)
    assert "name, time or a file" in tool.error("stats", "x.npz", "--order=size")


LISTS = {
    "spaces": "p x\nq   y\n",
    "tabs": "p\tx\nq\ty",
    "commas": "p,x\nq, y\n",
    "semicolons": "p;x;;\n;;;\nq;y;;\n",
    "arrows": "p -> x\nq = y\n",
    "CRLF and blank lines": "\r\np x \r\n\r\n  q y\r\n",
    "CR": "p x\rq y\r",
    "BOM": "\ufeffp,x\nq,y\n",
    "quotes": '"p","x"\n"q","y"\n',
    "title and heading": "Layers of the model\nnpu,reference\np,x\n# q,x\nq,y\n",
    "other columns": "1,p,x,checked\n2,q,y,\n",
    "reference first": "x,p\ny,q\n",
    "paths": "a/p.npy b/x.npy\n./q.npy y.npy\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("form", LISTS)
def test_lists_as_people_save_them(tool, folder, form, encoding):
    folder("a", {"same": 3, "q": 2, "p": 1})
    folder("b", {"x": 1, "y": 2, "same": 3})
    text = LISTS[form] if encoding == "utf-8" else LISTS[form].lstrip("\ufeff")
    Path("list").write_bytes(text.encode(encoding))
    rows = tool.json("compare", "a", "b", "--map=list")
    pairs = [(row["name"], row["name_b"]) for row in rows]
    assert pairs == [("same", "same"), ("q", "y"), ("p", "x")]
    ordered = tool.run("stats", "a", "--order=list", "--format=json").stdout
    assert [row["name"] for row in json.loads(ordered)] == ["p", "q", "same"]


def test_mapped_names_with_separators_or_shared_references(tool):
    np.savez("a.npz", **{"a b": 1, "c,d": 1, "x": 2})
    np.savez("b.npz", x=1)
    Path("map").write_text('a b,x\n"c,d",x\n')
    words = ["compare", "a.npz", "b.npz", "--map=map"]
    results = [row["result"] for row in tool.json(*words, code=1)]
    assert results == ["match", "match", "missing in B"]
    assert names(tool, *words, "--name=c,d") == ["c,d"]


def test_mistakes_in_a_map(tool):
    np.savez("a.npz", p=1, q=2)
    np.savez("b.npz", x=1, y=2)
    words = ["compare", "a.npz", "b.npz", "--map=map"]
    for text, cause in [
        ("p x\nq\n", "line 2"),
        ("p x y\n", "line 1"),
        ("p x\r\np y\r\n", "line 2: this tensor of A is paired"),
        ("p q\n", "no effect"),
        ("p\0x\0", "not text"),
    ]:
        Path("map").write_text(text)
        assert cause in tool.error(*words, code=2)
    Path("map").write_text("p x\nq why\n")
    done = tool.run(*words)
    assert done.returncode == 1
    assert done.stderr.endswith(b"line 2\n")
    assert "overwrite" in tool.error(*words, "--output=map", code=2)
    assert "limit" in tool.error(*words[:3], "--map=/dev/zero", code=2)


def test_members_that_are_not_numbers(tool, x):
    members = {"x": x, "labels": ["cat"], "phase": [1j], "meta": np.array({"a": 1})}
    np.savez("a.npz", **members)
    np.savez_compressed("b.npz", **members)
    assert tool.text("compare", "a.npz", "b.npz").endswith("4 of 4 tensors match\n")
    np.savez("b.npz", **{**members, "labels": ["dog"]})
    results = [row["result"] for row in tool.json("compare", "a.npz", "b.npz", code=1)]
    assert results == ["match", "differs", "match", "match"]


def test_a_safetensors_header_with_leading_white_space(tool, safetensors_bytes):
    header = ' \n\t{ "x": {"dtype": "U8", "shape": [], "data_offsets": [0, 1]}}'
    Path("x.st").write_bytes(safetensors_bytes(header, b"\7"))
    assert tool.read("x.st") == 7
