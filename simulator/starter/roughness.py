"""Makes the starter's roughness parts: `python -m simulator.starter.roughness`."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge

from edge_infer import roughness, starter
from edge_infer.frontend import Frontend, stretches
from roadpulse.arrays import Floats
from roadpulse.model import Model, Part
from simulator.drive import SimulatedDrive, simulate
from simulator.physics.surfaces import STEP_M
from trainer.roughness.golden_car import iri_m_per_km

DRIVES = 160
KM_EACH = 2.0
SPEEDS_KMH = (16, 130)
RATES_HZ = {20.0: (50, 100, 238), 4.0: (10, 20)}  # by bandwidth; the second serves slow phones
RIDGE = 0.003  # for each segment; real roads have other spectra, so no band may weigh too much


def true_iri(drive: SimulatedDrive, start_s: Floats, end_s: Floats) -> Floats:
    """The mean of the two wheel tracks, over the road under the middle of the car at those times."""
    along_m = (
        np.interp([start_s, end_s], drive.path.time_s, drive.path.along_m) - drive.vehicle.wheelbase_m / 2
    )
    return np.asarray(
        np.mean([iri_m_per_km(track_m, STEP_M, *along_m) for track_m in drive.road.tracks_m], axis=0)
    )


def measure(seed: int, bandwidth_hz: float) -> tuple[list[roughness.Segment], Floats]:
    chance = np.random.default_rng(seed)
    speed_kmh, rate_hz = chance.uniform(*SPEEDS_KMH), int(chance.choice(RATES_HZ[bandwidth_hz]))
    minutes = 60 * KM_EACH / speed_kmh
    drive = simulate(seed, minutes, vehicle="random", scene="roughness", speed_kmh=speed_kmh, rate_hz=rate_hz)
    frontend, found = Frontend(drive.calibration), []
    for stretch in stretches([drive.samples], frontend):
        assert frontend.sensors
        segments = roughness.Segments(bandwidth_hz, frontend.sensors)
        found += segments.feed(stretch) + segments.flush()
    return found, true_iri(drive, *np.array([(one.start_s, one.end_s) for one in found]).T)


def fit_part(bandwidth_hz: float) -> Part:
    measured = [measure(seed, bandwidth_hz) for seed in range(DRIVES)]
    segments = [segment for found, _ in measured for segment in found]
    levels, terms = zip(*(roughness.terms(one.levels_mps2, one.speed_mps) for one in segments), strict=True)
    wanted = np.log(np.concatenate([iri for _, iri in measured])) - levels
    ridge = Ridge(RIDGE * len(segments)).fit(np.array(terms)[:, 1:], wanted)
    weights = np.append(ridge.intercept_, ridge.coef_)
    level, corrections = roughness.terms(segments[0].levels_mps2, roughness.REFERENCE_MPS / 2)
    return Part(
        kind="roughness",
        method="roughness",
        origin="starter",
        channels=["speed"],
        bandwidth_hz=bandwidth_hz,
        settings={"gain": 1.0},
        arrays={
            "weights": weights,
            "test_levels": segments[0].levels_mps2,
            "test_log_iri": np.array(level + corrections @ weights),
        },
    )


if __name__ == "__main__":
    Model([fit_part(bandwidth_hz) for bandwidth_hz in RATES_HZ]).save(
        Path(starter.__file__).with_name("roughness.model")
    )
