"""Shifters against int4 and int8 multipliers, at the default goal: cells.py CASE... [--plot FILE]

All machines are `edge` but for their cells. The shift cell is the smaller kind, which takes only
power weights. At one chip area, the cheaper cells get as many units as fit in the int8 machine.
"""

import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

import common
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

Row = dict[str, Any]

BASELINE = ("--set", "cell=int8")
RIVALS = {"shift": "cell=shift,power_operand=weights", "int4": "cell=int4"}
COLOURS = {"shift": "#0072b2", "int4": "#e69f00"}


def units_at_one_area(tools: common.Tools, case: Path, scratch: Path) -> dict[str, int]:
    def area(settings: str) -> float:
        flags = [f"--set={setting}" for setting in settings.split(",")]
        return tools.timing(case, scratch / "area.npu", *flags)["area_mm2"]

    def most_units(settings: str, budget: float) -> int:
        # The area does not rise evenly: more units may need wider rows, or fewer ports.
        return max(n for n in range(16, 65) if area(f"{settings},units={n}") <= budget)

    budget = area("cell=int8")
    return {name: most_units(settings, budget) for name, settings in RIVALS.items()}


def compare(tools: common.Tools, case: Path, rivals: list[str], scratch: Path) -> list[Row]:
    """The int8 machine, and then each rival."""
    path = scratch / "accuracy.json"
    against = [f"--against={settings}" for settings in rivals]
    tools.compile(case, scratch / "model.npu", *BASELINE, *against, "--accuracy", path)
    return json.loads(path.read_text())["against"]


def ratios(results: dict[str, list[Row]], column: int, figure: str) -> dict[str, float]:
    """Of the cases that every machine compiles."""
    return {
        name: rows[column][figure] / rows[0][figure]
        for name, rows in results.items()
        if not any("error" in row for row in rows)
    }


def cell_text(row: Row, baseline: Row) -> str:
    if "error" in row:
        return "fails"
    cycles, energy = (row[key] / baseline[key] for key in ("cycles", "energy_pj"))
    return f"{cycles:.2f}, {energy:.2f}, {float(row['db']):.0f} dB"


def print_results(results: dict[str, list[Row]], titles: list[str]) -> None:
    table = []
    for name, (baseline, *rows) in results.items():
        cycles, energy, db = baseline["cycles"], baseline["energy_pj"] / 1e6, float(baseline["db"])
        own = f"{cycles:,}, {energy:,.0f} µJ, {db:.0f} dB"
        table.append([name, own, *(cell_text(row, baseline) for row in rows)])
    means = [
        ", ".join(
            f"{statistics.geometric_mean(ratios(results, column, figure).values()):.2f}"
            for figure in ("cycles", "energy_pj")
        )
        for column in range(1, len(titles) + 1)
    ]
    areas = [f"{row.get('area_mm2', 0):.2f} mm²" for row in next(iter(results.values()))]
    print("Cycles, energy and accuracy. A rival's first two are ratios to int8's.\n")
    common.print_table(
        ["model", "int8", *titles], [*table, ["geometric mean", "", *means], ["area", *areas]]
    )


def plot(results: dict[str, list[Row]], titles: list[str], path: Path) -> None:
    figure = Figure(figsize=(10, 1.6 + 0.27 * len(results)), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (key, label) in zip(
        panels, [("cycles", "cycles"), ("energy_pj", "energy")], strict=True
    ):
        for column, title in enumerate(titles, 1):
            own = ratios(results, column, key)
            colour = COLOURS[title.split(",")[0]]
            fill = "full" if column <= len(RIVALS) else "none"
            axes.plot(own.values(), own.keys(), "o", color=colour, fillstyle=fill, label=title)
        axes.axvline(1, color="0.3", linewidth=1)
        axes.set_xscale("log")
        limits = axes.get_xlim()
        axes.set_xticks([0.5, 0.7, 1, 1.4, 2, 3])
        axes.set_xlim(limits)
        axes.xaxis.set_major_formatter(ScalarFormatter())
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.set_xlabel(f"{label} over int8's; left of the line wins")
        axes.grid(alpha=0.3)
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = common.argument_parser(__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--plot", type=Path, help="a picture to write")
    parser.add_argument("--json", type=Path, help="a file for all figures")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        units = units_at_one_area(args.tools, args.cases[0], scratch)
        rivals = {f"{name}, same size": settings for name, settings in RIVALS.items()} | {
            f"{name}, same area: {count} units": f"{RIVALS[name]},units={count}"
            for name, count in units.items()
        }
        results = {
            case.name: compare(args.tools, case, list(rivals.values()), scratch)
            for case in args.cases
        }
    if args.json:
        args.json.write_text(json.dumps(results, indent=2))
    print_results(results, list(rivals))
    if args.plot:
        plot(results, list(rivals), args.plot)


if __name__ == "__main__":
    main()
