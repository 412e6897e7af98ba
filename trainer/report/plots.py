"""The report's plots, as SVG."""

import io
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from roadpulse.arrays import Floats
from roadpulse.maps.colours import FINE, colours_of
from trainer.fitting.learner import Examples, Labels
from trainer.fitting.result import KindResult

MOST_DOTS_OF_A_CLASS = 250
MARKERS = "os^DvP*X"  # so that classes differ by more than colour


def discriminant_points(examples: Examples) -> tuple[Floats, Labels]:
    """Some examples on the two axes that best part the classes. With two classes, the second is jitter."""
    some = examples.thinned(MOST_DOTS_OF_A_CLASS, seed=0)
    jitter = np.random.default_rng(0).standard_normal((len(some), 2))
    if not 1 < len(set(some.labels)) < len(some):
        return jitter, some.labels
    points = LinearDiscriminantAnalysis().fit_transform(some.features, some.labels)
    return np.hstack([points, jitter])[:, :2], some.labels


def plots_of(result: KindResult) -> dict[str, bytes]:
    drawers = {"ranking": _ranking, "discriminant": _discriminant} if result.ranking else {}
    return {name: _svg(draw, result) for name, draw in drawers.items()}


def _svg(draw: Callable[[Axes, KindResult], None], result: KindResult) -> bytes:
    figure = Figure(figsize=(5.6, 3.9), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    draw(axes, result)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def _literal(text: str) -> str:
    return text.replace("_", " ").replace("$", r"\$")


def _ranking(axes: Axes, result: KindResult) -> None:
    names, lambdas = zip(*result.ranking, strict=True)
    axes.bar_label(axes.barh([_literal(name) for name in names], lambdas, color=FINE), fmt="%.2f", padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.15)
    axes.set_xlabel("Wilks' lambda so far (lower parts better)")


def _discriminant(axes: Axes, result: KindResult) -> None:
    assert result.examples is not None
    points, labels = discriminant_points(result.examples)
    (x, y), colours = points.T, colours_of(labels)
    for index, (label, colour) in enumerate(colours.items()):
        marker = MARKERS[index % len(MARKERS)]
        axes.scatter(
            x[labels == label],
            y[labels == label],
            s=16,
            c=colour,
            marker=marker,
            alpha=0.75,
            lw=0,
            label=_literal(label),
        )
    axes.set_xlabel("First discriminant")
    axes.set_ylabel("Second discriminant" if len(colours) > 2 else "Random spread")
    axes.legend(fontsize="small", framealpha=0.7)
