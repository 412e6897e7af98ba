"""Running the scenarios, and drawing the paper's Figures 5 to 8."""

import csv
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fleet.fusion.paper import METHODS
from simulator.fusion import scenarios
from simulator.fusion.scenarios import STEPS, Panel

FIGURES = {
    5: ("Scenario 1: every vehicle has the matrix that the server assumes", scenarios.one_matrix),
    6: ("Scenario 2: each vehicle's own matrix is unknown", scenarios.own_matrices),
    7: ("Scenario 3: a broken sensor votes at random", scenarios.broken_sensor),
    8: ("Scenario 4: the road changes", scenarios.changing_road),
}
STYLES = (
    ("#e69f00", "s", 7),
    ("#009e73", "^", 10),
    ("#0072b2", "o", 4),
    ("#cc79a7", "D", 5),
    ("#d55e00", "v", 6),
)
TABLED_VEHICLES = (2, 3, 5, 10)


def reproduce(folder: Path, segments: int, seed: int) -> Iterator[str]:
    """Writes `figure-N.png` and `curves.csv`, and yields the lines of a summary."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    panels = {number: scenario(segments, rng) for number, (_, scenario) in FIGURES.items()}
    for number, (title, _) in FIGURES.items():
        figure = Figure(figsize=(10, 4.2), layout="constrained")
        figure.suptitle(f"Figure {number}. {title} (simulated)")
        axes = figure.subplots(1, len(panels[number]), squeeze=False, sharey=True)[0]
        for axis, panel in zip(axes, panels[number], strict=True):
            _draw(axis, panel)
        axes[0].set(ylabel="share of segments classed wrongly", ylim=(0, None))
        figure.savefig(folder / f"figure-{number}.png", dpi=130)
    with (folder / "curves.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["figure", "panel", "curve", *STEPS])
        for number in FIGURES:
            for title, _, curves in panels[number]:
                writer.writerows([number, title, name, *np.round(curve, 5)] for name, curve in curves.items())

    yield f"{'Exact error rates; vehicles:':30}" + "".join(f"{count:8}" for count in TABLED_VEHICLES)
    for method in METHODS:
        exact = panels[5][0].curves[f"{method}, exact"]
        yield f"{method:30}" + "".join(f"{exact[count - 1]:8.4f}" for count in TABLED_VEHICLES)
    yield f"\n{'Simulated error rates':64}{'paper':>8}{'adaptive':>10}"
    for case, paper, adaptive in scenarios.comparisons(panels[8][0].curves, segments, rng):
        yield f"{case:64}{paper:8.3f}{adaptive:10.3f}"
    yield f"\nFigures 5 to 8 and their curves are in {folder}."


def _draw(axis: Axes, panel: Panel) -> None:
    simulated = {name: curve for name, curve in panel.curves.items() if not name.endswith("exact")}
    for (name, curve), (colour, marker, size) in zip(simulated.items(), cycle(STYLES)):
        exact = panel.curves.get(f"{name}, exact")
        axis.plot(
            STEPS, curve, color=colour, marker=marker, ms=size, linestyle="" if exact else "-", label=name
        )
        if exact:
            axis.plot(STEPS, exact, color=colour)
    axis.legend(frameon=False, title="lines are exact" if len(simulated) < len(panel.curves) else None)
    axis.set(title=panel.title, xlabel=panel.steps, xticks=list(STEPS))
    axis.spines[["top", "right"]].set_visible(False)
    axis.grid(alpha=0.25)
