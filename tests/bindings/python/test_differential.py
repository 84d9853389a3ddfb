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
        for special in differential.specials(op, dtype):
            x = np.ones((extent, extent), dtype)  # All the rest tie.
            np.fill_diagonal(x, special)
            for layout in layouts:
                differential.check(op, x, **options, **layout)


def test_a_wrong_result_is_noticed(monkeypatch):
    monkeypatch.setattr(axisfold, "sum", np.sum)
    with pytest.raises(AssertionError, match="is not from"):
        differential.check("sum", np.ones((5000, 2), np.float16), axis=0)
