"""What default flags give from few calibration samples: few_samples.py CASE...

Each case is compiled from many random subsets of its calibration data, and run on its test data.
The exit status is 1 if any binary falls under --least-db, or has a printed ratio that is more than
--most-excess too high.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import common
import numpy as np


class Outcome(NamedTuple):
    db: float
    printed_db: float
    passes: float


def try_subsets(tools: common.Tools, case: Path, size: int, count: int) -> Iterator[Outcome]:
    """An outcome for each subset that compiles. One whose test data is refused has -inf dB."""
    calib = common.load(case / "calib.npz")
    want = common.float_outputs(case / "model.onnx", common.load(case / "test.npz"))
    for seed in range(count):
        chosen = np.random.default_rng([size, seed]).permutation(len(next(iter(calib.values()))))
        with tempfile.TemporaryDirectory() as scratch:
            data, program, accuracy, got = (
                Path(scratch, name) for name in ("calib.npz", "m.npu", "accuracy.json", "out.npz")
            )
            subset = {name: array[chosen[:size]] for name, array in calib.items()}
            np.savez(data, allow_pickle=False, **subset)
            words = [case / "model.onnx", "--calib", data, "-o", program, "--accuracy", accuracy]
            if not succeeds(tools, "npu-compile", *words):
                continue
            printed = json.loads(accuracy.read_text())
            db = -np.inf
            if succeeds(tools, "npu-run", program, "--input", case / "test.npz", "-o", got):
                outputs = common.load(got)
                db = min(common.decibels(want[name], outputs[name]) for name in want)
            yield Outcome(db, float(printed["db"]), printed["passes_per_mac"])


def succeeds(tools: common.Tools, tool: str, *words: object) -> bool:
    """Or else it is refused. A crash ends the benchmark."""
    done = subprocess.run(
        [tools.folder / tool, *map(str, words)], stdout=subprocess.DEVNULL, check=False
    )
    if done.returncode != 1:
        done.check_returncode()
    return done.returncode == 0


def main() -> int:
    parser = common.argument_parser(__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--sizes", nargs="+", type=int, default=[8, 16, 32])
    parser.add_argument("--subsets", type=int, default=20)
    parser.add_argument("--least-db", type=float, default=22)
    parser.add_argument("--most-excess", type=float, default=4)
    args = parser.parse_args()
    failures = []

    def rows() -> Iterator[list[object]]:
        for case in args.cases:
            for size in args.sizes:
                outcomes = list(try_subsets(args.tools, case, size, args.subsets))
                ratios = [each.db for each in outcomes] or [np.nan]
                excess = max((each.printed_db - each.db for each in outcomes), default=np.nan)
                passes = statistics.median([each.passes for each in outcomes] or [np.nan])
                failures.append(min(ratios) < args.least_db or excess > args.most_excess)
                figures = [min(ratios), statistics.median(ratios), excess]
                texts = [f"{figure:.1f}" for figure in figures]
                yield [case.name, size, len(outcomes), *texts, f"{passes:.2f}"]

    header = ["model", "samples", "compiled", "least dB", "median dB", "printed, at most over"]
    common.print_table([*header, "median passes"], rows())
    return int(any(failures))


if __name__ == "__main__":
    sys.exit(main())
