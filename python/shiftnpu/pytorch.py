"""Exports a PyTorch module for `compile`. PyTorch is needed only by those who pass one."""

import inspect
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import Error
from .files import named_arrays


def is_module(model: object) -> bool:
    return "torch" in sys.modules and isinstance(model, sys.modules["torch"].nn.Module)


def by_parameter(module: Any, data: Any) -> dict[str, NDArray[Any]]:
    """Names a lone array, or a tuple of them, after the parameters of `forward`."""
    torch = sys.modules["torch"]
    if not isinstance(data, Mapping):
        arrays = data if isinstance(data, tuple) else (data,)
        parameters = list(inspect.signature(module.forward).parameters)
        if len(arrays) > len(parameters):
            raise Error(f"the data has {len(arrays)} inputs, and forward takes {len(parameters)}")
        data = dict(zip(parameters, arrays, strict=False))

    def plain(value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        return (value.float() if value.dtype == torch.bfloat16 else value).detach().cpu()

    return named_arrays({name: plain(value) for name, value in data.items()}, "")


def first_sample(module: Any, data: Mapping[str, NDArray[Any]]) -> tuple[dict[str, Any], Any]:
    """The module's inputs and its result. The data is a batch, or else a list of batches."""
    torch = sys.modules["torch"]
    real = next((p.dtype for p in module.parameters() if p.is_floating_point()), torch.float32)

    def run(index: slice | int) -> tuple[dict[str, Any], Any]:
        tensors = {name: torch.tensor(array[index]) for name, array in data.items()}
        inputs = {name: t.to(real) if t.is_floating_point() else t for name, t in tensors.items()}
        with torch.no_grad():
            return inputs, module(**inputs)

    try:
        return run(slice(1))
    except (RuntimeError, ValueError, IndexError, AssertionError) as first:
        try:
            return run(0)
        except (RuntimeError, ValueError, IndexError, AssertionError):
            raise Error(f"the module does not run on the first sample: {first}") from first


def output_names(result: Any) -> list[str]:
    if isinstance(result, Mapping):
        return list(result)
    if isinstance(result, Sequence):
        return [f"output{index}" for index in range(len(result))]
    return ["output"]


def export(module: Any, data: Mapping[str, NDArray[Any]], path: Path, free_batch: bool) -> None:
    """The module is exported for inference, and left in the mode that it was in."""
    torch = sys.modules["torch"]
    modes = [(part, part.training) for part in module.modules()]
    try:
        inputs, result = first_sample(module.eval(), data)
        if free_batch:
            # The exporter would take a size of 1 for a constant.
            inputs = {name: torch.cat([tensor, tensor]) for name, tensor in inputs.items()}
        torch.onnx.export(
            module,
            (),
            path,
            kwargs=inputs,
            input_names=list(inputs),
            output_names=output_names(result),
            dynamic_shapes={name: {0: "batch"} for name in inputs} if free_batch else None,
            dynamo=True,
            verbose=False,
        )
    finally:
        for part, mode in modes:
            part.training = mode


def zeros_of(shapes: Mapping[str, Sequence[int]]) -> dict[str, NDArray[Any]]:
    return {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
