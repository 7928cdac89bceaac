"""The two steps of a point, as workers run them. Each leaves a file when it succeeds."""

import json
import os
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._native import Error, is_named_table, is_preset
from ..compiler import Options, compile
from ..files import replacing
from ..session import InferenceSession
from .results import FIGURES

Settings = Mapping[str, Any]

BACK_END_OPTIONS = ("target", "set", "devices", "split")

#: The keys of the target that decide which formats it takes, and what its arithmetic gives.
QUANTIZER_KEYS = (
    "cell",
    "power_operand",
    "exponent_span",
    "accumulator_bits",
    "accumulator_rows",
    "vector_lanes",
    "stages",
)

IDENTITY = "func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> { return %x : tensor<1xf32> }"


def files_of(settings: Settings) -> dict[str, Path]:
    """The settings that name files, by paths that hold in a worker's folder too."""
    return {
        key: Path(value).absolute()
        for key, is_built_in in (("target", is_preset), ("table", is_named_table))
        if (value := settings.get(key)) and not is_built_in(os.fsencode(value))
    }


def compile_options(settings: Settings) -> dict[str, Any]:
    """A setting that is no option of `compile` is a key of the target."""
    options = {key: value for key, value in settings.items() if key in Options.__annotations__}
    keys = {key: value for key, value in settings.items() if key not in options}
    if options.keys() & {"test", "labels"}:
        raise Error("a sweep takes no `test` or `labels`; give them to `compile` for one point")
    if "against" in options:
        raise Error("a sweep takes no `against`; vary those keys instead")
    if (size := keys.pop("array", None)) is not None:
        if keys.keys() & {"units", "lanes"}:
            raise Error("`array` sets both `units` and `lanes`; give it or them")
        keys |= {"units": size, "lanes": size}
    if not isinstance(given := options.get("set", {}), Mapping):
        raise Error(f"`set` cannot be {given!r}; give the target's keys as keys of the sweep")
    return options | {"set": {**given, **keys}}


def quantizer_options(settings: Settings) -> dict[str, Any]:
    """What the quantized model depends on. Points that agree on it share one."""
    options = compile_options(settings)
    keys = [*QUANTIZER_KEYS]
    if options.get("terms") is None:
        # Further terms go to single weight blocks, which have the array's size.
        keys += ["units", "lanes"]
    options["set"] = {key: value for key, value in options["set"].items() if key in keys}
    return {key: value for key, value in options.items() if key not in ("devices", "split")}


def write_json(path: Path, value: object) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value))


def quantize(model: str, calib: str, options: Settings, path: Path) -> None:
    if path.exists():
        return
    # A point that misses the default accuracy is still a result, and its row shows by how much.
    with warnings.catch_warnings(action="ignore"):
        quantized = compile(model, calib, emit="quantized", **options)
    write_json(path.with_suffix(".json"), quantized.accuracy)
    quantized.save(path)


def machine_options(settings: Settings) -> dict[str, Any]:
    options = compile_options(settings)
    return {key: options[key] for key in BACK_END_OPTIONS if key in options}


def area_of(settings: Settings) -> float:
    """Area depends on the machine alone, so the least of models tells it."""
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as model:
        print(IDENTITY, file=model, flush=True)
        return InferenceSession(compile(model.name, **machine_options(settings))).stats["area_mm2"]


def measure(quantized: Path, settings: Settings, path: Path) -> None:
    program = compile(quantized, **machine_options(settings))
    accuracy = json.loads(quantized.with_suffix(".json").read_text())
    # Both have `passes_per_mac`, and the program's own is the one that was run.
    figures = accuracy | InferenceSession(program).stats
    write_json(path, {name: float(figures[name]) for name in FIGURES if name in figures})
