"""Time the emulator beside ONNX Runtime's float32: emulator.py CASE...

The emulator's time is that of the whole `npu-run` process, with cycle counts, over the samples.
ONNX Runtime's is that of its inferences alone, on the same number of threads. The two take turns,
and the best round of each counts.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import common
import numpy as np

FORMATS = {
    "one term, fixed8": common.ONE_PASS,
    "two terms, fixed8": ("--terms", "2", "--activations", "fixed8"),
    "one term, fixed16": ("--terms", "1", "--activations", "fixed16"),
}
HEADER = (
    "model",
    "formats",
    "top-1",
    "float top-1",
    "utilization",
    "threads",
    "ms a sample",
    "ONNX Runtime",
    "ratio",
    "peak MB",
)


def time_emulator(tools: common.Tools, folder: Path, threads: int) -> tuple[float, float]:
    """Seconds, and the most megabytes that were resident."""
    words = [folder / "model.npu", "--input", folder / "test.npz", "-o", folder / "out.npz"]
    words += ["--stats", folder / "stats.json", "--threads", threads]
    start = time.perf_counter()
    usage = tools.usage("npu-run", *words)
    return time.perf_counter() - start, usage.peak_bytes / 1e6


def time_float(model: Path, data: common.Arrays, threads: int) -> float:
    session = common.float_session(model, threads)
    session.run(None, next(common.samples(data)))
    start = time.perf_counter()
    for sample in common.samples(data):
        session.run(None, sample)
    return time.perf_counter() - start


def measure(case: Path, folder: Path, options: argparse.Namespace) -> Iterator[list[object]]:
    whole = common.load(case / "test.npz")
    total = len(next(iter(whole.values())))
    count = min(options.samples, total)
    chosen = np.arange(count) * total // count
    data = {name: array[chosen] for name, array in whole.items()}
    np.savez(folder / "test.npz", allow_pickle=False, **data)
    labels = np.load(case / "labels.npy")[chosen]

    def top1(outputs: common.Arrays) -> str:
        return f"{np.mean(common.classes(outputs) == labels):.1%}"

    float_top1 = top1(common.float_outputs(case / "model.onnx", data))
    for name in list(FORMATS)[: 1 if options.quick else None]:
        options.tools.compile(case, folder / "model.npu", *FORMATS[name])
        for threads in options.threads:
            rounds = [
                (
                    *time_emulator(options.tools, folder, threads),
                    time_float(case / "model.onnx", data, threads),
                )
                for _ in range(options.rounds)
            ]
            ours, _, theirs = np.min(rounds, axis=0) * 1000 / count
            stats = json.loads((folder / "stats.json").read_text())
            yield [
                case.name,
                name,
                top1(common.load(folder / "out.npz")),
                float_top1,
                f"{stats['utilization']:.1%}",
                threads,
                f"{ours:.1f}",
                f"{theirs:.1f}",
                f"{ours / theirs:.2f}",
                f"{np.max(rounds, axis=0)[1]:.0f}",
            ]


def main() -> None:
    parser = common.argument_parser(__doc__)
    parser.add_argument("cases", nargs="+", type=Path, help="folders of classifiers")
    parser.add_argument("--samples", type=int, default=100, help="taken evenly from each case")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--quick", action="store_true", help="only one term and fixed8")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = (row for case in options.cases for row in measure(case, Path(folder), options))
        common.print_table(HEADER, rows)


if __name__ == "__main__":
    main()
