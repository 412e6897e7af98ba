"""Makes the starter's event and surface models: `python -m simulator.starter.road`, about three minutes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from edge_infer import starter
from edge_infer.frontend import Frontend, stretches
from edge_infer.motion import Sensors
from roadpulse.findings import Kind
from roadpulse.model import Model, Part
from simulator.drive import SCENES, SimulatedDrive, simulate
from simulator.starter.road_shapes import any_pothole, any_speed_bump
from trainer.fitting.held_out import held_out_cases
from trainer.fitting.learner import Examples, Learner
from trainer.fitting.options import Options
from trainer.fitting.recording import Recording
from trainer.fitting.scores import Scores
from trainer.learners.events import EventLearner
from trainer.learners.prior import lendable
from trainer.learners.surfaces import SurfaceLearner

FIRST_SEED = 2_000_000  # far from any that is tested on
DRIVES, TEST_DRIVES, MINUTES = 195, 39, 4
# Most roads are asphalt, and a shock there is more likely to be an event.
_ASPHALT = ("smooth", "smooth", "smooth", "damaged_asphalt")
_MIXED, _STREETS, _COUNTRY = SCENES["mixed"], SCENES["streets"], SCENES["country"]
STYLES = (
    *(_MIXED, _STREETS, _COUNTRY) * 2,
    replace(_STREETS, surfaces=_ASPHALT, wear=(0.7, 1.5)),
    replace(_MIXED, surfaces=_ASPHALT, wear=(0.7, 1.5)),
    replace(_COUNTRY, surfaces=_ASPHALT, wear=(0.7, 1.5), event_gap_m=(70, 150)),
    replace(_MIXED, wear=(0.8, 1.25)),
    SCENES["motorway"],
    *[replace(_COUNTRY, surfaces=_ASPHALT, limit_kmh=(65, 115), events=("pothole",))] * 2,
)
SHAPES = (("pothole", any_pothole), ("speed_bump", any_speed_bump))
RATES_HZ = (47, 100, 50, 100, 238)
# Railway crossings are rare, so a doubtful shock should not be taken for one.
EVENTS = (*["pothole"] * 6, *["speed_bump"] * 4, *["manhole", "light_damage"] * 2, "railway_crossing")


class ManyEvents(EventLearner):
    """With thousands of examples, few variants are needed, and each class may weigh nearly as it occurs."""

    gamma = 0.25  # a smoother boundary carries over better to real roads
    balance = 0.3
    variants = (2, 60)


LEARNERS: dict[Kind, tuple[type[Learner], Options]] = {
    "event": (ManyEvents, Options(thin=1500)),
    "surface": (SurfaceLearner, Options(thin=1600)),
}


def recording_of(drive: SimulatedDrive) -> Recording:
    frontend = Frontend(drive.calibration)
    motions = stretches([drive.samples], frontend)
    assert frontend.sensors is not None
    return Recording(frontend.sensors, motions, drive.labels)


def lesson(number: int) -> Recording:
    """Each has a road, a vehicle, a driver and a holder of its own."""
    scene = STYLES[number % len(STYLES)]
    drive = simulate(
        FIRST_SEED + number,
        MINUTES,
        vehicle="random",
        scene=replace(
            scene, events=tuple(name for name in EVENTS if name in scene.events), own_shapes=SHAPES
        ),
        rate_hz=RATES_HZ[number % len(RATES_HZ)],
        gps="logger" if number % 4 else "phone",
    )
    return recording_of(drive)


def learner_of(kind: Kind, gyro: bool) -> Learner:
    learner_class, options = LEARNERS[kind]
    return learner_class(kind, options, Sensors(min(RATES_HZ), gyro))


def gather() -> dict[Kind, Examples]:
    found: dict[Kind, list[Examples]] = {kind: [] for kind in LEARNERS}
    for number, recording in enumerate(map(lesson, range(DRIVES))):
        for kind, examples in found.items():
            some = learner_of(kind, gyro=True).examples(recording)
            examples.append(replace(some, groups=np.full(len(some), number)))
    return {kind: Examples.join(examples) for kind, examples in found.items()}


def make_part(kind: Kind, gyro: bool, examples: Examples, tests: Sequence[Recording]) -> Part:
    """Its confusion matrix is counted on `tests`: other roads and other vehicles."""
    learner, names = learner_of(kind, gyro), learner_of(kind, gyro=True).names
    examples = replace(examples, features=examples.features[:, [names.index(name) for name in learner.names]])
    part = learner.train(examples)
    part.arrays.update(lendable(examples, part.classes))
    cases = [held_out_cases(test, kind, np.zeros(len(test.track), int), [[part]]) for test in tests]
    scores = Scores(kind, "unseen simulated roads and vehicles", pl.concat(cases))
    print(
        f"{kind}, {'with' if gyro else 'without'} a gyroscope: simulated {scores.measure} {scores.value:.3f}"
    )
    return msgspec.structs.replace(part, origin="starter", confusion=scores.confusion(part.classes).tolist())


def main() -> None:
    tests = [lesson(DRIVES + number) for number in range(TEST_DRIVES)]
    for kind, examples in gather().items():
        parts = [make_part(kind, gyro, examples, tests) for gyro in (True, False)]
        Model(parts, {"simulated_drives": DRIVES}).save(Path(starter.__file__).with_name(f"{kind}.model"))


if __name__ == "__main__":
    main()
