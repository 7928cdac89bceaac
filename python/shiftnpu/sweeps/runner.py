"""Plans a sweep, and hands its work to an executor."""

import itertools
import json
import math
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._native import Error
from ..files import Data, Model, StrPath, data_file, model_file
from . import fingerprint, jobs
from .results import Point, mark_front, write_csv


@dataclass
class Task:
    point: Point
    settings: jobs.Settings
    quantized: Path
    result: Path


def expand(grid: Mapping[str, Sequence[Any]]) -> list[Point]:
    for key, values in grid.items():
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise Error(f"the grid's {key!r} must be a list of one value or more, not {values!r}")
    return [Point(dict(zip(grid, row, strict=True))) for row in itertools.product(*grid.values())]


def within_area(points: list[Point], fixed: jobs.Settings, most: float) -> list[Point]:
    """A point whose machine cannot exist stays, so that its row says why."""

    def area_of(point: Point) -> float:
        try:
            return jobs.area_of({**fixed, **point.settings})
        except Error:
            return -math.inf

    if not most > 0:
        raise Error(f"the greatest area must be above 0 mm², not {most}")
    areas = list(map(area_of, points))
    if min(areas) > most:
        raise Error(f"no point is within {most:g} mm²; the smallest has {min(areas):.2f}")
    return [point for point, area in zip(points, areas, strict=True) if area <= most]


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


def execute(tasks: list[Task], model: str, calib: str, executor: Executor) -> None:
    """Quantizes for each group of points, and measures its points as soon as that is done."""
    pending: dict[Future[None], list[Task]] = {}

    def submit(waiting: list[Task], job: Callable[..., None], *arguments: object) -> None:
        pending[executor.submit(job, *arguments)] = waiting

    groups = defaultdict(list)
    for task in tasks:
        groups[task.quantized].append(task)
    try:
        for path, group in groups.items():
            options = jobs.quantizer_options(group[0].settings)
            submit(group, jobs.quantize, model, calib, options, path)
        quantizing = set(pending)
        while pending:
            show_progress(f"sweep: {sum(map(len, pending.values()))} of {len(tasks)} points left")
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                for task in pending.pop(future):
                    if error := future.exception():
                        task.point.error = str(error) or repr(error)
                    elif future in quantizing:
                        submit([task], jobs.measure, task.quantized, task.settings, task.result)
    finally:
        show_progress("")
        for future in pending:
            future.cancel()


def sweep(
    model: Model,
    calib: Data,
    grid: Mapping[str, Sequence[Any]],
    out: StrPath,
    *,
    max_area: float | None = None,
    executor: Executor | None = None,
    **fixed: Any,
) -> list[Point]:
    """Compile at every point of `grid`, and write `sweep.csv` and `pareto.png` in the folder `out`.

    A key of `grid` or of `fixed` is an option of `compile`, a key of the target, or `array`, which
    sets both `units` and `lanes`. A point that fails has an `error`, and the others go on. Called
    again, it does only what `out` lacks. An executor's workers must see the same files.
    Points of more than `max_area` square millimetres are left out, and never compiled.
    """
    points = expand(grid)
    if max_area is not None:
        points = within_area(points, fixed, max_area)
    folder = Path(out).absolute()
    cache = folder / "cache"
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        source, data = model_file(model, Path(scratch)), data_file(calib, Path(scratch, "calib"))
        Path(source).stat()  # A missing model is the caller's mistake, and not each point's.
        inputs = fingerprint.of_inputs(source, data)
        tasks = []
        for point in points:
            settings = fixed | point.settings
            settings |= jobs.files_of(settings)
            shared = fingerprint.of_settings(inputs, jobs.quantizer_options(settings))
            own = fingerprint.of_settings(inputs, settings)
            tasks.append(Task(point, settings, cache / f"{shared}.mlir", cache / f"{own}.point"))
        left = [task for task in tasks if not task.result.exists()]
        with nullcontext(executor) if executor else ProcessPoolExecutor() as workers:
            data = data if data == "random" else str(Path(data).absolute())
            execute(left, str(Path(source).absolute()), data, workers)

    for task in tasks:
        if task.point.error is None:
            task.point.figures = json.loads(task.result.read_text())
    mark_front(points)
    write_results(points, Path(source).name, folder)
    return points


def write_results(points: list[Point], title: str, folder: Path) -> None:
    # Matplotlib is slow to import, and every tool's launcher imports this package.
    from .plot import write_plot

    write_csv(points, folder / "sweep.csv")
    if measured := [point for point in points if point.error is None]:
        write_plot(measured, title, folder / "pareto.png")
    else:
        (folder / "pareto.png").unlink(missing_ok=True)
