"""How time grows with layers, pixels and samples, on chains of 3 x 3 convolutions."""

import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import common
import numpy as np
import onnx
from onnx import helper, numpy_helper

CHANNELS = 32
HEADER = ("ten times the", "of", "tool", "seconds before", "after", "ratio")


class Usage(NamedTuple):
    seconds: float
    mebibytes: float


class Size(NamedTuple):
    layers: int
    height: int
    samples: int
    width: int = 64


def usage(tools: common.Tools, tool: str, *words: object) -> Usage:
    """Processor time on all threads, which other work on the machine disturbs least, and memory."""
    # GNU time, since a child of this process would start from its peak.
    command = ["/usr/bin/time", "-f", "%M", str(tools.folder / tool), *map(str, words)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)}\n{done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Usage(seconds, int(done.stderr.split()[-1]) / 1024)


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
    commands: dict[str, tuple[object, ...]] = {
        "npu-compile": (model, "--calib=random", *common.ONE_PASS, "-o", program),
        "npu-run": (program, "--input", folder / "chain.npy"),
    }
    return {tool: usage(tools, tool, *words).seconds for tool, words in commands.items()}


def rows(tools: common.Tools, folder: Path) -> Iterator[list[object]]:
    base = Size(layers=20, height=64, samples=20)
    before = seconds(tools, folder, base)
    for what, field in (("layers", "layers"), ("pixels", "height"), ("samples", "samples")):
        after = seconds(tools, folder, base._replace(**{field: 10 * getattr(base, field)}))
        count = base.height * base.width if what == "pixels" else getattr(base, field)
        for tool in ["npu-run"] if what == "samples" else before:
            times = (f"{time[tool]:.2f}" for time in (before, after))
            yield [what, count, tool, *times, f"{after[tool] / before[tool]:.1f}"]
