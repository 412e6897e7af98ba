"""Where a model was right and where it was wrong."""

import polars as pl

from roadpulse.labels import NOTHING
from roadpulse.maps.colours import FINE, GREY
from roadpulse.maps.page import Group, Mark, Overlay
from trainer.fitting.scores import Scores


def error_overlay(scores: Scores) -> Overlay:
    nothing, true, predicted = NOTHING.get(scores.kind, ""), pl.col("true"), pl.col("predicted")
    outcomes = (
        ("clean, rightly", GREY, (true == nothing) & (predicted == nothing)),
        ("right", FINE, (true != nothing) & (true == predicted)),
        ("wrong class", "#e69f00", (true != nothing) & (predicted != nothing) & (true != predicted)),
        ("false", "#cc79a7", (true == nothing) & (predicted != nothing)),
        ("missed", "#661100", (true != nothing) & (predicted == nothing)),
    )
    groups = [
        Group(name, colour, [_mark(**case) for case in scores.cases.filter(rows).iter_rows(named=True)])
        for name, colour, rows in outcomes
    ]
    return Overlay(scores.kind.capitalize(), [group for group in groups if group.marks])


def _mark(
    drive: str, start: float, true: str, predicted: str, lat: float | None, lon: float | None, **_: object
) -> Mark:
    points = [] if lat is None or lon is None else [(round(lat, 6), round(lon, 6))]
    return Mark(points, [f"Labelled {true}", f"Found {predicted}", f"{drive}, at {start:.1f}"])
