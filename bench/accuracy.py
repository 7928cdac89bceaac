"""Accuracy for each pass through the array, beside ONNX Runtime's int8: accuracy.py CASE...

Each case is compiled with each setting and run on its test data. ONNX Runtime's static
quantization (QDQ, per channel, min-max) gets the same calibration data.
"""

import json
import logging
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import common
import matplotlib.pyplot as plt
import numpy as np
import onnx
from onnxruntime import quantization

SETTINGS = {
    "one pass": common.ONE_PASS,
    "1.25": ("--max-passes", "1.25"),
    "1.5": ("--max-passes", "1.5"),
    "2": ("--max-passes", "2"),
    "default": (),
    "int8": ("--set", "cell=int8", *common.ONE_PASS),
}


@dataclass
class Score:
    setting: str
    db: float
    agreement: float
    top1: float | None
    passes: float | None = None
    #: What the compiler said that `db` would be.
    printed_db: float | None = None


class Judge:
    """Compares results on a case's test data with float's."""

    def __init__(self, case: Path) -> None:
        self.data = common.load(case / "test.npz")
        self.want = common.float_outputs(case / "model.onnx", self.data)
        labels = case / "labels.npy"
        self.labels = np.load(labels) if labels.exists() else None

    def score(self, setting: str, got: common.Arrays) -> Score:
        db = min(common.decibels(want, got[name]) for name, want in self.want.items())
        classes = common.classes(got)
        top1 = None if self.labels is None else float(np.mean(classes == self.labels))
        return Score(setting, db, float(np.mean(classes == common.classes(self.want))), top1)


class Reader(quantization.CalibrationDataReader):
    def __init__(self, data: common.Arrays) -> None:
        self.samples = common.samples(data)

    def get_next(self) -> common.Arrays | None:
        return next(self.samples, None)


def widen(model: onnx.ModelProto) -> None:
    """Makes a float16 model float32, the only type that ONNX Runtime runs int8 operators for."""
    half, single = onnx.TensorProto.FLOAT16, onnx.TensorProto.FLOAT
    graph = model.graph
    for tensor in graph.initializer:
        if tensor.data_type == half:
            values = onnx.numpy_helper.to_array(tensor).astype(np.float32)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, tensor.name))
    for value in (*graph.input, *graph.output, *graph.value_info):
        if value.type.tensor_type.elem_type == half:
            value.type.tensor_type.elem_type = single


def widened(data: common.Arrays) -> common.Arrays:
    return {
        name: array.astype(np.float32) if array.dtype == np.float16 else array
        for name, array in data.items()
    }


def int8_model(case: Path, scratch: Path, activations: str = "QInt8") -> Path:
    """ONNX Runtime's static quantization."""
    model, data = onnx.load(case / "model.onnx"), common.load(case / "calib.npz")
    widen(model)
    # Scales for each channel came with opset 13, and old files list their weights as inputs.
    if max(entry.version for entry in model.opset_import) < 13:
        model = onnx.version_converter.convert_version(model, 13)
    model.ir_version = max(model.ir_version, 7)
    inputs = [value for value in model.graph.input if value.name in data]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    source, result = scratch / "float.onnx", scratch / "int8.onnx"
    onnx.save(model, source)
    quantization.quant_pre_process(source, source, skip_optimization=True, skip_symbolic_shape=True)
    reader = Reader(widened(data))
    kind = quantization.QuantType[activations]
    quantization.quantize_static(source, result, reader, per_channel=True, activation_type=kind)
    return result


def int8_outputs(case: Path, data: common.Arrays, scratch: Path) -> common.Arrays:
    return common.float_outputs(int8_model(case, scratch), widened(data))


def measure(tools: common.Tools, case: Path, settings: list[str]) -> Iterator[Score]:
    judge = Judge(case)
    yield judge.score("float", judge.want)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        yield judge.score("ONNX Runtime int8", int8_outputs(case, judge.data, scratch))
        program, accuracy = scratch / "model.npu", scratch / "accuracy.json"
        for setting in settings:
            tools.compile(case, program, "--accuracy", accuracy, *SETTINGS[setting])
            flags = " ".join(SETTINGS[setting])
            outputs = tools.outputs(program, case / "test.npz")
            score = judge.score(f"`{flags}`" if flags else setting, outputs)
            score.passes = tools.stats(program)["passes_per_mac"]
            score.printed_db = float(json.loads(accuracy.read_text())["db"])
            yield score


def row(case: str, score: Score) -> list[str]:
    def text(value: float | None, form: str) -> str:
        return "" if value is None or np.isinf(value) else format(value, form)

    agreement = None if score.top1 is None else score.agreement
    ratios = (text(each, ".1f") for each in (score.printed_db, score.db))
    shares = (text(each, ".1%") for each in (score.top1, agreement))
    return [case, score.setting, text(score.passes, ".2f"), *ratios, *shares]


def plot(results: dict[str, list[Score]], path: Path) -> None:
    figure, axes = plt.subplots(figsize=(8, 4.5), layout="constrained")
    for case, (_, int8, *ours) in results.items():
        points = sorted(
            (score.passes or 0, score.db) for score in ours if "cell" not in score.setting
        )
        if not points:
            continue
        (line,) = axes.plot(*zip(*points, strict=True), marker="o", label=case)
        axes.axhline(int8.db, color=line.get_color(), linestyle=":", linewidth=1)
    axes.set(xlabel="passes a MAC", ylabel="signal to noise against float (dB)")
    axes.set_title("Power weights (lines) and ONNX Runtime's int8 (dotted)")
    figure.legend(loc="outside right upper")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = common.argument_parser(__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--plot", type=Path, default=Path("accuracy.png"))
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    results: dict[str, list[Score]] = {case.name: [] for case in args.cases}

    def rows() -> Iterator[list[str]]:
        for case in args.cases:
            for score in measure(args.tools, case, args.settings):
                results[case.name].append(score)
                yield row(case.name, score)

    header = ["model", "setting", "passes a MAC", "dB printed", "dB", "top-1", "agreement"]
    common.print_table(header, rows())
    plot(results, args.plot)


if __name__ == "__main__":
    main()
