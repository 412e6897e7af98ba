"""Tells a moving car from a parked one, with or without a fix."""

from logger.recorder.lsm9ds1 import MPS2_PER_COUNT
from logger.recorder.rows import Batch

SURELY_MOVING_MPS = 5.0  # beside walls a receiver at rest invents lower speeds
SURELY_STANDING_MPS = 0.5
SPEED_LASTS_S = 2.0
SMOOTHING_S = 0.08  # averages an idling engine away, and leaves the body's sway
SWAY_MPS2 = 0.2
CONVINCED_S = 3.0  # longer than a slammed door or a passing lorry rocks the car


class Standstill:
    def __init__(self) -> None:
        self._speed_mps, self._speed_s, self._evidence_s = 0.0, float("-inf"), 0.0

    def is_moving(self, batch: Batch) -> bool:
        run = batch.run
        for fix in batch.fixes.values():
            if fix.speed_mps is not None:
                self._speed_mps, self._speed_s = fix.speed_mps, run.last_s
        known = run.last_s - self._speed_s < SPEED_LASTS_S
        if known and not SURELY_STANDING_MPS < self._speed_mps < SURELY_MOVING_MPS:
            stirs = self._speed_mps >= SURELY_MOVING_MPS
        else:
            stirs = _sway_mps2(batch) > SWAY_MPS2
        seconds = run.last_s - run.first_s + run.step_s
        self._evidence_s = min(max(0.0, self._evidence_s + (seconds if stirs else -seconds)), CONVINCED_S)
        return self._evidence_s >= CONVINCED_S


def _sway_mps2(batch: Batch) -> float:
    """The widest range of the smoothed acceleration on any axis."""
    counts, width = memoryview(batch.run.slots).cast("h"), round(SMOOTHING_S / batch.run.step_s)
    widest = 0
    for axis in (counts[3::6], counts[4::6], counts[5::6]):
        sums = [sum(axis[first : first + width]) for first in range(0, len(axis) - width + 1, width)] or [0]
        widest = max(widest, max(sums) - min(sums))
    return widest * MPS2_PER_COUNT / width
