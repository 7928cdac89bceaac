"""`npu-compile` as a function. It runs in a process of its own, so threads may call it at once."""

import json
import os
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Unpack

from . import pytorch, tools
from ._native import Error
from .files import Data, Model, StrPath, data_file, model_file, replacing
from .pipeline_options import REPEATED_FLAGS, PipelineOptions

#: Keys of the target and options of the quantizer, as a mapping or as `"KEY=VALUE,..."`.
Settings = Mapping[str, Any] | str


class Options(PipelineOptions, total=False):
    """The flags of `npu-compile`, by the same names."""

    shape: Mapping[str, Sequence[int]]
    dim: Mapping[str, Sequence[int]]
    state: Mapping[str, str]
    context: int
    inputs: Sequence[str]
    outputs: Sequence[str]
    keep_rounding: bool
    emit: Literal["float", "quantized", "isa"]
    report: StrPath
    against: Settings | Sequence[Settings]
    test: Data
    labels: StrPath
    image_size: int | str | Sequence[int]
    image_crop: float
    image_range: float
    image_mean: Sequence[float]
    image_std: Sequence[float]
    image_channels: Literal["rgb", "bgr"]


#: The options that take several values. The tool would keep only the last value of any other.
REPEATED = (
    *REPEATED_FLAGS,
    "shape",
    "dim",
    "state",
    "inputs",
    "outputs",
    "image_mean",
    "image_std",
)


@dataclass(frozen=True)
class CompiledModel:
    #: The contents of a `.npu` file, or of a `.mlir` file with `emit`.
    contents: bytes = field(repr=False)
    #: What `npu-compile` printed.
    summary: str = field(repr=False)
    #: What `npu-compile --accuracy` wrote; empty unless the model was quantized on real data.
    accuracy: dict[str, Any] = field(repr=False)

    @property
    def against(self) -> list[dict[str, Any]]:
        """With `against`: the figures of this model, and then of each of those settings."""
        return self.accuracy.get("against", [])

    def save(self, path: StrPath) -> None:
        with replacing(Path(path)) as draft:
            draft.write_bytes(self.contents)


def is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def sizes_text(sizes: Any) -> str:
    return "x".join(map(str, sizes)) if is_collection(sizes) else str(sizes)


def settings_text(settings: Settings) -> str:
    if isinstance(settings, str):
        return settings
    # The values of these two have commas of their own, so they come last.
    keys = sorted(settings, key=lambda key: key in ("layer", "table"))
    return ",".join(
        f"{key}={text}"
        for key in keys
        for text in (flag_values(key, settings[key]) if key == "layer" else [settings[key]])
    )


def flag_values(name: str, value: Any) -> Iterator[str]:
    """The text of a flag, each time that it is given."""
    if name == "image_size":
        yield sizes_text(value)
    elif name == "against":
        yield from map(settings_text, [value] if isinstance(value, str | Mapping) else value)
    elif not is_collection(value):
        yield str(value)
    elif name not in REPEATED:
        raise TypeError(f"the option {name!r} takes one value, not {value!r}")
    elif isinstance(value, Mapping):
        for key, item in value.items():
            if name == "layer":
                yield f"{key}:{','.join(flag_values('set', item))}"
            elif name == "dim":
                yield f"{key}={sizes_text(item).replace('x', ',')}"
            else:
                yield f"{key}={sizes_text(item) if name == 'shape' else item}"
    else:
        yield from map(str, value)


def flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"unknown option {name!r}; use {', '.join(Options.__annotations__)}")
        if value is not None:
            yield from (f"--{name.replace('_', '-')}={text}" for text in flag_values(name, value))


def read_accuracy(path: Path) -> dict[str, Any]:
    """JSON has no infinity, so the decibels of an exact result come as text."""

    def with_numbers(entry: dict[str, Any]) -> dict[str, Any]:
        return {key: float(value) if key.endswith("db") else value for key, value in entry.items()}

    return json.loads(path.read_bytes(), object_hook=with_numbers)


def export_module(module: Any, calib: Any, options: Options, scratch: Path) -> tuple[Path, Any]:
    """A PyTorch module as a file, and its calibration data by the names that it has there."""
    if calib is None or isinstance(calib, str | os.PathLike):
        if "shape" not in options:
            raise Error("a module needs its samples as arrays, or `shape` for each of its inputs")
        example = pytorch.zeros_of(options["shape"])
    else:
        example = calib = pytorch.by_parameter(module, calib)
    if not isinstance(test := options.get("test", ""), str | os.PathLike | None):
        options["test"] = pytorch.by_parameter(module, test)
    path = scratch / "model.onnx"
    pytorch.export(module, example, path, free_batch="batch" in (options.get("dim") or ()))
    return path, calib


def compile(model: Model, calib: Data | None = None, **options: Unpack[Options]) -> CompiledModel:
    """Compile a `.onnx`, `.mlir` or `.mlirbc` file, an `onnx.ModelProto` or its bytes, or a
    `torch.nn.Module`.

    `calib` is a path, `"random"`, or arrays shaped (samples, *input shape): one for each input by
    its name, or a lone one. A mistake raises `Error`, and a warning goes through `warnings`.
    """
    with tempfile.TemporaryDirectory(prefix="shiftnpu") as folder:
        scratch = Path(folder)
        output, accuracy = scratch / "output", scratch / "accuracy.json"
        if pytorch.is_module(model):
            model, calib = export_module(model, calib, options, scratch)
        if (test := options.get("test")) is not None:
            options["test"] = data_file(test, scratch / "test")
        arguments = [*flags(options), f"-o={output}", f"--accuracy={accuracy}"]
        if calib is not None:
            arguments.append(f"--calib={data_file(calib, scratch / 'calib')}")
        try:
            done = tools.call("npu-compile", [*arguments, "--", model_file(model, scratch)])
        except Error as error:
            raise Error(str(error).replace(f"{scratch}/", "")) from None
        for warning in tools.messages("warning", done.stderr):
            warnings.warn(warning.replace(f"{scratch}/", ""), stacklevel=2)
        return CompiledModel(output.read_bytes(), done.stdout, read_accuracy(accuracy))
