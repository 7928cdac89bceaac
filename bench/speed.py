"""Print the tables of docs/performance.md: speed.py CASE...

A case is known by its folder's name, and rows whose case is not given are left out. Those of
`export_models.py` are resnet18, resnet50 and mobilenetv2. Two tables need PyPI's
`zigzag-dse` and `ethos-u-vela`, and ZigZag's search is slow.
"""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import common
import emulator
import scaling

Rows = Iterator[list[object]]

CYCLE_ROWS = (
    ("resnet18", "edge"),
    ("resnet18", "micro"),
    ("resnet50", "edge"),
    ("resnet50", "server"),
    ("resnet50", "micro"),
    ("mobilenetv2", "edge"),
    ("mnist-cntk", "edge"),
    ("mlperf-kws-dscnn", "edge"),
    ("mlperf-resnet8", "edge"),
    ("mlperf-vww-mobilenet", "edge"),
)
RESNETS = ("resnet18", "resnet50")
TABLES = ("cycles", "compiler", "scaling", "zigzag", "vela", "emulator")
OUR_CYCLES = ("ours, `cell: int8`", "ratio", "ours, shifters")


def least_bytes(stats: common.Stats) -> int:
    """Weights, input and output, once each."""
    return stats["weight_bytes"] + stats["host"]["input_bytes"] + stats["host"]["output_bytes"]


def floor(stats: common.Stats) -> int:
    """No program beats an array that is always busy, or a bus that moves only the least."""
    array = stats["macs"] / (stats["units"] * stats["lanes"])
    return math.ceil(max(array, least_bytes(stats) / stats["dram_bytes_per_cycle"]))


class Bench:
    def __init__(self, tools: common.Tools, cases: list[Path], folder: Path) -> None:
        self.tools = tools
        self.cases = {case.resolve().name: case for case in cases}
        self.folder = folder
        self.program = folder / "model.npu"

    def given(self, *names: str) -> list[str]:
        return [name for name in names if name in self.cases]

    def cycle_rows(self) -> Rows:
        for name, target in CYCLE_ROWS:
            if name not in self.cases:
                continue
            stats = self.tools.timing(self.cases[name], self.program, "--target", target)
            yield [
                name,
                target,
                f"{stats['cycles']:,}",
                f"{floor(stats):,}",
                f"{stats['utilization']:.1%}",
                f"{stats['passes_per_mac']:.2f}",
                f"{stats['utilization'] * stats['passes_per_mac']:.1%}",
                f"{stats['dram_bytes'] / least_bytes(stats):.2f}",
            ]

    def cycles(self) -> None:
        header = ("model", "target", "cycles", "floor", "utilization", "passes a MAC")
        common.print_table((*header, "their product", "DRAM bytes / least"), self.cycle_rows())

    def back_end(self, name: str) -> common.Usage:
        """From quantized IR, as text, to the binary."""
        quantized = self.folder / "quantized.mlir"
        flags = ("--calib=random", *common.ONE_PASS, "--emit=quantized", "-o", quantized)
        self.tools.call("npu-compile", self.cases[name] / "model.onnx", *flags)
        return self.tools.usage("npu-compile", quantized, "-o", self.program)

    def compiler(self) -> None:
        def row(name: str) -> list[str]:
            model, calib = (self.cases[name] / file for file in ("model.onnx", "calib.npz"))
            usages = [
                self.tools.usage("npu-compile", model, *flags, "-o", self.program)
                for flags in (["--calib", calib], ["--calib=random", *common.ONE_PASS])
            ]
            usages.append(self.back_end(name))
            return [name, *(f"{u.seconds:.1f} s, {u.peak_bytes / 2**20:.0f} MiB" for u in usages)]

        header = ("model", "default flags", "`--calib random`, one pass", "its back end alone")
        common.print_table(header, map(row, self.given(*RESNETS, "yolox-nano", "whisper")))

    def scaling(self) -> None:
        common.print_table(scaling.HEADER, scaling.rows(self.tools, self.folder))

    def beside(self, name: str, theirs: int, keys: tuple[str, ...]) -> list[object]:
        """A peer's cycles and ours, on a target with these keys."""
        case, flags = self.cases[name], [f"--set={key}" for key in keys]
        wide = self.tools.timing(case, self.program, *flags, "--set=cell=int8")["cycles"]
        narrow = self.tools.timing(case, self.program, *flags)["cycles"]
        return [name, f"{theirs:,}", f"{wide:,}", f"{wide / theirs:.2f}", f"{narrow:,}"]

    def zigzag(self) -> None:
        import peer_zigzag  # Only this table needs its package.

        for name in self.given("resnet18"):
            ours = self.back_end(name).seconds
            cycles, seconds = peer_zigzag.search(self.cases[name] / "model.onnx", self.folder)
            row = self.beside(name, cycles, peer_zigzag.TARGET_KEYS)
            common.print_table(("model", "ZigZag's cycles", *OUR_CYCLES), [row])
            row = [name, f"{seconds:.0f}", f"{ours:.2f}", f"{seconds / ours:.0f}"]
            common.print_table(("model", "ZigZag's seconds", "ours", "times as fast"), [row])

    def vela(self) -> None:
        import peer_vela  # Only this table needs its package.

        def row(name: str) -> list[object]:
            cycles = peer_vela.estimate(self.cases[name] / "model.onnx", self.folder)
            return self.beside(name, cycles, peer_vela.TARGET_KEYS)

        rows = map(row, self.given(*RESNETS, "mobilenetv2"))
        common.print_table(("model", "Vela's cycles", *OUR_CYCLES), rows)

    def emulator(self) -> None:
        emulator.print_tables(self.tools, list(self.cases.values()))


def main() -> None:
    parser = common.argument_parser(__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.tools, options.cases, Path(folder))
        for table in options.tables:
            getattr(bench, table)()


if __name__ == "__main__":
    main()
