"""Runs each fold's classifier, as the car would, over the road that the fold holds out."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, product

import numpy as np
import polars as pl

from edge_infer.detector import Detection, WindowDetector
from edge_infer.methods import choose_parts, method_of
from roadpulse.arrays import Ints
from roadpulse.findings import Kind
from roadpulse.labels import Span
from roadpulse.model import Model, Part
from trainer.fitting.cases import cases_of
from trainer.fitting.gather import Material, Source
from trainer.fitting.recording import Recording, Track

CONTEXT_S = 20.0  # a detector sees this much before and after, to know the surrounding road
FoldParts = Sequence[Sequence[Part]]  # none for a fold that could not train


def held_out_cases(recording: Recording, kind: Kind, folds: Ints, parts: FoldParts) -> pl.DataFrame:
    """`folds` has one for each row of the track."""

    def detect(fold: int, start_s: float, end_s: float) -> Iterator[Detection]:
        for stretch in recording.stretches:
            if motion := stretch.between(start_s, end_s):
                for part in choose_parts(Model(list(parts[fold])), recording.sensors, motion.has_speed)[0]:
                    detector = method_of(part).detector(part, recording.sensors)
                    yield from detector.feed(motion) + detector.flush()

    return _cases(kind, recording.labels, recording.track, folds, detect)


def cases_from_windows(material: Material, source: Source, folds: Ints, parts: FoldParts) -> pl.DataFrame:
    """The same, from the windows that the examples were taken from."""

    def detect(fold: int, start_s: float, end_s: float) -> Iterator[Detection]:
        for part, stretch in product(parts[fold], source.windows or []):
            if windows := stretch[(stretch.end_s >= start_s) & (stretch.start_s <= end_s)]:
                detector = method_of(part).detector(part, material.sensors)
                assert isinstance(detector, WindowDetector)
                yield from detector.judge(windows) + detector.close()

    return _cases(material.kind, source.labels or [], source.track, folds, detect)


def _cases(
    kind: Kind,
    labels: Sequence[Span],
    track: Track,
    folds: Ints,
    detect: Callable[[int, float, float], Iterator[Detection]],
) -> pl.DataFrame:
    edges_s, found = np.concatenate([[-np.inf], (track.time_s[1:] + track.time_s[:-1]) / 2, [np.inf]]), []
    for first, last in pairwise(np.flatnonzero(np.diff(folds, prepend=-1, append=-1))):
        start_s, end_s = edges_s[first], edges_s[last]
        seen = detect(folds[first], start_s - CONTEXT_S, end_s + CONTEXT_S)
        found += [one for one in seen if start_s <= (one.start_s + one.end_s) / 2 < end_s]
    cases = cases_of(kind, found, labels, track)
    return cases.with_columns(fold=folds[track.rows_at(((cases["start"] + cases["end"]) / 2).to_numpy())])
