"""A model's findings in one drive, and which of them are worth a person's look."""

from typing import Any

import numpy as np
import polars as pl

from edge_infer.detector import Detection
from roadpulse.findings import Finding
from roadpulse.labels import DEFAULT_LABELS, Span
from roadpulse.maps.colours import colours_of
from roadpulse.model import Model
from trainer.fitting.cases import cases_of
from trainer.fitting.presses import LONGEST_DELAY_S
from trainer.studio.labelling import spans_of
from trainer.studio.opened import Opened

PLACE = ("kind", "start", "end", "true", "predicted", "confidence", "lat", "lon")


def review(opened: Opened, model: Model) -> dict[str, Any]:
    """Both lists hold places to look at, most worthwhile first. `true` is null for a bare finding."""
    everything, left_out = opened.findings(model)
    found = [it for it in everything if it.kind in DEFAULT_LABELS and it.label]
    spans = spans_of(opened.drive)
    labelled = _are_labelled(found, spans)
    order = sorted(range(len(found)), key=lambda at: (labelled[at], found[at].confidence or 0))
    return {
        "uncertain": [_place(found[at]) for at in order],
        "disagreements": _disagreements(opened, found, spans, set(DEFAULT_LABELS) - set(left_out)),
        "colours": colours_of(str(it.label) for it in found),
        "left_out": left_out,
        "was_fitted_on": opened.drive.has_trained(model),
    }


def _place(it: Finding) -> dict[str, Any]:
    return dict(
        zip(PLACE, (it.kind, it.start, it.end, None, it.label, it.confidence, it.lat, it.lon), strict=True)
    )


def _are_labelled(found: list[Finding], spans: list[Span]) -> list[bool]:
    kinds = np.array([span.kind for span in spans], dtype=str)
    starts = np.array([span.start - LONGEST_DELAY_S * span.is_press for span in spans])
    ends = np.array([span.end for span in spans])
    middles = ((it.kind, (it.start + it.end) / 2) for it in found)
    return [bool(((starts <= at) & (at <= ends) & (kinds == kind)).any()) for kind, at in middles]


def _disagreements(
    opened: Opened, found: list[Finding], spans: list[Span], kinds: set[str]
) -> list[dict[str, Any]]:
    """Counted as the scores count them. Where the model is surest, a label is likeliest to be wrong."""
    detections = [Detection(it.end, it.kind, it.label, it.confidence, it.start, it.end) for it in found]
    places = [
        place
        for kind in sorted(kinds & {span.kind for span in spans})
        for place in cases_of(kind, detections, spans, opened.recording.track)
        .filter(pl.col("true") != pl.col("predicted"))
        .with_columns(kind=pl.lit(kind))
        .select(PLACE)
        .iter_rows(named=True)
    ]
    return sorted(places, key=lambda place: -(place["confidence"] or 0))
