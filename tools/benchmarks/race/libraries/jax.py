"""JAX, compiled ahead with the view inside, on arrays that are already its own."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from ..case import Array, Case
from . import Way
from .formulas import Formula, Formulas


class JaxFormulas(Formulas):
    xp: Any = jnp

    def reducer(self, op: str, keepdims: bool = False) -> Formula:
        call = getattr(jnp, op)
        if op.startswith("arg"):
            return self.along_one_axis(lambda axis: partial(call, axis=axis))
        return partial(call, axis=self.case.axes, keepdims=keepdims)

    def cast(self, x: Any, dtype: str) -> Any:
        return x.astype(dtype)

    def constant(self, value: float, dtype: str) -> Any:
        return jnp.dtype(dtype).type(value)

    def fused(self) -> dict[str, list[Formula]]:
        # XLA fuses the rest itself. It cannot compile select_above, whose
        # result has no fixed length.
        k, axis = self.case.k, self.case.axes[0]
        return {"topk": [lambda x: tuple(jax.lax.top_k(x, k, axis=axis))]}


def configure(threads: int, avx2_only: bool) -> None:
    """XLA takes its thread count from the cores that the process may use."""
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)


def ways(case: Case, stored: Array, mask: Array | None) -> Iterator[Way]:
    formulas = JaxFormulas(case)
    inputs = jax.device_put((stored, mask))

    def way(number: int) -> Way:
        jitted = jax.jit(
            lambda x, where: formulas.for_case(where)[number](case.view_of(x))
        )

        def run() -> Any:
            result = jitted(*inputs)
            (result[0] if type(result) is tuple else result).block_until_ready()
            return result

        return Way(run)

    return map(way, range(len(formulas.for_case(mask))))
