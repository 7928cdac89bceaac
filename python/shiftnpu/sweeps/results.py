"""The points of a sweep, and their table."""

import csv
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..files import replacing

FIGURES = (
    "cycles",
    "interval_cycles",
    "utilization",
    "passes_per_mac",
    "dram_bytes",
    "energy_pj",
    "db",
    "area_mm2",
)


@dataclass
class Point:
    #: Its value for each key of the grid.
    settings: dict[str, Any]
    #: For one inference, and `db` for the worst output's ratio of signal to noise.
    figures: dict[str, float] = field(default_factory=dict)
    #: Why it has no figures.
    error: str | None = None
    #: Whether no other point beats it in cycles, energy, area or accuracy, and loses in none.
    on_front: bool = False


def mark_front(points: Sequence[Point]) -> None:
    def costs(point: Point) -> list[float]:
        figures = point.figures
        return [figures["cycles"], figures["energy_pj"], figures["area_mm2"], -figures.get("db", 0)]

    measured = [(point, costs(point)) for point in points if point.error is None]
    for point, own in measured:
        point.on_front = not any(
            other != own and all(map(operator.le, other, own)) for _, other in measured
        )


def cell(value: object) -> object:
    if isinstance(value, int | float):
        return f"{value:.12g}"
    # A spreadsheet would run such text as a formula.
    text = "" if value is None else str(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def write_csv(points: Sequence[Point], path: Path) -> None:
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(cell, [*points[0].settings, *FIGURES, "on_front", "error"]))
        for point in points:
            figures = map(point.figures.get, FIGURES)
            row = [*point.settings.values(), *figures, int(point.on_front), point.error]
            writer.writerow(map(cell, row))
