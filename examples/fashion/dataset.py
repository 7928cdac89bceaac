"""Fashion-MNIST, by Han Xiao, Kashif Rasul and Roland Vollgraf of Zalando Research (MIT licence).

The files are those of Debian's `dataset-fashion-mnist`.
"""

import gzip
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

FOLDER = Path("/usr/share/datasets/fashion-mnist")


def read(name: str, header_bytes: int, size: int) -> NDArray[np.uint8]:
    with gzip.open(FOLDER / name) as file:
        file.seek(header_bytes)
        return np.frombuffer(file.read(size), np.uint8)


def load(
    part: Literal["train", "t10k"], limit: int = 60_000
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """Images, shaped (samples, 1, 28, 28) and from 0 to 1, and their classes."""
    images = read(f"{part}-images-idx3-ubyte.gz", 16, limit * 28 * 28).reshape(-1, 1, 28, 28)
    labels = read(f"{part}-labels-idx1-ubyte.gz", 8, limit)
    return np.divide(images, 255, dtype=np.float32), labels.astype(np.int64)
