"""Sentence embeddings: a model's token vectors, pooled under its mask and normalised.

Needs the `examples` extra of the package. Downloads a model of 90 MB.
"""

import axisfold
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
SENTENCES = [
    "A cat sleeps on the sofa.",
    "The kitten is taking a long nap on the couch in the living room.",
    "Interest rates rose.",
]


def main() -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    batch = tokenizer.encode_batch(SENTENCES)  # Padded to one length.
    ids = np.array([encoding.ids for encoding in batch])
    mask = np.array([encoding.attention_mask for encoding in batch])
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
    tokens = model.run(None, inputs)[0]  # [sentences, tokens, 384]

    pooled = axisfold.mean(tokens, axis=1, where=mask[:, :, None])
    embeddings = axisfold.normalize(pooled)

    expected = (tokens * mask[:, :, None]).sum(1) / mask.sum(1, keepdims=True)
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(embeddings, expected, atol=1e-6)
    for sentence, similarity in zip(SENTENCES, embeddings @ embeddings[0], strict=True):
        print(f"{similarity:5.2f}  {sentence}")


if __name__ == "__main__":
    main()
