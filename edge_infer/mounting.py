"""Learns how the sensor sits in the car, from driving alone.

The level part of the acceleration is regressed jointly on the change of speed (forward) and on speed
times yaw rate (left), for each GPS lag. The regression's constant is gravity.
"""

import math

import numpy as np

from roadpulse.arrays import Floats
from roadpulse.calibration import Calibration, Vector
from roadpulse.samples import GRAVITY_MPS2

EPOCH_S = 5.0
TICK_S = 0.25
TICKS = round(EPOCH_S / TICK_S)
SMOOTH_TICKS = 4
LAG_TICKS = np.arange(12)  # up to 2.75 s
HISTORY_TICKS = SMOOTH_TICKS + int(LAG_TICKS[-1])
MEMORY_S = 1800.0
RECENT_S = 60.0
ASSUMED_SPEED_MPS = 5.0  # with no GPS, only the sign of speed times yaw rate matters
HARDEST_MPS2 = 6.0  # a larger change of speed is the receiver's
CALIBRATED_EVIDENCE = 10.0  # in (m/s²)²·s: about two brisk starts or turns
SETTLED_EVIDENCE = 100.0
SETTLED_EPOCHS = 4  # from then on, one epoch changes too little to be worth solving for

STILL_SPEED_MPS = 0.3
STILL_SHAKE_MPS2 = 0.1  # stands in for speed where there is none
STILL_SWAY_RADPS = 0.004
BIAS_MEMORY_S = 60.0

FALLEN_DEG = 35.0
FALLEN_SHARE = 0.88  # of gravity left along "up"; hard cornering tilts as far, but keeps it all
PUT_BACK_DEG = 8.0
SLIPPED_DEG = 15.0  # no road stays so steep for long
SLIPPED_EPOCHS = 3
TWISTED_DEG = 40.0
TWISTED_EVIDENCE = 20.0
TWISTED_GAIN = 0.6  # noise in the GPS speed explains less than this
STRAIGHT_RADPS = 0.05

# The columns of a tick.
ACCEL, GYRO, SPEED, SQUARE = slice(0, 3), slice(3, 6), 6, 7


def cross(a: Floats, b: Floats) -> Floats:
    """np.cross takes twenty times as long for one pair."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def length(vector: Floats) -> float:
    return math.hypot(*vector.tolist())


def angle_deg(a: Floats, b: Floats) -> float:
    return math.degrees(math.atan2(length(cross(a, b)), float(a @ b)))


class Mounting:
    """`learn` takes the drive an epoch at a time; `rotation` and `gyro_bias_radps` hold until the next."""

    rotation: Floats  # rows: forward, left and up, in the sensor's axes
    _history: Floats  # the last ticks, which the next epoch needs for its lags

    def __init__(self, start: Calibration, first_accel_mps2: Floats) -> None:
        self.gyro_bias_radps = np.array(start.gyro_bias_radps)
        self.gps_lag_s = start.gps_lag_s
        self.moves = self._epochs = 0
        self._bias_evidence_s = start.bias_evidence_s
        self._start = start
        if start.state == "unknown" or _has_fallen(first_accel_mps2.mean(axis=0), np.array(start.up)):
            self.moves = int(start.state != "unknown")
            self._restart(first_accel_mps2)
        else:
            self._reset(start)

    @property
    def forward_known(self) -> bool:
        return self._forward_evidence >= CALIBRATED_EVIDENCE

    def calibration(self) -> Calibration:
        def vector(values: Floats) -> Vector:
            x, y, z = np.round(values, 9).tolist()
            return x, y, z

        return Calibration(
            "calibrated" if self.forward_known else "moved" if self.moves else "level",
            vector(self.rotation[2]),
            vector(self.rotation[0]),
            vector(self.gyro_bias_radps),
            self.gps_lag_s,
            round(self._up_evidence_s, 3),
            round(self._forward_evidence, 3),
            round(self._bias_evidence_s, 3),
        )

    def learn(
        self, time_s: Floats, speed_mps: Floats, accel_mps2: Floats, gyro_radps: Floats | None = None
    ) -> None:
        """One epoch's samples, in the sensor's axes."""
        if time_s[-1] - time_s[0] < EPOCH_S / 2:
            self._history = self._history[:0]
            return
        ticks = _ticks(time_s, accel_mps2, gyro_radps, speed_mps)
        if gyro_radps is not None:
            self._learn_bias(ticks)
            ticks[:, GYRO] -= self.gyro_bias_radps
        self._epochs += 1
        due = self._forward_evidence < SETTLED_EVIDENCE or self._epochs % SETTLED_EPOCHS == 0
        if (tilted := self._has_tilted(ticks)) or (due and self._has_twisted()):
            self.moves += 1
            latest_mps2 = accel_mps2[len(accel_mps2) // 2 :]
            put_back = angle_deg(latest_mps2.mean(axis=0), np.array(self._start.up)) < PUT_BACK_DEG
            if tilted and put_back and self._start.state != "unknown":
                self._reset(self._start)
            else:
                self._restart(latest_mps2)
            return
        if self._slipped_epochs:  # nothing is learnt until it is clear whether the sensor has moved
            self._history = self._history[:0]
            return
        ticks = np.concatenate([self._history, ticks])
        self._history = ticks[-HISTORY_TICKS:]
        self._accumulate(ticks)
        if due:
            self._solve()

    def _reset(self, known: Calibration) -> None:
        up, forward = np.array(known.up), np.array(known.forward)
        self._up_evidence_s, self._forward_evidence = known.up_evidence_s, known.forward_evidence
        self._prior_up, self._prior_forward = up * known.up_evidence_s, forward * known.forward_evidence
        self._moments = np.zeros((len(LAG_TICKS), 3, 6))  # [1, along, across] by those and the acceleration
        self._recent_moments = np.zeros_like(self._moments)
        self._history = np.empty((0, SQUARE + 1))
        self._slipped_epochs = 0
        self._orient(up, forward)

    def _restart(self, accel_mps2: Floats) -> None:
        gravity = accel_mps2.mean(axis=0)
        self._reset(Calibration())
        # Any forward will do for now, but one taken from the data turns with the sensor.
        shaking = accel_mps2 - gravity
        self._orient(gravity, (shaking * shaking).sum(axis=1) @ shaking)

    def _orient(self, up: Floats, forward: Floats) -> None:
        up = up / length(up) if length(up) else self.rotation[2]
        left = cross(up, forward)
        if length(left) < 1e-9:
            left = cross(up, np.eye(3)[np.abs(up).argmin()])
        left /= length(left)
        self.rotation = np.array([cross(left, up), left, up])

    def _learn_bias(self, ticks: Floats) -> None:
        if math.isnan(fastest_mps := float(ticks[:, SPEED].max())):
            gravity = ticks[:, ACCEL].mean(axis=0)
            still = float(ticks[:, SQUARE].mean() - gravity @ gravity) < STILL_SHAKE_MPS2**2
        else:
            still = fastest_mps < STILL_SPEED_MPS
        if still and length(ticks[:, GYRO].std(axis=0)) < STILL_SWAY_RADPS:
            self._bias_evidence_s = min(self._bias_evidence_s + EPOCH_S, BIAS_MEMORY_S)
            error_radps = ticks[:, GYRO].mean(axis=0) - self.gyro_bias_radps
            self.gyro_bias_radps = self.gyro_bias_radps + error_radps * EPOCH_S / self._bias_evidence_s

    def _has_tilted(self, ticks: Floats) -> bool:
        mean = ticks.sum(axis=0) / TICKS
        tilt_deg = angle_deg(mean[ACCEL], self.rotation[2])
        straight = abs(mean[GYRO] @ self.rotation[2]) < STRAIGHT_RADPS
        self._slipped_epochs = self._slipped_epochs + int(straight) if tilt_deg > SLIPPED_DEG else 0
        return _has_fallen(mean[ACCEL], self.rotation[2]) or self._slipped_epochs >= SLIPPED_EPOCHS

    def _has_twisted(self) -> bool:
        """Of late the accelerations match the driving well, but in another direction."""
        lag = round(self.gps_lag_s / TICK_S)
        pull = self._pulls(self._recent_moments)[lag]
        if not self.forward_known or length(pull) < TWISTED_EVIDENCE:
            return False
        driving = _driving(self._recent_moments)[lag]
        return bool(length(pull) > TWISTED_GAIN * driving) and angle_deg(pull, self.rotation[0]) > TWISTED_DEG

    def _accumulate(self, ticks: Floats) -> None:
        sums = np.cumsum(ticks[:, :SPEED], axis=0)
        count = len(ticks) - HISTORY_TICKS
        smooth = (sums[SMOOTH_TICKS:] - sums[:-SMOOTH_TICKS])[:count] / SMOOTH_TICKS
        lagged = LAG_TICKS[:, None] + np.arange(count)
        before_mps, after_mps = ticks[lagged, SPEED], ticks[lagged + SMOOTH_TICKS, SPEED]
        along_mps2 = (after_mps - before_mps) / (SMOOTH_TICKS * TICK_S)
        known = np.abs(along_mps2) < HARDEST_MPS2
        rows = np.ones((len(LAG_TICKS), count, 6))
        rows[..., 1] = np.where(known, along_mps2, 0.0)
        speed_mps = np.where(known, (before_mps + after_mps) / 2, ASSUMED_SPEED_MPS)
        rows[..., 2] = speed_mps * (smooth[:, GYRO] @ self.rotation[2])
        rows[..., 3:] = smooth[:, ACCEL]
        moments = TICK_S * (rows[..., :3].transpose(0, 2, 1) @ rows)
        fading = 1 - EPOCH_S / MEMORY_S
        self._moments = fading * self._moments + moments
        self._prior_up, self._prior_forward = fading * self._prior_up, fading * self._prior_forward
        self._recent_moments = (1 - EPOCH_S / RECENT_S) * self._recent_moments + moments

    def _pulls(self, moments: Floats) -> Floats:
        """For each lag, the level direction that best explains both regressors, times its evidence."""
        means = moments[:, :1, 3:] / max(moments[0, 0, 0], TICK_S)
        centred = (moments[:, 1:, 3:] - moments[:, 1:, :1] * means) @ self.rotation[:2].T
        along, across = centred[:, 0], centred[:, 1]
        pulls: Floats = (along + across[:, ::-1] * (1, -1)) @ self.rotation[:2]
        return pulls

    def _solve(self) -> None:
        pulls = self._pulls(self._moments)
        explained = (pulls * pulls).sum(axis=1) / (_driving(self._moments) + 1)
        lag = int(explained.round(6).argmax())
        if length(pulls[lag]) > max(CALIBRATED_EVIDENCE, length(self._prior_forward) / 4):
            self.gps_lag_s = lag * TICK_S
        moments = self._moments[round(self.gps_lag_s / TICK_S)]
        forward = self._prior_forward + pulls[round(self.gps_lag_s / TICK_S)]
        gravity = np.linalg.solve(moments[:, :3] + np.diag([0.0, 1.0, 1.0]), moments[:, 3:])[0]
        up = self._prior_up + moments[0, 0] * gravity / GRAVITY_MPS2
        self._up_evidence_s, self._forward_evidence = length(up), length(forward)
        self._orient(up, forward + 1e-3 * self.rotation[0])


def _has_fallen(gravity_mps2: Floats, up: Floats) -> bool:
    return angle_deg(gravity_mps2, up) > FALLEN_DEG and bool(gravity_mps2 @ up < FALLEN_SHARE * GRAVITY_MPS2)


def _driving(moments: Floats) -> Floats:
    """For each lag, how much the regressors have varied."""
    sums = moments[:, 0, 1:3]
    varied: Floats = (
        moments[:, 1, 1] + moments[:, 2, 2] - (sums * sums).sum(axis=1) / max(moments[0, 0, 0], TICK_S)
    )
    return varied


def _ticks(time_s: Floats, accel_mps2: Floats, gyro_radps: Floats | None, speed_mps: Floats) -> Floats:
    """The mean of each channel over each tick. Slow samples serve more than one."""
    edges_s = time_s[0] + (time_s[-1] - time_s[0]) / TICKS * np.arange(TICKS)
    starts = np.searchsorted(time_s, edges_s)
    ticks = np.zeros((TICKS, SQUARE + 1))
    ticks[:, ACCEL] = np.add.reduceat(accel_mps2, starts)
    if gyro_radps is not None:
        ticks[:, GYRO] = np.add.reduceat(gyro_radps, starts)
    ticks[:, SPEED] = np.add.reduceat(speed_mps, starts)
    ticks[:, SQUARE] = np.add.reduceat(np.einsum("ij,ij->i", accel_mps2, accel_mps2), starts)
    ticks /= np.maximum(np.append(starts[1:], len(time_s)) - starts, 1)[:, None]
    return ticks
