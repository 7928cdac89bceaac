"""The `npu-sweep` command."""

import argparse
import sys
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NoReturn

from .._native import Error, __version__
from .results import Point
from .runner import sweep

EXAMPLE = """\
A KEY is a flag of npu-compile, a key of the target, or `array` for both units and lanes.

example:
  npu-sweep model.onnx --calib calib.npz -o sweep --with terms=1 \\
      --vary array=16,32,64 --vary neuron_buffer=256KiB,1MiB
"""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """As the other tools refuse a flag."""
        self.exit(1, f"error: {message}\n")


def setting(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not value:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    return key.replace("-", "_"), value


def parse_arguments() -> argparse.Namespace:
    parser = Parser(
        "npu-sweep",
        description="Compiles a model over a grid of settings, and writes a table and a plot.",
        epilog=EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("model")
    add("--calib", required=True, metavar="DATA", help="calibration samples, or `random`")
    add("-o", required=True, type=Path, metavar="FOLDER", help="for results; resumes from it")
    repeated = {"type": setting, "action": "append", "default": []}
    add("--vary", required=True, metavar="KEY=A,B", help="an axis of the grid", **repeated)  # type: ignore[arg-type]
    add("--with", dest="fixed", metavar="KEY=VALUE", help="at every point", **repeated)  # type: ignore[arg-type]
    add("--max-area", type=float, metavar="MM2", help="leave out larger machines")
    add("--jobs", type=int, metavar="N", help="local processes (default: one for each core)")
    add("--dask", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
    add("--version", action="version", version=f"ShiftNPU {__version__}")
    args = parser.parse_args()
    keys = [key for key, _ in (*args.vary, *args.fixed)]
    for key in keys:
        if keys.count(key) > 1:
            parser.error(f"{key} is given twice; list its values once, as --vary {key}=A,B")
        if key in ("model", "calib", "grid", "out", "executor", "max_area"):
            parser.error(f"{key} is no flag or key that a sweep can set")
    return args


def open_executor(args: argparse.Namespace, stack: ExitStack) -> Executor:
    if not args.dask:
        return stack.enter_context(ProcessPoolExecutor(args.jobs))
    try:
        from distributed import Client
    except ImportError:
        raise Error("--dask needs Dask; install shiftnpu[dask]") from None
    return stack.enter_context(Client(args.dask)).get_executor(pure=False)


def place_of(point: Point) -> str:
    return " ".join(f"{key}={value}" for key, value in point.settings.items())


def main() -> int:
    args = parse_arguments()
    grid = {key: values.split(",") for key, values in args.vary}
    try:
        with ExitStack() as stack:
            executor = open_executor(args, stack)
            points = sweep(
                args.model,
                args.calib,
                grid,
                args.o,
                max_area=args.max_area,
                executor=executor,
                **dict(args.fixed),
            )
    except (Error, OSError, ValueError, BrokenExecutor) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted; the same command resumes", file=sys.stderr)
        return 130
    failed = [point for point in points if point.error]
    for point in failed:
        print(f"error: at {place_of(point)}: {point.error}", file=sys.stderr)
    if args.max_area is not None and len(failed) < len(points):
        best = min(
            (point for point in points if point.on_front), key=lambda point: point.figures["cycles"]
        )
        cycles, area = best.figures["cycles"], best.figures["area_mm2"]
        print(f"fewest cycles: {cycles:,.0f} in {area:.2f} mm², at {place_of(best)}")
    print(f"{len(points) - len(failed)} of {len(points)} points: {args.o / 'sweep.csv'}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
