"""Runs each fold's classifier, as the car would, over the road that the fold holds out."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from edge_infer.detector import Detection
from edge_infer.methods import choose_parts, method_of
from edge_infer.motion import Motion, Sensors
from roadpulse.arrays import Ints
from roadpulse.findings import Kind
from roadpulse.model import Model, Part
from trainer.fitting.cases import cases_of
from trainer.fitting.recording import TRACK_STEP_S, Recording

CONTEXT_S = 20.0  # a detector sees this much before and after, to know the surrounding road


def held_out_cases(
    recording: Recording, kind: Kind, folds: Ints, parts: Sequence[Sequence[Part]]
) -> pl.DataFrame:
    """`folds` has one for each row of the track, and `parts` has each fold's: none if it could not train."""
    track, found = recording.track, []
    edges_s = np.concatenate([[-np.inf], (track.time_s[1:] + track.time_s[:-1]) / 2, [np.inf]])
    for first, last in pairwise(np.flatnonzero(np.diff(folds, prepend=-1, append=-1))):
        start_s, end_s = edges_s[first], edges_s[last]
        for stretch in recording.stretches:
            if stretch.time_s[0] <= end_s + TRACK_STEP_S and stretch.time_s[-1] >= start_s - TRACK_STEP_S:
                motion = stretch.between(start_s - CONTEXT_S, end_s + CONTEXT_S)
                seen = _detect(parts[folds[first]], recording.sensors, motion)
                found += [one for one in seen if start_s <= (one.start_s + one.end_s) / 2 < end_s]
    cases = cases_of(kind, found, recording.labels, track)
    return cases.with_columns(fold=folds[track.rows_at(((cases["start"] + cases["end"]) / 2).to_numpy())])


def _detect(parts: Sequence[Part], sensors: Sensors, motion: Motion) -> list[Detection]:
    chosen, _ = choose_parts(Model(list(parts)), sensors, motion.has_speed)
    detectors = [method_of(part).detector(part, sensors) for part in chosen]
    return [found for detector in detectors for found in (*detector.feed(motion), *detector.flush())]
