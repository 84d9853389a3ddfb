"""Writes _core.pyi beside a built extension module, from its own signatures.

Usage: write_stubs.py FOLDER
"""

import importlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path

PARAMETER_TYPES = {
    "x": "_Array",
    "k": "SupportsIndex",
    "threshold": "SupportsFloat",
    "axis": "_Axis",
    "largest": "bool",
    "keepdims": "bool",
    "ddof": "SupportsFloat",
    "p": "SupportsIndex",
    "eps": "SupportsFloat",
    "out_dtype": "DTypeLike | None",
    "index_dtype": "DTypeLike | None",
    "where": "_Array | None",
    "skip_nan": "bool",
    "quantization": "_Quantization",
    "out_quantization": "_Quantization",
    "backend": "_Backend",
}


def stub(function: Callable[..., object], num_results: int) -> str:
    def each_result(annotation: str) -> str:
        return annotation if num_results == 1 else f"tuple[{annotation}, {annotation}]"

    types = PARAMETER_TYPES | {"out": each_result("NDArray[Any]") + " | None"}
    lines = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in lines:
            lines.append("*")
        required = parameter.default is parameter.empty
        default = "" if required else f" = {parameter.default!r}"
        lines.append(f"{name}: {types[name]}{default}")
    parameters = "".join(f"    {line},\n" for line in lines)
    return (
        f"\ndef {function.__name__}(\n{parameters}) -> {each_result('_Result')}:\n"
        f'    """{function.__doc__}"""\n'
    )


def main(folder: Path) -> None:
    sys.path.insert(0, str(folder))
    core = importlib.import_module("_core")
    text = Path(__file__).with_name("core.pyi.in").read_text()
    for name, results in core.OPS.items():
        text += stub(getattr(core, name), len(results))
    (folder / "_core.pyi").write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
