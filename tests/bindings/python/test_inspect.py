"""summarize and compare reach the library. Its own tests check the figures."""

import axisfold
import numpy as np
import pytest
from pytest import approx


def test_summarize():
    x = np.array([[0, np.nan], [3, -np.inf], [6, 3]], np.float32)
    assert axisfold.summarize(x.T) == {
        "dtype": "float32",
        "shape": (2, 3),
        "min": 0,
        "max": 6,
        "mean": 3,
        "std": approx(4.5**0.5),
        "nan": 1,
        "inf": 1,
        "zeros": 1,
        "first_nan": (1, 0),
        "first_inf": (1, 1),
    }
    exact = axisfold.summarize(np.array([2**64 - 1], np.uint64))
    assert (exact["max"], exact["first_nan"]) == (2**64 - 1, None)


def test_compare():
    assert axisfold.compare([[[3.0, 5.0]]], np.float32([[3], [4]])) == {
        "result": "differs",
        "cosine": approx(29 / 5 / 34**0.5),
        "sqnr_db": approx(10 * np.log10(25)),
        "mismatches": 1,
        "nonfinite": 0,
        "first_mismatch": (1, 0),
        "max_abs": 1,
        "max_abs_at": (1, 0),
        "max_rel": 0.25,
        "max_rel_at": (1, 0),
        "rmse": approx(0.5**0.5),
        "mean_abs": 0.5,
        "p99_abs": 0.99,
        "compared": 2,
        "huge": 0,
        "top1": None,
        "kl": None,
    }


@pytest.mark.parametrize(
    ("options", "result"),
    [
        ({}, "differs"),
        ({"atol": 1}, "match"),
        ({"rtol": np.float32(0.01)}, "match"),
        ({"min_cosine": 0.99}, "match"),
        ({"min_sqnr": 200}, "differs"),
        ({"where": [True, False]}, "match"),
    ],
)
def test_what_matches(options, result):
    assert axisfold.compare([7, 10**6], [7, 10**6 + 1], **options)["result"] == result


def test_quantised_logits():
    q, reference = np.uint8([[10, 12], [14, 10]]), np.array([[0, 1], [0, 2.0]])
    found = axisfold.compare(q, reference, quantization=(0.5, 10), axis=-1)
    assert (found["mismatches"], found["top1"]) == (2, 0.5)
    assert found["kl"] == approx(np.tanh(1))


def test_errors():
    x = np.zeros((2, 3))
    with pytest.raises(ValueError, match=r"x\.transpose\(1, 0\)"):
        axisfold.compare(x, x.T)
    for options, error in [
        ({"reference": np.zeros(6)}, ValueError),
        ({"reference": None}, TypeError),
        ({"min_cosine": 2}, ValueError),
        ({"atol": -1}, ValueError),
        ({"where": [True, False]}, ValueError),
        ({"axis": 2}, np.exceptions.AxisError),
        ({"quantization": (1, 0)}, TypeError),
    ]:
        with pytest.raises(error):
            axisfold.compare(x, **{"reference": x, **options})
