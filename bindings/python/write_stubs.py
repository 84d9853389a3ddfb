"""Writes _core.pyi beside a built extension module, from its own signatures.

Usage: write_stubs.py FOLDER
"""

import importlib
import inspect
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

PARAMETER_TYPES = {
    "x": "_Array",
    "axis": "_Axis",
    "keepdims": "bool",
    "out_dtype": "DTypeLike | None",
    "index_dtype": "DTypeLike | None",
    "where": "_Array | None",
    "skip_nan": "bool",
    "quantization": "_Quantization",
    "out_quantization": "_Quantization",
    "backend": "_Backend",
}
SCALAR_TYPES = {bool: "bool", int: "SupportsIndex", float: "SupportsFloat"}
SCALARS_MARK = "        # The ops' scalar parameters go here.\n"


def declaration(parameter: inspect.Parameter, types: dict[str, str]) -> str:
    required = parameter.default is parameter.empty
    default = "" if required else f" = {parameter.default!r}"
    return f"{parameter.name}: {types[parameter.name]}{default}"


def stub(
    function: Callable[..., object], num_results: int, scalars: dict[str, str]
) -> str:
    def each_result(annotation: str) -> str:
        return annotation if num_results == 1 else f"tuple[{annotation}, {annotation}]"

    types = PARAMETER_TYPES | scalars | {"out": each_result("NDArray[Any]") + " | None"}
    lines = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in lines:
            lines.append("*")
        lines.append(declaration(parameter, types))
    parameters = "".join(f"    {line},\n" for line in lines)
    docstring = textwrap.indent(f'"""{function.__doc__}"""', "    ")
    return (
        f"\ndef {function.__name__}(\n{parameters}) -> {each_result('_Result')}:\n"
        f"{docstring}\n"
    )


def accumulator_scalars(core: ModuleType, scalars: dict[str, str]) -> str:
    """Declares the scalar parameters of the ops that accumulate."""
    lines = {}
    for op in core.OPS:
        try:
            core.Accumulator(op)
        except ValueError:
            continue
        for name, parameter in inspect.signature(getattr(core, op)).parameters.items():
            if name in scalars:
                lines[name] = f"        {declaration(parameter, scalars)},\n"
    return "".join(lines.values())


def main(folder: Path) -> None:
    sys.path.insert(0, str(folder))
    core = importlib.import_module("_core")
    scalars = {
        name: SCALAR_TYPES[type(default)]
        for name, default in core._SCALAR_DEFAULTS.items()
    }
    text = Path(__file__).with_name("core.pyi.in").read_text()
    text = text.replace(SCALARS_MARK, accumulator_scalars(core, scalars))
    for name, results in core.OPS.items():
        text += stub(getattr(core, name), len(results), scalars)
    (folder / "_core.pyi").write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
