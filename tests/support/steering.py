"""Drives made of plain yaw-rate shapes, for the manoeuvre tests."""

from itertools import pairwise

import numpy as np

from edge_infer import Model, Pipeline, Samples, starter_model
from roadpulse.calibration import Calibration

RATE_HZ = 20
LEVEL = Calibration("calibrated", up_evidence_s=1e4, forward_evidence=1e4)


def manoeuvre_model(model=None):
    return Model([part for part in (model or starter_model()).parts if part.kind == "manoeuvre"])


def straight(seconds):
    return np.zeros(round(seconds * RATE_HZ))


def sweep(angle_deg, seconds):
    lobe = np.hanning(round(seconds * RATE_HZ)) ** 0.6
    return lobe / lobe.sum() * np.radians(angle_deg) * RATE_HZ


def shift(left_m, seconds, speed_mps):
    wave = np.sin(np.linspace(0, 2 * np.pi, round(seconds * RATE_HZ)))
    return 2 * np.pi * left_m / seconds**2 / speed_mps * wave


def driven(pieces, speed_mps, gps=True, start_s=1000.0):
    """The pieces of yaw rate end to end, between two straights. The speed may be one for each sample."""
    yaw_radps = np.concatenate([straight(20), *pieces, straight(10)])
    noise = np.random.default_rng(0).standard_normal((4, len(yaw_radps)))
    columns = {
        "timestamp": start_s + np.arange(len(yaw_radps)) / RATE_HZ,
        "x-accel": 0.2 * noise[0],
        "y-accel": speed_mps * yaw_radps + 0.2 * noise[1],
        "z-accel": 9.81 + 0.3 * noise[2],
        "x-gyro": 0 * yaw_radps,
        "y-gyro": 0 * yaw_radps,
        "z-gyro": yaw_radps + 0.003 * noise[3],
    }
    return Samples.from_columns(columns | ({"speed": speed_mps + 0 * yaw_radps} if gps else {}))


def manoeuvres_in(samples, model=None, calibration=LEVEL, cuts=()):
    pipeline, edges = (
        Pipeline(manoeuvre_model(model), calibration=calibration),
        [0, *sorted(cuts), len(samples)],
    )
    blocks = [samples[first:last] for first, last in pairwise(edges)]
    findings = [finding for block in blocks for finding in pipeline.feed(block)] + pipeline.finish()
    return [finding for finding in findings if finding.kind == "manoeuvre"]


def labels_of(findings):
    return [finding.label for finding in findings]
