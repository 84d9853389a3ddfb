"""Calls from several threads, after a fork, and at exit."""

import contextlib
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import axisfold
import numpy as np
import pytest

# Large enough to release the GIL and to wake the pool.
X = np.random.default_rng(0).standard_normal((3000, 1000), np.float32)


@pytest.fixture(autouse=True)
def pool_of_three():
    axisfold.set_num_threads(3)
    yield
    axisfold.set_num_threads(0)


def column_sums():
    return axisfold.sum(X, 0).tobytes()


def test_the_thread_count_changes_no_bit():
    expected = column_sums()
    for count in (1, 2, 8):
        axisfold.set_num_threads(count)
        assert axisfold.get_num_threads() == count
        assert column_sums() == expected


def test_calls_from_several_threads_while_the_pool_is_replaced():
    def call(i):
        if i % 5 == 0:
            axisfold.set_num_threads(1 + i % 4)
        return column_sums()

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(call, range(40))) == {column_sums()}


def test_other_threads_run_during_a_large_call():
    gate, ran = threading.Lock(), threading.Event()
    gate.acquire()
    other = threading.Thread(target=lambda: gate.acquire() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # The GIL now changes hands only when released.
    try:
        other.start()
        gate.release()
        for _ in range(1000):
            if not ran.is_set():
                column_sums()
        assert ran.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_reduce_fork_reduce():
    expected = column_sums()
    with multiprocessing.get_context("fork").Pool(1) as child:
        assert child.apply_async(column_sums).get(timeout=60) == expected


@contextlib.contextmanager
def meanwhile(action):
    """Repeats the action on another thread."""
    stop = threading.Event()

    def repeat():
        while not stop.is_set():
            action()

    with ThreadPoolExecutor(1) as thread:
        repeating = thread.submit(repeat)
        try:
            yield
        finally:
            stop.set()
        repeating.result()


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["update", "merge"])
def test_a_forked_child_gets_a_whole_accumulator(method):
    ones = np.ones((2, 300_000), np.int8)
    total, other = (axisfold.Accumulator("sum", 0).update(ones) for _ in range(2))

    def use_every_method():
        copy = pickle.loads(pickle.dumps(total))
        sums = total.update(ones).merge(other).finish()
        assert sums.min() == sums.max() == copy.finish()[0] + 4

    argument = ones if method == "update" else other
    with meanwhile(lambda: getattr(total, method)(argument)):
        for _ in range(10):
            child = multiprocessing.get_context("fork").Process(target=use_every_method)
            child.start()
            child.join(60)
            child.kill()
            assert child.exitcode == 0


@pytest.mark.parametrize("threads", [1, 3])
def test_select_above_is_consistent_while_its_input_changes(threads):
    axisfold.set_num_threads(threads)
    x = np.zeros(3_000_000, np.float32)
    with meanwhile(lambda: np.subtract(7, x, out=x)):
        for _ in range(30):
            values, indices = axisfold.select_above(x, 1)
            assert len(values) == len(indices)
            assert (np.diff(indices, prepend=-1, append=len(x)) > 0).all()


def test_the_default_honours_omp_num_threads():
    program = "import axisfold; print(axisfold.get_num_threads())"
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-c", program]
    assert subprocess.check_output(command, env=environment) == b"1\n"


def test_exit_while_daemon_threads_reduce():
    program = """if True:
        import threading, time, axisfold, numpy
        x = numpy.ones(100_000)
        def repeat(call):
            while True:
                call(x)
        for call in (axisfold.sum, axisfold.Accumulator("sum").update):
            threading.Thread(target=repeat, args=[call], daemon=True).start()
        time.sleep(0.05)
    """
    ended = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, timeout=60
    )
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_threads_may_share_accumulators():
    first, second = axisfold.Accumulator("sum"), axisfold.Accumulator("max")
    other = axisfold.Accumulator("max").update([1])
    ones = np.ones(50_000, np.int64)

    def call(i):
        first.update(ones)
        # In both directions at once, which must not deadlock.
        return second.merge(other) if i % 2 else other.merge(second)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(call, range(200)))
    assert (first.finish(), second.finish()) == (200 * 50_000, 1)
