"""Makes the starter's event and surface models: `python -m simulator.starter.road`, about three minutes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import msgspec
import numpy as np
import polars as pl

from edge_infer import starter
from edge_infer.frontend import Frontend, stretches
from edge_infer.motion import Sensors
from roadpulse.findings import Kind
from roadpulse.model import Model, Part
from simulator.drive import SCENES, SimulatedDrive, simulate
from simulator.physics.defects import SHAPES
from simulator.starter.road_shapes import any_pothole, any_speed_bump
from trainer.fitting.held_out import held_out_cases
from trainer.fitting.learner import Examples
from trainer.fitting.options import Options
from trainer.fitting.recording import Recording
from trainer.fitting.scores import Scores
from trainer.learners.events import EventLearner
from trainer.learners.snippets import SnippetLearner
from trainer.learners.surfaces import SurfaceLearner

FIRST_SEED = 2_000_000  # far from any that is tested on
DRIVES, TEST_DRIVES, MINUTES = 180, 40, 4
STYLES = ("mixed", "streets", "mixed", "country", "streets", "mixed", "country", "town", "motorway")
RATES_HZ = (47, 100, 50, 100, 238)
# Railway crossings are rare, so a doubtful shock should not be taken for one.
EVENTS = (*["pothole"] * 5, *["speed_bump"] * 4, *["manhole", "light_damage"] * 2, "railway_crossing")
LEARNERS: dict[Kind, tuple[type[SnippetLearner], Options]] = {
    "event": (EventLearner, Options(thin=2000, penalty=2.0)),
    "surface": (SurfaceLearner, Options(thin=1200)),
}


def recording_of(drive: SimulatedDrive) -> Recording:
    frontend = Frontend(drive.calibration)
    motions = stretches([drive.samples], frontend)
    assert frontend.sensors is not None
    return Recording(frontend.sensors, motions, drive.labels)


def lesson(number: int) -> Recording:
    """Each has a road, a vehicle, a driver and a holder of its own."""
    scene = SCENES[STYLES[number % len(STYLES)]]
    with patch.dict(SHAPES, pothole=any_pothole, speed_bump=any_speed_bump):
        drive = simulate(
            FIRST_SEED + number,
            MINUTES,
            vehicle="random",
            scene=replace(scene, events=tuple(name for name in EVENTS if name in scene.events)),
            rate_hz=RATES_HZ[number % len(RATES_HZ)],
            gps="logger" if number % 4 else "phone",
        )
    return recording_of(drive)


def make_part(kind: Kind, gyro: bool, lessons: Sequence[Recording], tests: Sequence[Recording]) -> Part:
    """Its confusion matrix is counted on `tests`: other roads and other vehicles."""
    learner_class, options = LEARNERS[kind]
    learner = learner_class(kind, options, Sensors(min(RATES_HZ), gyro))
    examples = [learner.examples(recording) for recording in lessons]
    part = learner.train(
        Examples.join(
            [replace(some, groups=np.full(len(some), drive)) for drive, some in enumerate(examples)]
        )
    )
    cases = [held_out_cases(test, kind, np.zeros(len(test.track), int), [[part]]) for test in tests]
    scores = Scores(kind, "unseen simulated roads and vehicles", pl.concat(cases))
    print(
        f"{kind}, {'with' if gyro else 'without'} a gyroscope: simulated {scores.measure} {scores.value:.3f}"
    )
    return msgspec.structs.replace(part, origin="starter", confusion=scores.confusion(part.classes).tolist())


def main() -> None:
    recordings = [lesson(number) for number in range(DRIVES + TEST_DRIVES)]
    for kind in LEARNERS:
        parts = [make_part(kind, gyro, recordings[:DRIVES], recordings[DRIVES:]) for gyro in (True, False)]
        Model(parts, {"simulated_drives": DRIVES}).save(Path(starter.__file__).with_name(f"{kind}.model"))


if __name__ == "__main__":
    main()
