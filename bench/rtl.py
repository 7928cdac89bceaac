"""Cycles on the RTL beside the model's, with default flags: rtl.py CASE... [--targets FLAGS...]

Each case runs one sample, and the run fails unless the RTL gives the emulator's bits.
"""

import tempfile
from pathlib import Path

import common
import numpy as np


def measure(tools: common.Tools, case: Path, flags: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        program, sample = Path(scratch, "model.npu"), Path(scratch, "sample.npz")
        arrays = common.load(case / "calib.npz")
        np.savez(sample, **{name: array[:1] for name, array in arrays.items()})  # type: ignore[arg-type]
        tools.compile(case, program, "--target", *flags.split())
        stats = tools.stats(program, "--input", sample, "--engine=rtl")
    return f"{stats['rtl_cycles']:,} ({stats['rtl_cycles'] / stats['cycles']:.3f})"


def main() -> None:
    parser = common.argument_parser(__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument(
        "--targets", nargs="+", default=["micro", "edge"], help="such as 'micro --set cell=int8'"
    )
    args = parser.parse_args()
    rows = (
        [case.name, *(measure(args.tools, case, flags) for flags in args.targets)]
        for case in args.cases
    )
    common.print_table(["model", *(f"`{flags}`" for flags in args.targets)], rows)


if __name__ == "__main__":
    main()
