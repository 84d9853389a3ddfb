"""ONNX Runtime: a session for fixed shapes, with its inputs and outputs bound."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import onnxruntime

from ..case import Array, Case
from . import Way
from .formulas import Formula, Formulas
from .onnx_graph import Graph, Value, element_type

OPTIONS = onnxruntime.SessionOptions()


class OnnxFormulas(Formulas):
    def __init__(self, case: Case, graph: Graph) -> None:
        super().__init__(case)
        self.xp = self.graph = graph

    def _reduce(self, kind: str, x: Value, keepdims: bool = False) -> Value:
        axes = self.graph.constant(self.case.axes)
        return self.graph.add("Reduce" + kind, x, axes, keepdims=keepdims)

    def _by_axis(self, op: str, **options: Any) -> Formula:
        add = partial(self.graph.add, op, **options)
        return self.along_one_axis(lambda axis: partial(add, axis=axis))

    def reducer(self, op: str, keepdims: bool = False) -> Formula:
        if op.startswith("arg"):
            return self._by_axis("Arg" + op[3:].title(), keepdims=0, dtype="int64")
        if op in ("all", "any"):
            kind = "Min" if op == "all" else "Max"
            return lambda x: self._reduce(kind, x.astype("bool").astype("uint8"))
        return partial(self._reduce, op.title(), keepdims=keepdims)

    def cast(self, x: Any, dtype: str) -> Any:
        return x.astype(dtype)

    def constant(self, value: float, dtype: str) -> Any:
        return self.graph.constant(value, dtype)

    def fused(self) -> dict[str, list[Formula]]:
        graph, case, real = self.graph, self.case, self.real_dtype

        def top(k: int, largest: bool, axis: int) -> Formula:
            def both(x: Value) -> Any:
                values = graph.add(
                    "TopK", x, graph.constant([k]), axis=axis, largest=largest
                )
                return values, Value(graph, values.name + "+", "int64")

            return both

        def select(x: Value) -> Any:
            flat, threshold = x.reshape((-1,)), graph.constant(case.threshold, x.dtype)
            indices = graph.add(
                "NonZero", graph.add("Greater", flat, threshold), dtype="int64"
            )
            return graph.add("Gather", flat, indices), indices

        return {
            "all": [lambda x: self._reduce("Min", x.astype("bool"))],
            "any": [lambda x: self._reduce("Max", x.astype("bool"))],
            "max_with_index": [self.along_one_axis(partial(top, 1, True))],
            "min_with_index": [self.along_one_axis(partial(top, 1, False))],
            "sum_square": [
                lambda x: self._reduce("SumSquare", x.astype(self.total_dtype))
            ],
            "l1_norm": [lambda x: self._reduce("L1", x.astype(real))],
            "l2_norm": [lambda x: self._reduce("L2", x.astype(real))],
            "logsumexp": [lambda x: self._reduce("LogSumExp", x.astype(real))],
            "normalize": [self._by_axis("LpNormalization")],
            "softmax": [self._by_axis("Softmax")],
            "log_softmax": [self._by_axis("LogSoftmax")],
            "topk": [top(case.k, True, case.axes[0])],
            "select_above": [select],
        }


def configure(threads: int, avx2_only: bool) -> None:
    """There is no switch for the instruction set."""
    OPTIONS.intra_op_num_threads = threads
    OPTIONS.inter_op_num_threads = 1
    OPTIONS.log_severity_level = 4
    onnxruntime.set_default_logger_severity(4)


def _bind(graph: Graph, result: Any, inputs: dict[str, Array]) -> Way:
    results = list(result) if isinstance(result, tuple) else [result]
    results = [r.astype("float32") if r.dtype == "bfloat16" else r for r in results]
    session = onnxruntime.InferenceSession(graph.model(results), OPTIONS)
    binding = session.io_binding()
    for name, array in inputs.items():
        dtype = element_type(array.dtype.name)
        binding.bind_input(name, "cpu", 0, dtype, array.shape, array.ctypes.data)
    for value in results:
        binding.bind_output(value.name)
    return Way(
        partial(session.run_with_iobinding, binding),
        lambda _: list(binding.copy_outputs_to_cpu()),
    )


def ways(case: Case, stored: Array, mask: Array | None) -> Iterator[Way]:
    graph = Graph()
    inputs = {"x": stored} | ({} if mask is None else {"mask": mask})
    x, *where = (graph.input(n, a.dtype.name, a.shape) for n, a in inputs.items())
    # Many kernels exist only for types of 32 bits and more.
    dtypes = [case.dtype]
    if np.dtype(case.dtype).itemsize < 4:
        dtypes.append("float32" if case.is_float else "int32")
    elif case.dtype.startswith("u"):
        dtypes.append("int64")
    for dtype in dtypes:
        formulas = OnnxFormulas(replace(case, dtype=dtype), graph)
        for formula in formulas.for_case(where[0] if where else None):
            with suppress(Exception):  # Its errors have no narrower base.
                yield _bind(graph, formula(case.view_of(x).astype(dtype)), inputs)
