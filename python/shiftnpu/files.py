"""Models and data as the tools read them, and files that appear whole or not at all."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import Error


@runtime_checkable
class ModelProto(Protocol):
    """What is used of `onnx.ModelProto`, so that `onnx` need not be installed."""

    def SerializeToString(self) -> bytes: ...  # noqa: N802


class Module(Protocol):
    """What tells a `torch.nn.Module`, so that `torch` need not be installed."""

    def named_modules(self) -> Any: ...


StrPath = str | os.PathLike[str]
Model = StrPath | ModelProto | bytes | Module
#: An array for each input by its name, or a lone one.
Arrays = Mapping[str, ArrayLike] | ArrayLike
Data = StrPath | Arrays


@cache
def name_of(dtype: np.dtype[Any]) -> str:
    """NumPy works it out each time, which takes a tenth as long as a small model's run."""
    return dtype.name


def named_arrays(arrays: Arrays, lone_name: str) -> dict[str, NDArray[Any]]:
    result = {}
    for name, value in arrays.items() if isinstance(arrays, Mapping) else [(lone_name, arrays)]:
        if not isinstance(name, str):
            raise TypeError(f"an input's name must be a string, not {name!r}")
        try:
            array = result[name] = np.asarray(value)
        except ValueError as error:
            raise Error(f"input {name!r} is not an array: {error}") from None
        if name_of(array.dtype) == "bfloat16":
            result[name] = array.astype(np.float32)
        elif array.dtype.kind not in "biuf":
            raise Error(f"input {name!r} is {array.dtype}, not real numbers; convert it to float32")
    return result


def model_file(model: Model, scratch: Path) -> str:
    """The path of the model, which is in `scratch` if it had to be written."""
    if isinstance(model, str | os.PathLike):
        return os.fspath(model)
    if not isinstance(model, ModelProto | bytes):
        raise TypeError(
            f"a model is a path, an onnx.ModelProto, its bytes or a module, not {type(model)}"
        )
    path = scratch / "model.onnx"
    path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    return str(path)


def data_file(data: Data, path: Path) -> str:
    """The path of the data, which is `path` if it had to be written."""
    if isinstance(data, str | os.PathLike):
        return os.fspath(data)
    # numpy.savez would take an input called `file` for its own parameter.
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in named_arrays(data, "arr_0").items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as entry:
                np.save(entry, array)
    return str(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write, whose file takes the place of `path` once it is complete."""
    if path.exists() and not path.is_file():
        # A pipe or a device must be written to, not replaced.
        yield path
        return
    target = path.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
            draft = Path(scratch, path.name)
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
