"""Running one kind's detector, and scoring it, without the rest of the pipeline."""

from functools import cache

import numpy as np
import polars as pl

from edge_infer import Model, starter_model
from simulator.drive import simulate
from simulator.starter.road import recording_of
from tests.support.drives import findings_of
from trainer.fitting.held_out import held_out_cases
from trainer.fitting.scores import Scores


@cache
def road_starter():
    return Model([part for part in starter_model().parts if part.kind in ("event", "surface")])


def found(drive, kind, samples=None, model=None, **arguments):
    arguments = {"calibration": drive.calibration} | arguments
    findings = findings_of(
        drive.samples if samples is None else samples, model or road_starter(), **arguments
    )
    return [finding for finding in findings if finding.kind == kind]


@cache
def recorded(seed, minutes=4, **options):
    return recording_of(simulate(seed, minutes, **{"vehicle": "random", "rate_hz": 50} | options))


def scores_on(recordings, kind, parts):
    parts = [part for part in parts if part.kind == kind]
    cases = [held_out_cases(one, kind, np.zeros(len(one.track), int), [parts]) for one in recordings]
    return Scores(kind, "unseen", pl.concat(cases))
