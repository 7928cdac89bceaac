"""Time the emulator beside ONNX Runtime: emulator.py CASE...

Times are processor time for a sample on one thread. The emulator's is that of `npu-run`, files
included, less that of a short run, which is its start-up. The best of three rounds counts.
"""

import resource
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import accuracy
import common
import numpy as np

ROUNDS = 3
FEW = 2
#: Each round runs about so long.
SECONDS = 0.3
LARGE_TARGETS = {
    "`neuron_buffer=256MiB`": ("--set=neuron_buffer=256MiB",),
    "1,024 lanes by 32,768 rows": ("--set=lanes=1024", "--set=accumulator_rows=32768"),
}


def onnx_seconds(model: Path, data: common.Arrays) -> float:
    session, samples, times = common.float_session(model, 1), list(common.samples(data)), []
    for _ in range(ROUNDS):
        start, count = time.process_time(), 0
        while time.process_time() - start < SECONDS:
            session.run(None, samples[count % len(samples)])
            count += 1
        times.append((time.process_time() - start) / count)
    return min(times)


class Timer:
    """For the programs of one case."""

    def __init__(self, tools: common.Tools, case: Path, scratch: Path) -> None:
        self.tools, self.case, self.scratch = tools, case, scratch
        self.data = {name: array[:64] for name, array in common.load(case / "test.npz").items()}
        self.float_seconds = onnx_seconds(case / "model.onnx", self.data)
        self.count = int(np.clip(SECONDS / self.float_seconds, 16, 3000))
        for count in (FEW, FEW + self.count):
            chosen = {name: each[np.arange(count) % len(each)] for name, each in self.data.items()}
            np.savez(scratch / f"{count}.npz", allow_pickle=False, **chosen)

    def whole(self, program: Path, count: int, *flags: str) -> float:
        files = ("--input", self.scratch / f"{count}.npz", "-o", self.scratch / "out.npz")
        times = []
        for _ in range(ROUNDS):
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            self.tools.call("npu-run", program, *files, "--threads=1", *flags)
            times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
        return min(times)

    def seconds(self, program: Path, *flags: str) -> float:
        few, many = (self.whole(program, count, *flags) for count in (FEW, FEW + self.count))
        return (many - few) / self.count

    def with_named_formats(self, *flags: str) -> tuple[float, common.Stats]:
        program = self.scratch / "named.npu"
        stats = self.tools.timing(self.case, program, *flags)
        return self.seconds(program), stats


def default_rows(timers: Iterator[Timer], programs: Path) -> Iterator[list[object]]:
    ratios = []
    for timer in timers:
        program = programs / f"{timer.case.name}.npu"
        if not program.exists():
            timer.tools.compile(timer.case, program)
        ours = timer.seconds(program)
        ratios.append(ours / timer.float_seconds)
        yield [
            timer.case.name,
            f"{timer.tools.stats(program)['passes_per_mac']:.2f}",
            f"{ours * 1e3:.3g}",
            f"{ratios[-1]:.2f}",
            f"{timer.seconds(program, '--simd=avx2') / ours:.2f}",
            f"{(timer.whole(program, FEW) - FEW * ours) * 1e3:.0f}",
        ]
    yield ["geometric mean", "", "", f"{statistics.geometric_mean(ratios):.2f}", "", ""]


def named_rows(timers: Iterator[Timer]) -> Iterator[list[object]]:
    for timer in timers:
        name = timer.case.name
        ours, _ = timer.with_named_formats()
        # ONNX Runtime is quickest with unsigned activations.
        theirs = onnx_seconds(accuracy.int8_model(timer.case, timer.scratch, "QUInt8"), timer.data)
        yield [name, "one pass", "ONNX Runtime's float32", f"{ours / timer.float_seconds:.2f}"]
        yield [name, "one pass", "its int8", f"{ours / theirs:.2f}"]
        if name != "mlperf-resnet8":
            continue
        for title, flags in LARGE_TARGETS.items():
            yield [name, title, "`edge`", f"{timer.with_named_formats(*flags)[0] / ours:.2f}"]
        wide, stats = timer.with_named_formats("--weights=power8")
        each = wide / stats["passes_per_mac"]
        yield [name, "`--weights power8`, for each pass", "`power4`", f"{each / ours:.2f}"]


def print_tables(tools: common.Tools, cases: list[Path], programs: Path | None = None) -> None:
    def timers(chosen: list[Path]) -> Iterator[Timer]:
        for case in chosen:
            with tempfile.TemporaryDirectory() as scratch:
                yield Timer(tools, case, Path(scratch))

    header = [
        "default flags",
        "passes a MAC",
        "ms",
        "over float32",
        "AVX2 over that",
        "start-up ms",
    ]
    with tempfile.TemporaryDirectory() as folder:
        common.print_table(header, default_rows(timers(cases), programs or Path(folder)))
    resnets = [case for case in cases if "resnet" in case.name]
    common.print_table(["model", "time of", "over", "ratio"], named_rows(timers(resnets)))


def main() -> None:
    parser = common.argument_parser(__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--programs", type=Path, help="a folder that keeps each CASE.npu")
    options = parser.parse_args()
    print_tables(options.tools, options.cases, options.programs)


if __name__ == "__main__":
    main()
