"""Failures of the system: a clear error or the right result, and nothing lost."""

import io
import os
import pty
import resource
import signal
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

COPY = ["max", "x.npy", "--axes=()"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline


@pytest.mark.parametrize("name", ["out.npy", "out.npz", "out.png", "out.json"])
def test_a_full_disk_leaves_the_old_file(tool, rng, name):
    np.save("x.npy", rng.random((200, 200)))
    Path(name).write_text("old")
    full = {resource.RLIMIT_FSIZE: 10_000}
    line = tool.error(*COPY, f"--output={name}", limits=full)
    assert line.endswith(f"cannot write {name}: File too large")
    assert Path(name).read_text() == "old"
    assert sorted(os.listdir()) == [name, "x.npy"]


def test_a_full_device(tool, x):
    assert "No space left" in tool.error(*COPY, "--output=/dev/full")
    with open("/dev/full", "wb") as full:
        assert "No space left" in tool.error("stats", "x.npy", stdout=full)


def test_a_full_or_missing_temporary_folder(tool):
    raw = ["sum", "-", "--dtype=int8"]
    data = bytes(20 << 20)
    assert "TMPDIR" in tool.error(*raw, input=data, limits={resource.RLIMIT_FSIZE: 9})
    assert "nowhere" in tool.error(*raw, input=data, env={"TMPDIR": "nowhere"})


def test_a_kill_during_the_write(tool, rng):
    np.save("x.npy", rng.random(4 << 20))
    Path("out.json").write_text("old")
    with tool.start(*COPY, "--output=out.json") as process:
        wait_until(
            lambda: "wchar: 0\n" not in Path(f"/proc/{process.pid}/io").read_text()
        )
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert Path("out.json").read_text() == "old"
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        return  # On this file system the draft had a name.
    assert sorted(os.listdir()) == ["out.json", "x.npy"]


@pytest.mark.parametrize("output", ["x.npy", "./x.npy", "soft.npy", "hard.npy"])
def test_the_output_may_not_be_the_input(tool, x, output):
    os.symlink("x.npy", "soft.npy")
    os.link("x.npy", "hard.npy")
    assert "overwrite" in tool.error("sum", "x.npy", f"--output={output}", code=2)
    assert np.array_equal(np.load("x.npy"), x)


def test_replacing_keeps_links_and_permissions(tool, x):
    Path("private.npy").touch(0o600)
    os.symlink("private.npy", "link.npy")
    tool.bytes("max", "x.npy", "--output=link.npy")
    assert np.load("private.npy") == x.max()
    assert Path("link.npy").is_symlink()
    assert Path("private.npy").stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
@pytest.mark.parametrize("old", [b"old", b"old" * 999], ids=["shorter", "longer"])
@pytest.mark.parametrize("user", [0, 1235])
def test_replacing_keeps_the_owner(tool, x, user, old):
    with tempfile.TemporaryDirectory() as folder, open(tool.path, "rb") as program:
        os.chmod(folder, 0o777)
        output = Path(folder, "out.npy")
        output.write_bytes(old)
        os.chown(output, 1234, 4321)
        output.chmod(0o662)
        # The other user may have no way to the program by its path.
        by_descriptor = {
            "executable": f"/proc/self/fd/{program.fileno()}",
            "pass_fds": [program.fileno()],
        }
        words = ["max", "-", "--axes=()", f"--output={output}"]
        tool.bytes(*words, input=Path("x.npy").read_bytes(), user=user, **by_descriptor)
        info = output.stat()
        assert (info.st_uid, info.st_gid, info.st_mode) == (1234, 4321, 0o100662)
        assert output.read_bytes() == tool.bytes(*COPY, "--output=-")
        assert os.listdir(folder) == ["out.npy"]


def test_replacing_keeps_an_access_list(tool, x):
    # The owner and user 1234 may write, and the group and the rest nothing.
    entries = [(1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *e) for e in entries)
    Path("out.npy").touch()
    try:
        os.setxattr("out.npy", "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("this file system has no access lists")
    tool.bytes(*COPY, "--output=out.npy")
    assert os.getxattr("out.npy", "system.posix_acl_access") == acl


def unpacked(form, contents):
    """A zip holds the time at which it was written."""
    if form != "npz":
        return contents
    return np.load(io.BytesIO(contents))["max"].tolist()


@pytest.mark.parametrize("form", ["text", "json", "csv", "npy", "npz", "png"])
@pytest.mark.parametrize("mode", ["ab", "wb"])
@pytest.mark.parametrize(
    "path",
    [
        "-",
        "/dev/stdout",
        "/dev/fd/1",
        "/dev//fd/../fd/{fd}",
        "/proc/self/fd/{fd}",
        "/proc/thread-self/fd/{fd}",
        "link",
    ],
)
def test_a_descriptor_is_written_through(tool, x, path, mode, form):
    words = ["max", "x.npy", "--axes=0", f"--format={form}"]
    tool.bytes(*words, "--output=expected")
    os.symlink("/dev/stdout", "link")
    with open("log", mode, buffering=0) as log:
        log.write(b"a\n")
        output = "--output=" + path.format(fd=log.fileno())
        tool.bytes(*words, output, stdout=log, pass_fds=[log.fileno()])
        log.write(b"b\n")
    logged, expected = Path("log").read_bytes(), Path("expected").read_bytes()
    assert (logged[:2], logged[-2:]) == (b"a\n", b"b\n")
    assert unpacked(form, logged[2:-2]) == unpacked(form, expected)


def test_the_descriptor_of_another_process_is_appended_to(tool, x):
    Path("log").write_text("earlier\n")
    with open("log", "ab") as log:
        output = f"--output=/proc/{os.getpid()}/fd/{log.fileno()}"
        tool.bytes("any", "x.npy", "--format=csv", output)
    assert Path("log").read_text() == "earlier\n1\n"


def test_a_descriptor_that_is_not_for_writing(tool, x):
    Path("notes").write_text("kept")
    with open("notes") as notes:
        assert "descriptor" in tool.error(*COPY, "--output=/dev/stdin", stdin=notes)
    assert Path("notes").read_text() == "kept"
    assert "No such file" in tool.error(*COPY, "--output=/dev/fd/99")


def test_two_results_go_down_a_pipe(tool, x):
    piped = tool.bytes("min_max", "x.npy", "--output=-")
    assert np.load(io.BytesIO(piped))["max"] == x.max()


def test_outputs_that_cannot_be_made(tool, x):
    assert "No such file" in tool.error(*COPY, "--output=missing/out.npy")
    assert "directory" in tool.error(*COPY, "--output=.")


@pytest.mark.parametrize("lost", [8, 7 << 20], ids=["in the last page", "most"])
def test_an_input_that_shrinks(tool, lost):
    np.save("x.npy", np.ones(1 << 20))
    contents = Path("x.npy").read_bytes()
    # The tool maps A, and then waits for B.
    os.mkfifo("b")
    with tool.start("compare", "x.npy", "b", "--output=out.txt") as process:
        with open("b", "wb") as pipe:
            os.truncate("x.npy", len(contents) - lost)
            pipe.write(contents)
        _, error = process.communicate()
    assert process.returncode == 2
    (line,) = error.decode().splitlines()
    assert "x.npy: the file shrank" in line
    assert not Path("out.txt").exists()


def test_a_closed_pipe_ends_it_quietly(tool):
    np.save("x.npy", np.ones(1 << 20))
    with tool.start(*COPY, "--format=csv", restore_signals=False) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE


def test_progress_shows_on_a_terminal_after_a_second(tool):
    chunk = bytes(2 << 20)
    raw = ["sum", "-", "--dtype=int8"]
    screen, terminal = pty.openpty()
    with (
        tool.start(*raw, stdin=subprocess.PIPE, stderr=terminal) as shown,
        tool.start(*raw, stdin=subprocess.PIPE) as silent,
    ):
        shown.stdin.write(chunk)
        silent.stdin.write(chunk)
        time.sleep(1.05)
        assert shown.communicate(chunk)[0].endswith(b"\n0\n")
        assert silent.communicate(chunk)[1] == b""
    drawn = os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    assert drawn.startswith(b"\rreading")
    assert drawn.endswith(b"\r\x1b[K")
