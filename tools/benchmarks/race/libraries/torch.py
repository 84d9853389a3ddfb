"""PyTorch, eager and in inference mode, on tensors that it allocated itself."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch

from ..case import Array, Case
from . import Way
from .formulas import Formula, Formulas


class TorchFormulas(Formulas):
    xp: Any = torch

    def _by_axis(self, call: Any) -> Formula:
        return self.along_one_axis(lambda axis: lambda x: call(x, axis))

    def reducer(self, op: str, keepdims: bool = False) -> Formula:
        call = getattr(torch, {"max": "amax", "min": "amin"}.get(op, op))
        if op in ("prod", "argmax", "argmin"):
            return self._by_axis(call)
        axes = self.case.axes
        return lambda x: call(x, axes, keepdims)

    def cast(self, x: Any, dtype: str) -> Any:
        return x.to(getattr(torch, dtype))

    def constant(self, value: float, dtype: str) -> Any:
        return torch.tensor(value, dtype=getattr(torch, dtype))

    def transpose(self, x: Any, order: tuple[int, ...]) -> Any:
        return x.permute(order)

    def fused(self) -> dict[str, list[Formula]]:
        case, axes, k = self.case, self.case.axes, self.case.k
        narrow, count = getattr(torch, self.sum_dtype), case.count
        norm, threshold = torch.linalg.vector_norm, case.threshold
        highest, lowest = self._by_axis(torch.max), self._by_axis(torch.min)
        is_full = len(axes) == len(case.shape)

        def select(x: Any) -> Any:
            flat = x.reshape(-1)
            indices = (flat > threshold).nonzero().squeeze(1)
            return flat[indices], indices

        return {
            "sum": [lambda x: x.sum(axes, dtype=narrow)],
            "mean": [lambda x: x.sum(axes, dtype=narrow) / count],
            "argmax": [lambda x: highest(x)[1]],
            "argmin": [lambda x: lowest(x)[1]],
            "max_with_index": [highest],
            "min_with_index": [lowest],
            "min_max": [
                torch.aminmax
                if is_full
                else self._by_axis(lambda x, axis: torch.aminmax(x, dim=axis))
            ],
            "sum_square": [lambda x: norm(x, 2, axes).square()],
            "l1_norm": [lambda x: norm(x, 1, axes)],
            "l2_norm": [lambda x: norm(x, 2, axes)],
            "normalize": [lambda x: x / norm(x, 2, axes, True).clamp_min(1e-12)],
            "var": [lambda x: x.var(axes, correction=0)],
            "std": [lambda x: x.std(axes, correction=0)],
            "mean_std": [lambda x: torch.std_mean(x, axes, correction=0)[::-1]],
            "logsumexp": [lambda x: x.logsumexp(axes)],
            "softmax": [self._by_axis(torch.softmax)],
            "log_softmax": [self._by_axis(torch.log_softmax)],
            "topk": [lambda x: x.topk(k, axes[0])],
            "select_above": [select],
        }

    def fused_leaving_out(self, mask: Any) -> list[Formula]:
        if mask is not None or self.case.op not in ("sum", "mean"):
            return []
        call, axes = getattr(torch, "nan" + self.case.op), self.case.axes
        return [lambda x: call(x, axes)]


def _read(result: Any) -> list[Any]:
    parts = result if isinstance(result, tuple) else (result,)
    return [(x.float() if x.dtype == torch.bfloat16 else x).numpy() for x in parts]


def configure(threads: int, avx2_only: bool) -> None:
    torch.set_num_threads(threads)
    torch.inference_mode().__enter__()


def ways(case: Case, stored: Array, mask: Array | None) -> Iterator[Way]:
    bits = torch.from_numpy(stored.view(f"i{stored.itemsize}"))
    x = bits.view(getattr(torch, case.dtype)).clone()[case.slices]
    x = x.permute(case.order) if case.order else x
    where = None if mask is None else torch.from_numpy(mask)
    for formula in TorchFormulas(case).for_case(where):
        yield Way(partial(formula, x), _read)
