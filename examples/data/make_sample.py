"""Writes scores.npy: made-up scores of 4 classes on a grid of 48 x 64 pixels.

Class 0 is a flat background, and each of the others peaks in one round patch.
"""

from pathlib import Path

import numpy as np

PATCHES = [(14, 16, 8), (32, 32, 10), (16, 50, 7)]  # Row, column and radius.

rows, columns = np.mgrid[:48, :64]
scores = [np.ones(rows.shape)] + [
    4 * np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / radius**2)
    for row, column, radius in PATCHES
]
np.save(Path(__file__).with_name("scores.npy"), np.array(scores, np.float32))
