"""What a sensor somewhere in the cabin feels: the body's motion, the engine, and its own holder."""

import numpy as np
from scipy import signal

from roadpulse.arrays import Floats
from roadpulse.samples import GRAVITY_MPS2
from simulator.physics.car import RATE_HZ, SIDES, Body, envelop, under_wheels
from simulator.physics.chance import log_uniform, stream
from simulator.physics.driver import TICK_S
from simulator.physics.road import Road
from simulator.physics.trajectory import Trajectory
from simulator.physics.vehicles import Vehicle

IDLE_HZ = 26.0  # four cylinders at 780 rpm
GEARS_HZ_PER_MPS = np.array([14.0, 8.2, 5.6, 4.2, 3.3, 2.7])
SHIFT_HZ = 80.0
# The engine on its mounts, the holder, and the floor or dashboard.
RESONANCES_HZ = ((8.0, 14.0), (14.0, 28.0), (24.0, 48.0))
RESONANCE_GAINS = (0.6, 1.9, 3.0)


class Filter:
    """Keeps its state from one call to the next, and starts as if the first value had always been."""

    def __init__(self, sections: Floats) -> None:
        self._sections, self._state = sections, np.empty(0)

    def __call__(self, values: Floats) -> Floats:
        """Rows (channels, n)."""
        if not self._state.size:
            self._state = signal.sosfilt_zi(self._sections)[:, None] * values[None, :, :1]
        filtered, self._state = signal.sosfilt(self._sections, values, zi=self._state)
        return np.asarray(filtered)


def low_pass(cutoff_hz: float, order: int) -> Filter:
    return Filter(signal.butter(order, cutoff_hz, fs=RATE_HZ, output="sos"))


def _resonance(frequency_hz: float, damping: float, shape: tuple[float, float, float]) -> Filter:
    """`shape` weighs the high-pass, band-pass and low-pass responses."""
    radps = 2 * np.pi * frequency_hz
    powers = np.array([1, 2 * damping * radps, radps**2])
    return Filter(np.concatenate(signal.bilinear(powers * shape, powers, RATE_HZ))[None])


class Cabin:
    """Successive calls of `feel` continue one another. `looseness` scales the holder's shaking."""

    def __init__(self, road: Road, path: Trajectory, vehicle: Vehicle, seed: int, looseness: float) -> None:
        self._vehicle, self._body, self._felt_m = vehicle, Body(vehicle), envelop(road.tracks_m, vehicle)
        rng = self._rng = stream(seed, "cabin")
        self._place_m = rng.uniform((0.0, -0.4, 0.1), (0.9, 0.4, 0.6))  # from the centre of mass
        self._bushes = _resonance(rng.uniform(14, 24), 0.25, (0, 0, 1))
        give = looseness * log_uniform(rng, 0.5, 1.5)
        self._resonances = []
        for band_hz, gain in zip(RESONANCES_HZ, RESONANCE_GAINS, strict=True):
            ringing = _resonance(rng.uniform(*band_hz), rng.uniform(0.06, 0.16), (0, 1, 0))
            driven_by = rng.normal((0, 0, 1), (0.4, 0.4, 0.2))
            moves = gain * give * rng.normal((0, 0, 0.5, 0, 0, 0), (0.6, 0.6, 0.5, 0.04, 0.04, 0.02))
            self._resonances.append((ringing, driven_by, moves))
        self._rattle = give * log_uniform(rng, 0.35, 1.0) * np.array([1, 1, 1, 0.04, 0.04, 0.02])
        self._loudness, self._harshness = low_pass(6.0, 1), _resonance(5.0, 0.7, (1, 0, 0))
        self._tones = rng.normal(0, (0.5, 0.5, 0.8, 0.01, 0.01, 0.005), (3, 6)).T
        self._tones *= (vehicle.engine_mps2, vehicle.engine_mps2 / 2, log_uniform(rng, 0.03, 0.12))
        self._slow = _slow_channels(path, vehicle)
        self._slow_steps = np.diff(self._slow)

    def feel(self, time_s: Floats) -> Floats:
        """Specific force and rotation rate (6, n) in the vehicle frame, at times since the start."""
        tick = (time_s / TICK_S).astype(np.intp)
        slow = self._slow[:, tick] + self._slow_steps[:, tick] * (time_s / TICK_S - tick)
        along_m, speed_mps, firings = slow[:3]
        felt = slow[3:]
        heights_m, slopes = under_wheels(self._felt_m, along_m, self._vehicle)
        (_, roll, pitch), velocity, (heave, rolling, pitching) = self._body.respond(heights_m, *felt[:2])
        # A wheel that climbs is pushed back; if only one does, the car is turned and shoved aside too.
        pushes = self._bushes(np.array([np.ones(4), SIDES]) @ slopes * np.minimum(speed_mps / 2, 1))
        back_mps2, aside_mps2 = GRAVITY_MPS2 / 4 * pushes
        x_m, y_m, z_m = self._place_m
        shaking = np.array(
            [
                z_m * pitching - 0.8 * back_mps2,
                0.25 * aside_mps2 - z_m * rolling,
                heave + y_m * rolling - x_m * pitching,
            ]
        )
        felt[:3] += shaking
        felt[0] -= GRAVITY_MPS2 * pitch
        felt[1] += GRAVITY_MPS2 * roll
        felt[3] += velocity[1] - pitch * felt[5]
        felt[4] += velocity[2] + roll * felt[5]
        felt[5] += 0.004 * aside_mps2 + 0.04 * velocity[1]  # the latter is roll steer
        return np.asarray(felt + self._vibration(shaking, along_m, speed_mps, firings))

    def _vibration(self, shaking: Floats, along_m: Floats, speed_mps: Floats, firings: Floats) -> Floats:
        turns = np.array([firings, 2 * firings, along_m / (2 * np.pi * self._vehicle.tyre_radius_m)])
        tones = np.sin((2 * np.pi * (turns - np.floor(turns))).astype(np.float32)).astype(float)
        tones[2] *= (speed_mps / 25) ** 2  # a wheel out of balance
        rung = np.vstack([ringing(driven_by[None] @ shaking) for ringing, driven_by, _ in self._resonances])
        moves = np.column_stack([moves for _, _, moves in self._resonances])
        loudness_mps2 = self._loudness(np.abs(self._harshness(shaking[2:]))) + 0.002 * speed_mps
        rattle = self._rattle[:, None] * loudness_mps2 * self._rng.standard_normal((len(along_m), 6)).T
        return np.asarray(self._tones @ tones + moves @ rung + rattle)


def _slow_channels(path: Trajectory, vehicle: Vehicle) -> Floats:
    """At each tick: distance, speed, the engine's firings so far, and the six channels of a rigid car."""
    speed_mps, pitch_rad = path.speed_mps, -np.arctan(path.grade)
    yaw_radps, pitch_radps, roll_radps, forward_mps2 = np.gradient(
        np.array([path.heading_rad, pitch_rad, path.bank_rad, speed_mps]), TICK_S, axis=1
    )
    left_mps2 = speed_mps * yaw_radps
    gear = np.minimum((np.outer(speed_mps, GEARS_HZ_PER_MPS) > SHIFT_HZ).sum(axis=1), 5)
    firing_hz = np.maximum(IDLE_HZ, speed_mps * GEARS_HZ_PER_MPS[gear]) * 0.32 / vehicle.tyre_radius_m
    upright_mps2 = GRAVITY_MPS2 * np.cos(pitch_rad) - speed_mps * pitch_radps
    cos, sin = np.cos(path.bank_rad), np.sin(path.bank_rad)
    return np.array(
        [
            *(path.along_m, speed_mps, np.cumsum(firing_hz) * TICK_S),
            forward_mps2 - GRAVITY_MPS2 * np.sin(pitch_rad),
            left_mps2 * cos + upright_mps2 * sin,
            upright_mps2 * cos - left_mps2 * sin,
            roll_radps - yaw_radps * np.sin(pitch_rad),
            pitch_radps * cos + yaw_radps * sin,
            yaw_radps * cos - pitch_radps * sin,
        ]
    )
