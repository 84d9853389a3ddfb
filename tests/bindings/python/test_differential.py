"""The quick share of the differential tests."""

import axisfold
import differential
import numpy as np
import oracle
import pytest


@pytest.mark.parametrize("first", range(0, 6000, 1000))
def test_random_calls(first):
    for seed in range(first, first + 1000):
        differential.check_seed(seed)


@pytest.mark.parametrize("op", axisfold.OPS)
def test_special_values_at_every_position(op):
    extent = 67  # More than the widest vector of bytes.
    options = {"topk": {"k": 3}, "select_above": {"threshold": 1}}.get(op, {})
    layouts = [{"axis": 0}, {"axis": 1}] if op != "select_above" else [{}]
    for dtype in differential.FLOATS if op in oracle.MAPS else differential.DTYPES:
        for special in differential.specials(dtype):
            x = np.ones((extent, extent), dtype)  # All the rest tie.
            np.fill_diagonal(x, special)
            for layout in layouts:
                differential.check(op, x, **options, **layout)


NAN, INF = np.nan, np.inf
# Worked out by hand. They check the oracle, and so the library.
KNOWN_ANSWERS = [
    ("softmax", np.float32([1, 2]), {"where": [0, 0]}, [0, 0]),
    ("softmax", [NAN, 1], {"where": [1, 0]}, [NAN, 0]),
    ("softmax", [NAN, NAN], {"skip_nan": True}, [0, 0]),
    ("softmax", np.float32([0, -200]), {"out_dtype": "f8"}, [1, np.exp(-200)]),
    ("log_softmax", [INF, 1], {"where": [1, 0]}, [NAN, -INF]),
    ("log_softmax", np.float32([3e38, -3e38]), {"out_dtype": "f8"}, [0, -6e38]),
    ("normalize", [NAN, 1, 2], {"where": [1, 0, 1]}, [NAN, 0, NAN]),
    ("normalize", [1e200, -1e200], {}, [0.5**0.5, -(0.5**0.5)]),
    ("normalize", [3e-170, 4e-170], {"eps": 0}, [0.6, 0.8]),
    ("normalize", [0.0, 0.0], {"eps": 0}, [0, 0]),
    ("l2_norm", [1e200, -1e200], {}, 2**0.5 * 1e200),
    ("std", [1e200, -1e200], {}, 1e200),
    ("std", np.arange(100) + 17 * 10**17, {}, (9999 / 12) ** 0.5),
    ("mean", [1e308, 1e308], {}, 1e308),
    ("sum_square", np.float32([3e-30, 4e-30]), {"out_dtype": "f8"}, 25e-60),
    ("prod", np.arange(303.0), {}, 0),
    ("prod", np.tile(np.float32([2, 0.5]), 4000), {}, 1),
    ("prod", np.repeat([2.0**1000, 2.0**-1000], 4000), {}, 1),
]


@pytest.mark.parametrize(("op", "x", "options", "answer"), KNOWN_ANSWERS)
def test_the_oracle_allows_only_the_known_answer(op, x, options, answer):
    ((_, *ends),) = oracle.expect(op, np.asarray(x), axis=-1, **options)
    slack = 1e-5 if op == "log_softmax" else 1e-300  # Its bound is absolute near 0.
    for end in ends:
        np.testing.assert_allclose(np.float64(end), answer, rtol=1e-3, atol=slack)


@pytest.mark.parametrize(("op", "x", "options"), [row[:3] for row in KNOWN_ANSWERS])
def test_known_answers(op, x, options):
    differential.check(op, np.asarray(x), axis=-1, **options)


def test_a_wrong_result_is_noticed(monkeypatch):
    monkeypatch.setattr(axisfold, "sum", np.sum)
    with pytest.raises(AssertionError, match="is not from"):
        differential.check("sum", np.ones((5000, 2), np.float16), axis=0)
