"""Joins samples, fixes and button levels into the rows of a drive."""

import zlib
from collections import deque
from typing import NamedTuple

from logger.recorder.imu import Run
from logger.recorder.lsm9ds1 import MPS2_PER_COUNT, RADPS_PER_COUNT, SLOT
from logger.recorder.nmea import Fix
from logger.recorder.panel import Levels
from roadpulse.drive import COLUMNS

HEADER = ",".join(COLUMNS) + "\n"
ROW = "%.4f,%.2f,%.2f,%.2f,%.3f,%.3f,%.3f,%s,%s\n"
NO_FIX = ",,,"
STALE_FIX_S = 0.5  # a fix made so long before any sample fell into a gap
MOST_WAITING = 200  # with no IMU there are no rows to take them


class Batch(NamedTuple):
    """About half a second of a drive."""

    run: Run
    fixes: dict[int, Fix]  # by row
    levels: dict[int, Levels]  # from each of these rows on, starting with row 0


class Weaver:
    """Holds fixes and button changes until the samples of their time come."""

    def __init__(self) -> None:
        self.fixes: deque[tuple[float, Fix]] = deque(maxlen=MOST_WAITING)
        self.changes: deque[tuple[float, Levels]] = deque(maxlen=MOST_WAITING)
        self._levels: Levels = (False, False)

    def weave(self, run: Run) -> Batch:
        batch, until_s = Batch(run, {}, {0: self._levels}), run.last_s + 0.49 * run.step_s
        while self.fixes and self.fixes[0][0] <= until_s:
            time_s, fix = self.fixes.popleft()
            if time_s > run.first_s - STALE_FIX_S:
                batch.fixes[_row(run, time_s)] = fix
        while self.changes and self.changes[0][0] <= until_s:
            time_s, self._levels = self.changes.popleft()
            batch.levels[_row(run, time_s)] = self._levels
        return batch


def _row(run: Run, time_s: float) -> int:
    return max(0, round((time_s - run.first_s) / run.step_s))


def text_of(batch: Batch, offset_s: float) -> str:
    """Rounded to about 1 mg and 0.06 degrees a second. Further digits would fill the card with noise."""
    run, a, g = batch.run, MPS2_PER_COUNT, RADPS_PER_COUNT
    count, first_s, step_s = len(run.slots) // SLOT.size, run.first_s + offset_s, run.step_s
    fixes, buttons = [NO_FIX] * count, [""] * count
    for row, fix in batch.fixes.items():
        cells = zip(fix[1:], (".3f", ".6f", ".6f", ".2f"), strict=True)
        fixes[row] = ",".join("" if value is None else format(value, form) for value, form in cells)
    for row, (surface, event) in batch.levels.items():
        buttons[row:] = [f"{surface:d},{event:d}"] * (count - row)
    # The chip's axes are left-handed. Mirroring x makes them right-handed.
    text = "".join(
        [
            ROW
            % (
                first_s + row * step_s,
                -ax * a,
                ay * a,
                az * a,
                -gx * g,
                gy * g,
                gz * g,
                fixes[row],
                buttons[row],
            )
            for row, (gx, gy, gz, ax, ay, az) in enumerate(SLOT.iter_unpack(run.slots))
        ]
    )
    return text.replace("-0.00,", "0.00,").replace("-0.000,", "0.000,")


def member_of(text: str) -> bytes:
    """One gzip member. The default level takes 40% longer to save 1%."""
    return zlib.compress(text.encode(), level=5, wbits=31)
