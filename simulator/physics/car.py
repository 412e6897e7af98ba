"""The full-car model: heave, roll and pitch of the body, and four wheels on enveloping tyres."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage, signal

from roadpulse.arrays import Floats
from roadpulse.samples import GRAVITY_MPS2
from simulator.physics.surfaces import STEP_M
from simulator.physics.vehicles import Vehicle

RATE_HZ = 476.0
TYRE_REACH_M = 0.24
ANTI_ROLL = 0.4  # the bars' roll stiffness over the springs'
LONGEST_FALL_S = 0.06
SIDES = np.array([1.0, -1.0, 1.0, -1.0])  # the wheels: front left, front right, rear left, rear right


def envelop(tracks_m: Floats, vehicle: Vehicle) -> Floats:
    """The road as the hub feels it: a round tyre bridges narrow holes, and its patch averages the rest."""
    heights_m = tracks_m.astype(np.float32)
    rolled_m = heights_m.copy()
    for shift in range(1, round(TYRE_REACH_M / STEP_M) + 1):
        lowered_m = heights_m - np.float32((shift * STEP_M) ** 2 / (2 * vehicle.tyre_radius_m))
        np.maximum(rolled_m[:, shift:], lowered_m[:, :-shift], out=rolled_m[:, shift:])
        np.maximum(rolled_m[:, :-shift], lowered_m[:, shift:], out=rolled_m[:, :-shift])
    reach = int(vehicle.patch_m / STEP_M)
    pressure = np.maximum(1 - (np.arange(-reach, reach + 1) * STEP_M / (0.6 * vehicle.patch_m)) ** 2, 0)
    return np.asarray(ndimage.convolve1d(rolled_m, pressure / pressure.sum(), output=float, mode="nearest"))


def under_wheels(felt_m: Floats, along_m: Floats, vehicle: Vehicle) -> tuple[Floats, Floats]:
    """The height and the slope (4, n) under each wheel, with the front axle at `along_m`."""
    heights_m, slopes = [], []
    for axle_m in (along_m, along_m - vehicle.wheelbase_m):
        row = (axle_m / STEP_M).astype(np.intp)
        before_m = felt_m[:, row]
        slopes.append((felt_m[:, row + 1] - before_m) / STEP_M)
        heights_m.append(before_m + slopes[-1] * (axle_m - row * STEP_M))
    return _without_pull(np.concatenate(heights_m), vehicle), np.concatenate(slopes)


def _without_pull(heights_m: Floats, vehicle: Vehicle) -> Floats:
    """A tyre cannot pull its wheel into a hole: past its static deflection, the spring must push."""
    load_n = (vehicle.body_kg / 4 + vehicle.wheel_kg) * GRAVITY_MPS2
    felt_m = heights_m.copy()
    for shift in range(2, round(LONGEST_FALL_S * RATE_HZ), 2):
        fall_m = load_n / vehicle.tyre_n_per_m + load_n / vehicle.wheel_kg * (shift / RATE_HZ) ** 2 / 2
        np.maximum(felt_m[:, shift:], heights_m[:, :-shift] - fall_m, out=felt_m[:, shift:])
    return felt_m


class Response(NamedTuple):
    """Rows are heave, roll and pitch. Roll is positive with the left side up, pitch with the nose down."""

    position: Floats
    velocity: Floats
    acceleration: Floats


class Body:
    """Linear, and solved mode by mode. Successive calls of `respond` continue one another."""

    def __init__(self, vehicle: Vehicle) -> None:
        dynamics, forcing = _state_space(vehicle)
        poles, shapes = np.linalg.eig(dynamics)
        kept = poles.imag >= 0  # a conjugate pair is twice the real part of one of them
        self._inputs = np.linalg.solve(shapes, forcing)[kept]
        self._outputs = (shapes * np.where(poles.imag > 0, 2, 1))[:3, kept]
        self._poles = poles[kept]
        self._states: list[np.typing.NDArray[np.complex128]] = []

    def respond(self, heights_m: Floats, forward_mps2: Floats, left_mps2: Floats) -> Response:
        inputs = np.vstack([heights_m, forward_mps2, left_mps2])
        forces = self._inputs.real @ inputs + 1j * (self._inputs.imag @ inputs)
        modes = np.empty_like(forces)
        for index, pole in enumerate(self._poles):
            # Exact for an input that runs straight from one sample to the next.
            decay = np.exp(pole / RATE_HZ)
            now = (decay - 1) * RATE_HZ / pole**2 - 1 / pole
            taps = [now, (decay - 1) / pole - now]
            if len(self._states) == index:
                self._states.append(np.array([(-1 / pole - now) * forces[index, 0]]))
            modes[index], self._states[index] = signal.lfilter(
                taps, [1, -decay], forces[index], zi=self._states[index]
            )
        rates = self._poles[:, None] * modes + forces
        position, velocity = (self._outputs @ modes).real, (self._outputs @ rates).real
        return Response(position, velocity, ((self._outputs * self._poles) @ rates).real)


def _state_space(vehicle: Vehicle) -> tuple[Floats, Floats]:
    """States: heave, roll, pitch, four wheels, then their rates. Inputs: four heights, two accelerations."""
    shares = np.repeat([vehicle.front_share, 1 - vehicle.front_share], 2)
    ahead_m = vehicle.wheelbase_m * (1 - shares) * [1, 1, -1, -1]
    ride_radps = 2 * np.pi * np.repeat([vehicle.front_hz, vehicle.rear_hz], 2)
    corner_kg = vehicle.body_kg * shares / 2
    travel = np.column_stack([np.ones(4), SIDES * vehicle.track_m / 2, -ahead_m, -np.eye(4)])
    springs = corner_kg * ride_radps**2
    bars = np.kron(np.diag(springs[::2]), [[1, -1], [-1, 1]]) * ANTI_ROLL / 2
    tyres = np.vstack([np.zeros((3, 4)), vehicle.tyre_n_per_m * np.eye(4)])
    stiffness = travel.T @ (np.diag(springs) + bars) @ travel + np.diag(tyres.sum(axis=1))
    damping = travel.T @ np.diag(2 * vehicle.damping * corner_kg * ride_radps) @ travel
    gyration_m2 = [1, (0.46 * vehicle.track_m) ** 2, -0.92 * ahead_m[0] * ahead_m[2]]
    inertia = np.append(vehicle.body_kg * np.array(gyration_m2), [vehicle.wheel_kg] * 4)[:, None]
    leaning = np.zeros((7, 2))
    leaning[2, 0], leaning[1, 1] = np.array([-1, 1]) * vehicle.body_kg * vehicle.height_m
    dynamics = np.block([[np.zeros((7, 7)), np.eye(7)], [-stiffness / inertia, -damping / inertia]])
    return dynamics, np.vstack([np.zeros((7, 6)), np.hstack([tyres, leaning]) / inertia])
