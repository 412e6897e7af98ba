"""Findings set against labels, one row for each: what every figure is counted from."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from edge_infer.detector import Detection
from roadpulse.labels import IGNORE, NOTHING, UNKNOWN, Span, labels_at
from trainer.fitting.presses import LONGEST_DELAY_S
from trainer.fitting.recording import TRACK_STEP_S, Track

SLACK_S = 1.0
CLEAN_M = 50.0  # so much clean road with no finding counts as one right answer, as it does for the fleet
CLEAN_S = 5.0  # where there is no speed
UNSCORED = (IGNORE, "overtake")  # an overtake counts through its two lane changes
SCHEMA = {"start": float, "end": float, "true": str, "predicted": str, "confidence": float}


class Case(NamedTuple):
    start: float
    end: float
    true: str
    predicted: str | None
    confidence: float | None = None


def cases_of(kind: str, found: Sequence[Detection], labels: Sequence[Span], track: Track) -> pl.DataFrame:
    spans = [span for span in labels if span.kind == kind]
    found = sorted((d for d in found if d.kind == kind and d.label not in UNSCORED), key=_middle_s)
    cases = (
        _surface_cases(found, spans, track) if kind == "surface" else _point_cases(kind, found, spans, track)
    )
    return placed(cases, track)


def placed(cases: Sequence[Case], track: Track) -> pl.DataFrame:
    table = pl.DataFrame(cases, schema=SCHEMA, orient="row").sort("start", "end")
    at = track[track.rows_at(((table["start"] + table["end"]) / 2).to_numpy())]
    return table.with_columns(lat=at.lat, lon=at.lon, speed=at.speed_mps).fill_nan(None)


def _middle_s(found: Detection) -> float:
    return (found.start_s + found.end_s) / 2


def _surface_cases(found: Sequence[Detection], spans: Sequence[Span], track: Track) -> list[Case]:
    """Each stretch against the label of most of its road."""
    names, codes = np.unique(labels_at(spans, "surface", track.time_s).astype(str), return_inverse=True)
    weights, cases = np.nan_to_num(track.speed_mps) + 1e-3, []
    edges = track.rows_at(np.array([(stretch.start_s, stretch.end_s) for stretch in found]))
    for stretch, (first, last) in zip(found, edges.tolist(), strict=True):
        true = str(names[np.bincount(codes[first : last + 1], weights[first : last + 1]).argmax()])
        if true != UNKNOWN:
            cases.append(Case(stretch.start_s, stretch.end_s, true, stretch.label, stretch.confidence))
    return cases


def _point_cases(kind: str, found: list[Detection], spans: Sequence[Span], track: Track) -> list[Case]:
    """One to one, those of the same class first. A finding left over is false wherever time is labelled."""
    nothing = NOTHING[kind]
    wanted = [span for span in spans if span.label not in (nothing, *UNSCORED) and _was_driven(span, track)]
    cases, left = [], sorted(wanted, key=lambda span: span.end)
    for same_class in (True, False):
        wanted, left = left, []
        for span in wanted:
            if (index := _match(span, found, same_class)) is None:
                left.append(span)
            else:
                hit = found.pop(index)
                cases.append(Case(span.start, span.end, span.label, hit.label, hit.confidence))
    cases += [Case(span.start, span.end, span.label, nothing) for span in left]
    truths = labels_at(spans, kind, np.array([_middle_s(detection) for detection in found]))
    cases += [
        Case(spare.start_s, spare.end_s, nothing, spare.label, spare.confidence)
        for spare, truth in zip(found, truths, strict=True)
        if truth != UNKNOWN
    ]
    return cases + _clean_cases(kind, cases, spans, track)


def _was_driven(span: Span, track: Track) -> bool:
    first, last = track.time_s.searchsorted([span.start - TRACK_STEP_S, span.end + TRACK_STEP_S])
    return bool(last > first)


def _match(span: Span, found: Sequence[Detection], same_class: bool) -> int | None:
    first = bisect_left(found, span.start - (LONGEST_DELAY_S if span.is_press else SLACK_S), key=_middle_s)
    for index in range(first, len(found)):
        if _middle_s(found[index]) > span.end + SLACK_S:
            break
        if not same_class or found[index].label == span.label:
            return index
    return None


def _clean_cases(kind: str, others: Sequence[Case], spans: Sequence[Span], track: Track) -> list[Case]:
    nothing = NOTHING[kind]
    cells = np.where(np.isnan(track.speed_mps), -(track.time_s // CLEAN_S), track.distance_m // CLEAN_M)
    firsts = np.flatnonzero(np.diff(cells, prepend=np.nan))
    lasts = np.append(firsts[1:], len(track)) - 1
    clean = (
        np.add.reduceat(labels_at(spans, kind, track.time_s) == nothing, firsts) > (lasts - firsts + 1) / 2
    )
    taken = track.rows_at(np.array([(case.start + case.end) / 2 for case in others]))
    clean[firsts.searchsorted(taken, "right") - 1] = False
    edges_s = zip(track.time_s[firsts[clean]], track.time_s[lasts[clean]], strict=True)
    return [Case(start_s, end_s, nothing, nothing) for start_s, end_s in edges_s]
