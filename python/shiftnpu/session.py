"""Runs a compiled model on the emulator, in the manner of ONNX Runtime."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import Emulator, Error
from .compiler import CompiledModel
from .files import StrPath

ONNX_TYPES = {"float32": "float", "float64": "double"}


@dataclass(frozen=True)
class NodeArg:
    """An input or an output."""

    name: str
    shape: list[int]
    dtype: np.dtype[Any]

    @property
    def type(self) -> str:
        return f"tensor({ONNX_TYPES.get(self.dtype.name, self.dtype.name)})"


def native_array(value: ArrayLike) -> tuple[str, tuple[int, ...], NDArray[np.uint8]]:
    array = np.asarray(value)
    dense = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
    return array.dtype.name, array.shape, np.frombuffer(dense.data, np.uint8)


class InferenceSession:
    """A loaded program. It releases the GIL while it runs, and threads may share it."""

    def __init__(
        self,
        model: CompiledModel | StrPath | bytes,
        *,
        engine: Literal["fast", "step"] = "fast",
        threads: int | None = None,
    ) -> None:
        if isinstance(model, str | os.PathLike):
            self._emulator = Emulator(Path(model).read_bytes(), os.fspath(model), engine)
        else:
            contents = model.contents if isinstance(model, CompiledModel) else model
            self._emulator = Emulator(contents, "the program", engine)
        self._threads = threads or len(os.sched_getaffinity(0))

    def get_inputs(self) -> list[NodeArg]:
        return [NodeArg(name, shape, np.dtype(of)) for name, shape, of in self._emulator.inputs()]

    def get_outputs(self) -> list[NodeArg]:
        return [NodeArg(name, shape, np.dtype(of)) for name, shape, of in self._emulator.outputs()]

    @cached_property
    def stats(self) -> dict[str, Any]:
        """The cycles, utilization and energy of one inference, as `npu-run --stats` has them."""
        return json.loads(self._emulator.stats())

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, ArrayLike]
    ) -> list[NDArray[Any]]:
        """Run one sample, and return the named outputs, or all of them."""
        names = output_names or [output.name for output in self.get_outputs()]
        results = self._run(input_feed, single=True)
        if unknown := [name for name in names if name not in results]:
            raise Error(f"no output {unknown[0]!r}; the model has {', '.join(map(repr, results))}")
        return [results[name][0, ...] for name in names]

    def run_many(self, inputs: Mapping[str, ArrayLike]) -> dict[str, NDArray[Any]]:
        """Run many samples on all threads. Each array, in and out, is (samples, *its shape)."""
        return self._run(inputs, single=False)

    def _run(self, inputs: Mapping[str, ArrayLike], single: bool) -> dict[str, NDArray[Any]]:
        arrays = {name: native_array(value) for name, value in inputs.items()}
        results, notes = self._emulator.run(arrays, single, self._threads)
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return {
            output.name: data.view(output.dtype).reshape(-1, *output.shape)
            for output, data in zip(self.get_outputs(), results, strict=True)
        }
