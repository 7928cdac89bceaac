"""Runs a compiled model on the emulator, in the manner of ONNX Runtime."""

import json
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._native import Emulator, Error
from .compiler import CompiledModel
from .files import Arrays, StrPath, name_of, named_arrays

ONNX_TYPES = {"float32": "float", "float64": "double"}


@dataclass(frozen=True)
class NodeArg:
    """An input or an output."""

    name: str
    #: A size that differs between entry points is None.
    shape: list[int | None]
    #: Of its arrays, which are float32 where the model has bfloat16.
    dtype: np.dtype[Any]
    #: As ONNX Runtime spells it.
    type: str


def node_arg(name: str, shape: list[int], element: str, dtype: str) -> NodeArg:
    sizes = [None if size < 0 else size for size in shape]
    return NodeArg(name, sizes, np.dtype(dtype), f"tensor({ONNX_TYPES.get(element, element)})")


def native_array(array: NDArray[Any]) -> tuple[str, tuple[int, ...], NDArray[np.uint8]]:
    dense = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
    return name_of(array.dtype), array.shape, np.frombuffer(dense.data, np.uint8)


def read_program(model: CompiledModel | StrPath | bytes) -> tuple[bytes, str]:
    """Its bytes, and what messages call it."""
    if isinstance(model, str | os.PathLike):
        return Path(model).read_bytes(), os.fsencode(model).decode(errors="replace")
    if isinstance(model, CompiledModel):
        return model.contents, "the program"
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model), "the program"
    raise TypeError(f"a program is a CompiledModel, a path or bytes, not {type(model)}")


class InferenceSession:
    """A loaded program. It releases the GIL while it runs, and threads may share it.

    ONNX Runtime's options and providers are accepted and ignored: the emulator runs everything.
    The inputs' shapes pick the entry point, and a state on the device lasts from run to run.
    Data that makes the outputs void raises `Error`, or with `allow_saturation` gives a warning.
    Random inputs that a run is not given are drawn from `seed`, anew for each sample.
    """

    def __init__(
        self,
        model: CompiledModel | StrPath | bytes,
        sess_options: object = None,
        providers: object = None,
        provider_options: object = None,
        *,
        engine: Literal["fast", "step"] = "fast",
        threads: int | None = None,
        allow_saturation: bool = False,
        seed: int = 0,
    ) -> None:
        if threads is not None and threads < 0:
            raise Error(f"threads must be 1 or more, or 0 for every processor, not {threads}")
        if not 0 <= seed < 2**64:
            raise Error(f"the seed must be from 0 to 2**64 - 1, not {seed}")
        self._emulator = Emulator(*read_program(model), engine, allow_saturation, seed)
        self._threads = threads or len(os.sched_getaffinity(0))
        self._first_input = next((port.name for port in self.get_inputs()), "")
        self._output_types = {port.name: port.dtype for port in self.get_outputs()}

    def get_inputs(self) -> list[NodeArg]:
        return [node_arg(*port) for port in self._emulator.inputs()]

    def get_outputs(self) -> list[NodeArg]:
        return [node_arg(*port) for port in self._emulator.outputs()]

    def get_providers(self) -> list[str]:
        return ["ShiftNPUExecutionProvider"]

    @cached_property
    def stats(self) -> dict[str, Any]:
        """The cycles, utilization and energy of one inference, as `npu-run --stats` has them."""
        return json.loads(self._emulator.stats())

    @property
    def runs(self) -> list[int]:
        """How often each of `stats["entry_points"]` has run."""
        return self._emulator.runs()

    def reset_state(self) -> None:
        """Empty the cache, and set all other state on the device to zeros."""
        self._emulator.reset()

    def run(
        self, output_names: Sequence[str] | None, input_feed: Arrays, run_options: object = None
    ) -> list[NDArray[Any]]:
        """Run one sample, and return the named outputs, or all of them."""
        known = self._output_types
        names = output_names or known
        if unknown := [name for name in names if name not in known]:
            raise Error(f"no output {unknown[0]!r}; the model has {', '.join(map(repr, known))}")
        results = self._run(input_feed, single=True)
        return [results[name][0, ...] for name in names]

    def run_many(self, inputs: Arrays) -> dict[str, NDArray[Any]]:
        """Run many samples: on all threads, or in turn if there is a state.

        Each array, in and out, is (samples, *its shape).
        """
        return self._run(inputs, single=False)

    def _run(self, inputs: Arrays, single: bool) -> dict[str, NDArray[Any]]:
        given = named_arrays(inputs, self._first_input)
        arrays = {name: native_array(array) for name, array in given.items()}
        results, notes = self._emulator.run(arrays, single, self._threads)
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return {
            name: data.view(dtype).reshape(-1, *shape)
            for (name, dtype), (data, shape) in zip(
                self._output_types.items(), results, strict=True
            )
        }
