"""The points of a sweep, and their table."""

import csv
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
)


@dataclass
class Point:
    #: Its value for each key of the grid.
    settings: dict[str, Any]
    #: For one inference, and `db` for the worst output's ratio of signal to noise.
    figures: dict[str, float] = field(default_factory=dict)
    #: Why it has no figures.
    error: str | None = None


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
        writer.writerow(map(cell, [*points[0].settings, *FIGURES, "error"]))
        for point in points:
            row = [*point.settings.values(), *map(point.figures.get, FIGURES), point.error]
            writer.writerow(map(cell, row))
