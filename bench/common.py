"""What the benchmarks share: cases, the tools, the float reference and tables.

A case is a folder with `model.onnx`, `calib.npz`, `test.npz` and, for a classifier, `labels.npy`.
`export_models.py` writes some.
"""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
Stats = dict[str, Any]

ONE_PASS = ("--terms", "1", "--activations", "fixed8")


def run(*words: object) -> subprocess.CompletedProcess[str]:
    """A failure ends the benchmark with the command's message."""
    command = [str(word) for word in words]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)}\n{done.stderr}")
    return done


class Usage(NamedTuple):
    #: Processor time on all threads, which other work on the machine disturbs least.
    seconds: float
    peak_bytes: int


class Tools:
    """The project's commands."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)

    def call(self, tool: str, *words: object) -> str:
        return run(self.folder / tool, *words).stdout

    def usage(self, tool: str, *words: object) -> Usage:
        # GNU time, since a child of this process would start from its peak.
        report = run("/usr/bin/time", "-f", "%U %S %M", self.folder / tool, *words).stderr
        user, system, kibibytes = report.split()[-3:]
        return Usage(float(user) + float(system), int(kibibytes) * 1024)

    def compile(self, case: Path, program: Path, *flags: object) -> str:
        model, calib = case / "model.onnx", case / "calib.npz"
        return self.call("npu-compile", model, "--calib", calib, "-o", program, *flags)

    def stats(self, program: Path, *flags: object) -> Stats:
        """Runs a program, on no input unless the flags name one."""
        path = program.with_suffix(".json")
        self.call("npu-run", program, "--stats", path, *flags)
        return json.loads(path.read_text())

    def timing(self, case: Path, program: Path, *flags: object) -> Stats:
        """The figures with one pass. They need no real data, since the formats are named."""
        model = case / "model.onnx"
        self.call("npu-compile", model, "--calib=random", *ONE_PASS, "-o", program, *flags)
        return self.stats(program)

    def outputs(self, program: Path, data: Path, *flags: object) -> Arrays:
        path = program.with_suffix(".out.npz")
        self.call("npu-run", program, "--input", data, "-o", path, *flags)
        return load(path)


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser whose result has `tools`."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    built = Path(__file__).resolve().parents[1] / "build" / "bin"
    parser.add_argument(
        "--bin", dest="tools", type=Tools, default=Tools(built), help="folder of the tools"
    )
    return parser


def load(path: Path) -> Arrays:
    with np.load(path) as arrays:
        return dict(arrays)


def samples(data: Arrays) -> Iterator[Arrays]:
    for values in zip(*data.values(), strict=True):
        yield {name: np.asarray(value) for name, value in zip(data, values, strict=True)}


def float_session(model: Path, threads: int = 0) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def float_outputs(model: Path, data: Arrays) -> Arrays:
    """ONNX Runtime's results, shaped as `npu-run` shapes its own."""
    session = float_session(model)
    results = zip(*(session.run(None, sample) for sample in samples(data)), strict=True)
    names = [output.name for output in session.get_outputs()]
    return {name: np.stack(result) for name, result in zip(names, results, strict=True)}


def classes(outputs: Arrays) -> NDArray[np.int64]:
    """Each sample's class, by the first output."""
    scores = next(iter(outputs.values()))
    return scores.reshape(len(scores), -1).argmax(1)


def decibels(want: NDArray[Any], got: NDArray[Any]) -> float:
    """The signal-to-noise ratio."""
    signal = want.astype(np.float64)
    with np.errstate(divide="ignore"):
        return float(10 * np.log10(np.sum(signal**2) / np.sum((signal - got) ** 2)))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, a row at a time, so that a long benchmark shows its progress."""
    print("|", " | ".join(header), "|")
    print("|---" * len(header) + "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()


def sentences(count: int) -> list[str]:
    # Python's language reference is English text that every installation has.
    text = " ".join(" ".join(topics.values()).split())
    found = sorted(set(re.findall(r"(?<=\. )[A-Z][a-zA-Z ,;-]{30,}\.", text)))
    return list(np.random.default_rng(0).permutation(found)[:count].tolist())
