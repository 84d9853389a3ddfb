"""ONNX's own node tests, from the installed onnx package."""

import importlib
import pkgutil
import re

import axisfold
import numpy as np
import pytest
from onnx.backend.test.case import node as node_tests
from onnx.helper import get_attribute_value

REDUCTIONS = {
    "ReduceL1": axisfold.l1_norm,
    "ReduceL2": axisfold.l2_norm,
    "ReduceLogSum": lambda *args, **kwargs: np.log(axisfold.sum(*args, **kwargs)),
    "ReduceLogSumExp": axisfold.logsumexp,
    "ReduceMax": axisfold.max,
    "ReduceMean": axisfold.mean,
    "ReduceMin": axisfold.min,
    "ReduceProd": axisfold.prod,
    "ReduceSum": axisfold.sum,
    "ReduceSumSquare": axisfold.sum_square,
}


def reduction(function):
    def run(x, axes=(), keepdims=1, noop_with_empty_axes=0):
        axis = tuple(axes) if len(axes) or noop_with_empty_axes else None
        return function(x, axis, keepdims=keepdims, out_dtype=x.dtype)

    return run


def arg(function):
    def run(x, axis=0, keepdims=1, select_last_index=0):
        if select_last_index:
            return x.shape[axis] - 1 - run(np.flip(x, axis), axis, keepdims)
        return function(x, axis, keepdims=keepdims)

    return run


def global_pool(function, x):
    return function(x, tuple(range(2, x.ndim)), keepdims=True)


def global_lp_pool(x, p=2):
    if p in (1, 2):
        return global_pool(axisfold.l1_norm if p == 1 else axisfold.l2_norm, x)
    return global_pool(axisfold.l1_norm, x**p) ** (1 / p)


ADAPTERS = {name: reduction(function) for name, function in REDUCTIONS.items()} | {
    "ArgMax": arg(axisfold.argmax),
    "ArgMin": arg(axisfold.argmin),
    "Softmax": axisfold.softmax,
    "LogSoftmax": axisfold.log_softmax,
    "LpNormalization": axisfold.normalize,
    "TopK": lambda x, k, axis=-1, largest=1, sorted=1: axisfold.topk(
        x, k[0], axis, largest
    ),
    "GlobalAveragePool": lambda x: global_pool(axisfold.mean, x),
    "GlobalMaxPool": lambda x: global_pool(axisfold.max, x),
    "GlobalLpPool": global_lp_pool,
}


def load_cases():
    """Importing a module records its cases. Importing all of them is slow."""
    for module in pkgutil.iter_modules(node_tests.__path__):
        if re.match(r"reduce|arg|(log)?softmax$|topk|lpnorm|global", module.name):
            importlib.import_module(f"{node_tests.__name__}.{module.name}")
    return [case for case in node_tests._NodeTestCases if "_expanded" not in case.name]


with np.errstate(all="ignore"):
    CASES = load_cases()


def test_every_adapter_has_cases():
    tested = {case.model.graph.node[0].op_type for case in CASES}
    assert tested >= set(ADAPTERS) - {"GlobalLpPool"}  # Only newer releases have it.


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
@np.errstate(divide="ignore")
def test_node(case):
    (node,) = case.model.graph.node
    attributes = {item.name: get_attribute_value(item) for item in node.attribute}
    for inputs, outputs in case.data_sets:
        if re.match("test_reduce_(max|min)_empty_set", case.name) and outputs[0].size:
            # ONNX gives an infinity here. We, like NumPy, refuse.
            with pytest.raises(ValueError, match="empty"):
                ADAPTERS[node.op_type](*inputs, **attributes)
            continue
        results = ADAPTERS[node.op_type](*inputs, **attributes)
        results = results if isinstance(results, tuple) else (results,)
        for result, expected in zip(results, outputs, strict=True):
            np.testing.assert_allclose(
                result, expected, case.rtol, case.atol, strict=True
            )
