"""A table of `speed.py`: how time grows with the layers, pixels and samples of a chain."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import common
import numpy as np
import onnx
from onnx import helper, numpy_helper

CHANNELS = 32
HEADER = ("ten times the", "of", "tool", "seconds before", "after", "ratio")


class Size(NamedTuple):
    layers: int
    height: int
    samples: int
    width: int = 64


def write_chain(folder: Path, size: Size) -> None:
    random = np.random.default_rng(0)
    nodes, weights = [], []
    for n in range(size.layers):
        filters = random.normal(0, (2 / 9 / CHANNELS) ** 0.5, (CHANNELS, CHANNELS, 3, 3))
        weights.append(numpy_helper.from_array(filters.astype(np.float32), f"w{n}"))
        nodes.append(helper.make_node("Conv", [f"x{n}", f"w{n}"], [f"c{n}"], pads=[1] * 4))
        nodes.append(helper.make_node("Relu", [f"c{n}"], [f"x{n + 1}"]))
    shape = (1, CHANNELS, size.height, size.width)
    first, last = (
        helper.make_tensor_value_info(f"x{n}", onnx.TensorProto.FLOAT, shape)
        for n in (0, size.layers)
    )
    graph = helper.make_graph(nodes, "chain", [first], [last], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, folder / "chain.onnx")
    np.save(folder / "chain.npy", random.standard_normal((size.samples, *shape), np.float32))


def seconds(tools: common.Tools, folder: Path, size: Size) -> dict[str, float]:
    write_chain(folder, size)
    model, program = folder / "chain.onnx", folder / "chain.npu"
    data, flags = folder / "chain.npy", (*common.ONE_PASS, "-o", program)
    commands: dict[str, tuple[str, *tuple[object, ...]]] = {
        "npu-compile, random data": ("npu-compile", model, "--calib=random", *flags),
        "npu-compile, fitting": ("npu-compile", model, "--calib", data, *flags),
        "npu-run": ("npu-run", program, "--input", data),
    }
    return {name: tools.usage(*words).seconds for name, words in commands.items()}


def rows(tools: common.Tools, folder: Path) -> Iterator[list[object]]:
    base = Size(layers=20, height=64, samples=20)
    before = seconds(tools, folder, base)
    for what, field in (("layers", "layers"), ("pixels", "height"), ("samples", "samples")):
        after = seconds(tools, folder, base._replace(**{field: 10 * getattr(base, field)}))
        count = base.height * base.width if what == "pixels" else getattr(base, field)
        for tool in before:
            if what != "samples" or "random" not in tool:
                times = (f"{time[tool]:.2f}" for time in (before, after))
                yield [what, count, tool, *times, f"{after[tool] / before[tool]:.1f}"]
