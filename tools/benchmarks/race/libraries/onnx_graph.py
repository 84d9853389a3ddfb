"""Records array expressions as an ONNX model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import helper, numpy_helper


def element_type(dtype: str) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


class Graph:
    """Also serves as the `xp` of Formulas."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._inputs: list[Any] = []
        self._constants: list[Any] = []

    def input(self, name: str, dtype: str, shape: tuple[int, ...]) -> "Value":
        info = helper.make_tensor_value_info(name, element_type(dtype), shape)
        self._inputs.append(info)
        return Value(self, name, dtype)

    def constant(self, value: Any, dtype: str = "int64") -> "Value":
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.array(value, dtype), name))
        return Value(self, name, dtype)

    def add(
        self, op: str, *inputs: "Value", dtype: str = "", **options: Any
    ) -> "Value":
        """Returns the node's first result. TopK's second is its name + "+"."""
        name = f"value{len(self._nodes)}"
        outputs = [name, name + "+"] if op == "TopK" else [name]
        names = [value.name for value in inputs]
        self._nodes.append(helper.make_node(op, names, outputs, **options))
        return Value(self, name, dtype or inputs[0].dtype)

    def model(self, results: list["Value"]) -> bytes:
        """The model of what `results` need, out of all that was recorded."""
        needed, nodes = {result.name for result in results}, []
        for node in reversed(self._nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                nodes.append(node)
        outputs = [helper.make_empty_tensor_value_info(r.name) for r in results]
        constants = [c for c in self._constants if c.name in needed]
        graph = helper.make_graph(nodes[::-1], "race", self._inputs, outputs, constants)
        opsets = [helper.make_opsetid("", 21)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        return bytes(model.SerializeToString())

    def abs(self, x: "Value") -> "Value":
        return self.add("Abs", x)

    def exp(self, x: "Value") -> "Value":
        return self.add("Exp", x)

    def log(self, x: "Value") -> "Value":
        return self.add("Log", x)

    def sqrt(self, x: "Value") -> "Value":
        return self.add("Sqrt", x)

    def isnan(self, x: "Value") -> "Value":
        return self.add("IsNaN", x, dtype="bool")

    def maximum(self, x: "Value", y: "Value") -> "Value":
        return self.add("Max", x, y)

    def where(self, condition: "Value", x: "Value", y: "Value") -> "Value":
        return self.add("Where", condition, x, y, dtype=x.dtype)

    def broadcast_to(self, x: "Value", shape: tuple[int, ...]) -> "Value":
        return self.add("Expand", x, self.constant(shape))


@dataclass
class Value:
    graph: Graph
    name: str
    dtype: str

    def astype(self, dtype: str) -> "Value":
        if dtype == self.dtype:
            return self
        return self.graph.add("Cast", self, dtype=dtype, to=element_type(dtype))

    def reshape(self, shape: tuple[int, ...]) -> "Value":
        return self.graph.add("Reshape", self, self.graph.constant(shape))

    def transpose(self, order: tuple[int, ...]) -> "Value":
        return self.graph.add("Transpose", self, perm=order)

    def __getitem__(self, slices: tuple[slice, ...]) -> "Value":
        starts = [part.start or 0 for part in slices]
        stops = [2**62 if part.stop is None else part.stop for part in slices]
        steps = [part.step or 1 for part in slices]
        bounds = (starts, stops, range(len(slices)), steps)
        return self.graph.add("Slice", self, *map(self.graph.constant, bounds))

    def __add__(self, other: "Value") -> "Value":
        return self.graph.add("Add", self, other)

    def __sub__(self, other: "Value") -> "Value":
        return self.graph.add("Sub", self, other)

    def __mul__(self, other: "Value") -> "Value":
        return self.graph.add("Mul", self, other)

    def __truediv__(self, other: "Value") -> "Value":
        return self.graph.add("Div", self, other)

    def __and__(self, other: "Value") -> "Value":
        return self.graph.add("And", self, other)

    def __neg__(self) -> "Value":
        return self.graph.add("Neg", self)

    def __invert__(self) -> "Value":
        return self.graph.add("Not", self)
