"""For other programs: plain samples in, and either typed happenings or the vehicle frame out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from edge_infer.frontend import Frontend
from edge_infer.happenings import (
    Avoidance,
    Happening,
    LaneChange,
    Overtake,
    OwnManoeuvre,
    RoadEvent,
    Roughness,
    Surface,
    Turn,
    UTurn,
    happening_of,
)
from edge_infer.manoeuvres.lanes import Lane
from edge_infer.methods import check_model
from edge_infer.motion import Motion
from edge_infer.pipeline import Pipeline
from edge_infer.starter import starter_model
from roadpulse.arrays import Floats
from roadpulse.calibration import Calibration
from roadpulse.errors import RoadpulseError
from roadpulse.findings import KINDS, Finding, Kind
from roadpulse.model import Model
from roadpulse.samples import Samples

__all__ = [
    "Avoidance", "Happening", "Lane", "LaneChange", "Live", "Overtake", "OwnManoeuvre", "RoadEvent",
    "Roughness", "Surface", "Turn", "UTurn", "VehicleFrame", "VehicleSample",
]  # fmt: skip

BATCH_S = 0.25  # samples are gathered for so long, as many cost little more than one
T = TypeVar("T")


class _Fed(ABC, Generic[T]):
    def __init__(self, frontend: Frontend) -> None:
        self._frontend = frontend
        self._held: list[tuple[float, ...] | Floats] = []  # rows and tables of time, accel, gyro and GPS
        self._held_since_s = self._now_s = -math.inf
        self._has_gyro: bool | None = None

    @property
    def calibration(self) -> Calibration:
        """The mounting as learnt so far. Pass it in next time, and nothing needs learning again."""
        return self._frontend.calibration

    def feed(
        self,
        time_s: float,
        accel_mps2: Sequence[float],
        gyro_radps: Sequence[float] | None = None,
        *,
        lat: float | None = None,
        lon: float | None = None,
        speed_mps: float | None = None,
    ) -> list[T]:
        """One sample in the sensor's own axes, with gravity. Give GPS values only when a fix is new.

        A bad sample raises RoadpulseError and changes nothing, so feeding can go on.
        """
        gyro = (0.0, 0.0, 0.0) if gyro_radps is None else gyro_radps
        if len(accel_mps2) != 3 or len(gyro) != 3 or not math.isfinite(time_s + sum(accel_mps2) + sum(gyro)):
            raise RoadpulseError(
                "A sample needs a time and three finite values for each sensor. Leave it out."
            )
        fix = (math.nan if value is None else float(value) for value in (lat, lon, speed_mps))
        return self._hold(
            (time_s, *accel_mps2, *gyro, math.nan, *fix), time_s, time_s, gyro_radps is not None
        )

    def feed_block(self, samples: Samples) -> list[T]:
        """Many at once, with the same results. They are copied, so the arrays may be used again."""
        if not len(samples):
            return []
        time_s, has_gyro = samples.time_s, samples.gyro_radps is not None
        gyro = np.zeros((len(time_s), 3)) if samples.gyro_radps is None else samples.gyro_radps
        gps = (samples.gps_time_s, samples.lat, samples.lon, samples.speed_mps)
        table = np.column_stack([time_s, samples.accel_mps2, gyro, *gps])
        if not (np.isfinite(table[:, :7]).all() and (time_s[1:] > time_s[:-1]).all()):
            raise RoadpulseError(
                "A block needs rising times and finite readings. Leave out the rows at fault."
            )
        return self._hold(table, float(time_s[0]), float(time_s[-1]), has_gyro)

    def finish(self) -> list[T]:
        """At the end of the drive: whatever is still open."""
        return self._drain() + self._finish()

    def _hold(
        self, rows: tuple[float, ...] | Floats, first_s: float, last_s: float, has_gyro: bool
    ) -> list[T]:
        if first_s <= self._now_s:
            raise RoadpulseError(
                f"The time {first_s} does not follow {self._now_s}. Use a clock that only rises."
            )
        if self._has_gyro not in (None, has_gyro):
            raise RoadpulseError("Only some samples have a rotation rate. Give it with all of them or none.")
        self._now_s, self._has_gyro = last_s, has_gyro
        if not self._held:
            self._held_since_s = first_s
        self._held.append(rows)
        return self._drain() if last_s - self._held_since_s >= BATCH_S else []

    def _drain(self) -> list[T]:
        if not self._held:
            return []
        table, self._held = np.vstack(self._held, dtype=float), []
        gps_time_s, lat, lon, speed_mps = table[:, 7:].T
        gyro_radps, buttons = table[:, 4:7] if self._has_gyro else None, np.zeros((len(table), 2))
        return self._take(
            Samples(table[:, 0], table[:, 1:4], gyro_radps, gps_time_s, lat, lon, speed_mps, buttons)
        )

    @abstractmethod
    def _take(self, samples: Samples) -> list[T]: ...

    @abstractmethod
    def _finish(self) -> list[T]: ...


class Live(_Fed[Happening]):
    """Tells what the car does and drives over. `kinds` saves the work of those that are not wanted."""

    def __init__(
        self,
        model: Model | None = None,
        *,
        kinds: Kind | Collection[Kind] = KINDS,
        calibration: Calibration | None = None,
    ) -> None:
        kinds = [kinds] if isinstance(kinds, str) else kinds
        if unknown := set(kinds) - set(KINDS):
            raise RoadpulseError(f"There is no kind {min(unknown)!r}. Give a list from {', '.join(KINDS)}.")
        model = model or starter_model()
        model = Model([part for part in model.parts if part.kind in kinds], model.made)
        check_model(model)
        self._pipeline = Pipeline(model, calibration=calibration)
        self._lane: Lane | None = None
        super().__init__(self._pipeline.frontend)

    @property
    def lane(self) -> Lane | None:
        """Now, with a confidence that has decayed since the last manoeuvre. None before any sample."""
        return self._lane and self._lane.at(self._now_s)

    @property
    def left_out(self) -> dict[Kind, str]:
        """The kinds that these samples cannot feed, each with the reason."""
        return self._pipeline.left_out

    def _take(self, samples: Samples) -> list[Happening]:
        self._lane = self._lane or Lane(0, 1.0, float(samples.time_s[0]))
        return self._tell(self._pipeline.feed(samples))

    def _finish(self) -> list[Happening]:
        return self._tell(self._pipeline.finish())

    def _tell(self, findings: list[Finding]) -> list[Happening]:
        for finding in findings:
            if finding.lane is not None and finding.lane_confidence is not None:
                self._lane = Lane(finding.lane, finding.lane_confidence, finding.end)
        return [happening for happening in map(happening_of, findings) if happening]


class VehicleSample(NamedTuple):
    """x forward, y left, z up."""

    time_s: float
    accel_mps2: list[float]  # with gravity
    gyro_radps: list[float] | None  # less its bias
    forward_known: bool  # until then z is right, but x and y are any level pair


class VehicleFrame(_Fed[VehicleSample]):
    """Gives every sample back, turned into the car's axes."""

    def __init__(self, calibration: Calibration | None = None) -> None:
        super().__init__(Frontend(calibration))

    def _take(self, samples: Samples) -> list[VehicleSample]:
        return _rows(self._frontend.feed(samples))

    def _finish(self) -> list[VehicleSample]:
        return _rows(self._frontend.flush())


def _rows(motions: Iterable[Motion]) -> list[VehicleSample]:
    rows: list[VehicleSample] = []
    for motion in motions:
        gyro_radps = [None] * len(motion) if motion.gyro_radps is None else motion.gyro_radps.tolist()
        columns = (
            motion.time_s.tolist(),
            motion.accel_mps2.tolist(),
            gyro_radps,
            motion.forward_known.tolist(),
        )
        rows += map(VehicleSample, *columns)
    return rows
