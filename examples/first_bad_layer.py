"""Where does a quantised model part from its original?

Dumps every layer of a model in float32 and in int8 under ONNX Runtime, a file for
each, and has reduce_tool compare the two folders. Needs the `examples` extra of the
package. Downloads two models, of 90 and 23 MB.

    python examples/first_bad_layer.py FOLDER [REDUCE_TOOL]
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
SENTENCES = [
    "A cat sleeps on the sofa.",
    "The kitten is taking a long nap on the couch in the living room.",
    "Interest rates rose.",
]

Inputs = dict[str, NDArray[np.int64]]


def tokenize() -> Inputs:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    batch = tokenizer.encode_batch(SENTENCES)  # Padded to one length.
    ids = np.array([encoding.ids for encoding in batch])
    mask = np.array([encoding.attention_mask for encoding in batch])
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}


def dump_layers(model_file: str, inputs: Inputs, folder: Path) -> list[str]:
    """Saves the output of every node, and returns their names in the graph's order."""
    model = onnx.load(hf_hub_download(MODEL, model_file))
    nodes = [node for node in model.graph.node if node.op_type != "Constant"]
    outputs = [output for node in nodes for output in node.output]
    model.graph.ClearField("output")
    model.graph.output.extend(onnx.ValueInfoProto(name=output) for output in outputs)
    session = onnxruntime.InferenceSession(model.SerializeToString())

    names = [output.strip("/").replace("/", ".") for output in outputs]
    folder.mkdir(parents=True, exist_ok=True)
    for name, values in zip(names, session.run(outputs, inputs), strict=True):
        np.save(folder / f"{name}.npy", values)
    return names


def dump_both(folder: Path) -> None:
    inputs = tokenize()
    names = dump_layers("onnx/model.onnx", inputs, folder / "float32")
    dump_layers("onnx/model_quantized.onnx", inputs, folder / "int8")
    np.save(folder / "mask.npy", inputs["attention_mask"])
    # Files that are written in a burst can share a modification time.
    (folder / "order.txt").write_text("\n".join(names))


def main(folder: Path, tool: str = "reduce_tool") -> None:
    dump_both(folder)
    command = [tool, "compare", f"{folder}/int8", f"{folder}/float32"]
    command += ["--min_cosine=0.99", f"--order={folder}/order.txt"]
    command += [f"--where={folder}/mask.npy", "--skip_unpaired"]
    for output in ["-", f"{folder}/report.html"]:
        # A status of 1 says that layers differ, which they do.
        if subprocess.call([*command, f"--output={output}"]) not in (0, 1):
            sys.exit("reduce_tool failed")
    print(f"See {folder}/report.html")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *sys.argv[2:])
