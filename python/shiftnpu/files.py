"""Files for the tools to read, and files that appear whole or not at all."""

import os
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike


class ModelProto(Protocol):
    """What is used of `onnx.ModelProto`, so that `onnx` need not be installed."""

    def SerializeToString(self) -> bytes: ...  # noqa: N802


StrPath = str | os.PathLike[str]
Model = StrPath | ModelProto
Data = StrPath | Mapping[str, ArrayLike] | ArrayLike


def model_file(model: Model, scratch: Path) -> str:
    if isinstance(model, str | os.PathLike):
        return os.fspath(model)
    path = scratch / "model.onnx"
    path.write_bytes(model.SerializeToString())
    return str(path)


def data_file(data: Data, path: Path) -> str:
    """The path of the data, which is `path` if it had to be written."""
    if isinstance(data, str | os.PathLike):
        return os.fspath(data)
    arrays = data if isinstance(data, Mapping) else {"arr_0": data}
    # numpy.savez would take an input called `file` for its own parameter.
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as entry:
                np.save(entry, np.asarray(array))
    return str(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write, whose file takes the place of `path` once it is complete."""
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        yield draft
        draft.replace(path)
