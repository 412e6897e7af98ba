"""Simulated drives and a model, made once for each test process."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from edge_infer import Pipeline
from simulator.drive import simulate
from trainer.drives import open_drives
from trainer.fitting.fit import fit
from trainer.fitting.options import Options

simulated = cache(simulate)


def findings_of(samples, model=None, cuts=(), **arguments):
    pipeline, edges = Pipeline(model, **arguments), [0, *sorted(cuts), len(samples)]
    blocks = (samples[first:last] for first, last in pairwise(edges))
    return [finding for block in blocks for finding in pipeline.feed(block)] + pipeline.finish()


def turned(samples, rotation, from_row=0):
    accel_mps2, gyro_radps = samples.accel_mps2.copy(), samples.gyro_radps.copy()
    for axes in (accel_mps2, gyro_radps):
        axes[from_row:] = rotation.apply(axes[from_row:])
    return replace(samples, accel_mps2=accel_mps2, gyro_radps=gyro_radps)


def without_gps(samples, rows=slice(None), names=("gps_time_s", "lat", "lon", "speed_mps")):
    columns = {name: getattr(samples, name).copy() for name in names}
    for column in columns.values():
        column[rows] = np.nan
    return replace(samples, **columns)


@pytest.fixture(scope="session")
def road_folder(tmp_path_factory):
    """Three short drives on different roads, with surface and event labels."""
    folder = tmp_path_factory.mktemp("roads")
    for seed in (1, 2, 3):
        drive = simulated(seed, 5, rate_hz=50)
        replace(drive, labels=[span for span in drive.labels if span.kind != "manoeuvre"]).save(folder)
    return folder


@pytest.fixture(scope="session")
def paper_result(road_folder):
    return fit(open_drives([road_folder]), Options(preset="paper"))
