"""Print how a model gains from 1 to 16 devices, by either split: devices.py CASE"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import common

HEADER = ("devices", "pipeline: interval", "gain", "in use", "latency: cycles", "gain", "in use")
# What each split shortens.
FIGURES = {"pipeline": "interval_cycles", "latency": "cycles"}


def rows(options: argparse.Namespace, program: Path) -> Iterator[list[object]]:
    def timing(*flags: str) -> common.Stats:
        return options.tools.timing(options.case, program, f"--target={options.target}", *flags)

    alone = timing()["cycles"]
    for devices in options.devices:
        row: list[object] = [devices]
        for split, figure in FIGURES.items():
            stats = timing(f"--devices={devices}", f"--split={split}")
            in_use = sum(device["instructions"] > 0 for device in stats["devices"])
            row += [f"{stats[figure]:,}", f"{alone / stats[figure]:.2f}", in_use]
        yield row


def main() -> None:
    parser = common.argument_parser(__doc__)
    parser.add_argument("case", type=Path)
    parser.add_argument("--target", default="edge")
    parser.add_argument("--devices", type=int, nargs="+", default=[1, 2, 3, 4, 6, 8, 12, 16])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        common.print_table(HEADER, rows(options, Path(folder) / "model.npu"))


if __name__ == "__main__":
    main()
