"""The Pareto plot of a sweep."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from ..files import replacing
from .results import Point

Measure = Callable[[Point], float]

EXACT_MARGIN = 10  # dB

#: What shows each of the first three keys that vary.
STYLES: dict[str, list[object]] = {
    "color": ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"],
    "marker": ["o", "s", "^", "D", "v", "P"],
    "fillstyle": ["full", "none", "left", "bottom", "right", "top"],
}


def printable(text: str) -> str:
    """A file's name may hold control characters, or bytes that are no text at all."""
    return "".join(each if each.isprintable() else "?" for each in text)


def pareto_front(points: Sequence[Point], cost: Measure) -> list[Point]:
    """The points that no other beats in both cycles and cost, fastest first."""
    front: list[Point] = []
    for point in sorted(points, key=lambda point: (point.figures["cycles"], cost(point))):
        if not front or cost(point) < cost(front[-1]):
            front.append(point)
    return front


class Styles:
    def __init__(self, points: Sequence[Point]) -> None:
        values = {
            key: dict.fromkeys(str(point.settings[key]) for point in points)
            for key in points[0].settings
        }
        varying = [key for key in values if len(values[key]) > 1]
        self.table = {
            (key, value): {attribute: choice}
            for key, attribute in zip(varying, STYLES, strict=False)
            for value, choice in zip(values[key], cycle(STYLES[attribute]))
        }

    def of(self, settings: dict[str, object]) -> dict[str, object]:
        style: dict[str, object] = {"color": "0.3", "marker": "o", "linestyle": "", "markersize": 8}
        for key, value in settings.items():
            style |= self.table.get((key, str(value)), {})
        return style

    def legend(self) -> list[Line2D]:
        return [
            Line2D([], [], label=printable(f"{key} = {value}"), **self.of({key: value}))  # type: ignore[arg-type]
            for key, value in self.table
        ]


def draw(axes: Axes, points: Sequence[Point], styles: Styles, y: Measure, sign: int) -> Line2D:
    for point in points:
        axes.plot(point.figures["cycles"], y(point), **styles.of(point.settings))  # type: ignore[arg-type]
    front = pareto_front(points, lambda point: sign * y(point))
    xs, ys = [point.figures["cycles"] for point in front], list(map(y, front))
    cycles = [point.figures["cycles"] for point in points]
    if max(cycles) > 10 * min(cycles):
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("cycles for one inference")
    axes.grid(alpha=0.3)
    ring = {"marker": "o", "markersize": 16, "fillstyle": "none", "linewidth": 1}
    return axes.step(xs, ys, where="post", color="0.55", label="Pareto front", **ring)[0]  # type: ignore[arg-type]


# Settings are users' text, which must not be read as mathematics or as TeX.
@matplotlib.rc_context({"text.parse_math": False, "text.usetex": False})
def write_plot(points: Sequence[Point], title: str, path: Path) -> None:
    """Energy against cycles, and area and accuracy too where they vary."""
    panels: list[tuple[str, Measure, int]] = [
        ("energy for one inference (µJ)", lambda point: point.figures["energy_pj"] / 1e6, 1)
    ]
    if len({point.figures["area_mm2"] for point in points}) > 1:
        panels.append(("area (mm²)", lambda point: point.figures["area_mm2"], 1))
    ratios = {point.figures["db"] for point in points if "db" in point.figures}
    if len(ratios) > 1:
        # An exact point has no place on the axis, so it stands just above the others.
        top = max(filter(math.isfinite, ratios), default=0) + EXACT_MARGIN
        label = f"signal to noise (dB{f'; exact at {top:.0f}' if math.inf in ratios else ''})"
        panels.append((label, lambda point: min(point.figures["db"], top), -1))
    figure = Figure(figsize=(3.5 + 5.5 * len(panels), 5), layout="constrained")
    styles = Styles(points)
    for axes, (label, y, sign) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
    ):
        axes.set_ylabel(label)
        front = draw(axes, points, styles, y, sign)
    figure.legend(handles=[*styles.legend(), front], loc="outside right center", frameon=False)
    figure.suptitle(
        f"{printable(title)}: cycles, energy and area from a model of the machine, not from silicon"
    )
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)
