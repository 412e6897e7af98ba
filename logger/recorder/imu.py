"""Keeps the IMU running through resets and bus errors, and gives its samples their times."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from logger.recorder.hardware import Hardware, Retried
from logger.recorder.lsm9ds1 import MPS2_PER_COUNT, NAME, SLOT, Lsm9ds1
from logger.recorder.timing import SampleClock
from roadpulse.errors import RoadpulseError
from roadpulse.settings.car import Imu

NoteGap = Callable[[str, float, float], None]  # the cause, and the start and end on the monotonic clock

POLL_S = {238: 0.04, 476: 0.02}  # under a third of the FIFO
SILENT_S = 0.05
CHECK_EVERY_S = 3.0
EAGER_S = 2.0  # for so long after a failure every poll tries again
RETRY_S = 1.0
OVERRUNS_A_MINUTE = 5


class Run(NamedTuple):
    """Evenly spaced samples, as the chip gave them."""

    first_s: float
    step_s: float
    slots: bytes

    @property
    def last_s(self) -> float:
        return self.first_s + (len(self.slots) // SLOT.size - 1) * self.step_s


class ImuStream:
    """`poll` it at least every 130 ms at 238 Hz, and `take` the samples when it suits."""

    def __init__(self, hardware: Hardware, settings: Imu, note_gap: NoteGap) -> None:
        self._clock, self._nominal_hz, self._note_gap = hardware.clock, settings.rate_hz, note_gap
        self._bus = Retried(lambda: hardware.open_bus(settings.bus), RETRY_S)
        self._times = SampleClock(settings.rate_hz)
        self._slots = bytearray()
        self._runs: list[Run] = []
        self._stamped_s = self._noted_s = self._retry_s = -math.inf
        self._sampled_s = self._answered_s = self._checked_s = self._clock.monotonic_s()
        self._joined = self._reading = False
        self._unwanted_bytes = 0
        self._gap_cause: str | None = None
        self._problem: str | None = None
        self._overruns_s: deque[float] = deque([-math.inf], OVERRUNS_A_MINUTE)
        self.chip: Lsm9ds1 | None = None
        self.overruns = 0
        self.gravity_mps2: float | None = None
        self.bus_bits_per_s: float | None = None

    @property
    def rate_hz(self) -> float | None:
        return 1 / self._times.period_s if self._joined else None

    def fault(self, now_s: float) -> str | None:
        if self._problem and (now_s - self._sampled_s > EAGER_S or self._stamped_s == -math.inf):
            return self._problem
        if now_s - self._overruns_s[0] < 60:
            return (
                f"{NAME}: samples are lost because the bus or the processor is too slow. "
                "Set i2c_arm_baudrate=400000 and core_freq_min in config.txt."
            )
        return None

    def poll(self, now_s: float) -> None:
        try:
            if not self._reading and now_s >= self._retry_s:
                self._mend(now_s)
            if self._reading and self.chip:
                self._drain(self.chip)
        except OSError as error:
            self._fail("bus_error", f"{NAME}: the I2C bus fails ({error.strerror}). Check the wires.")
        except RoadpulseError as error:
            self._fail("bus_error", str(error))
        if now_s - self._sampled_s > EAGER_S:  # it may last until the drive ends
            self._note_gap_until(now_s)

    def take(self, until_s: float = math.inf) -> list[Run]:
        """The samples up to a time. Those before a gap always come."""
        self._stamp(until_s)
        runs, self._runs = self._runs, []
        return runs

    def close(self) -> None:
        self._bus.close()

    def _mend(self, now_s: float) -> None:
        bus = self._bus.get(now_s)
        if bus is None:
            raise RoadpulseError(self._bus.fault)
        if self.chip and self.chip.is_running():
            self.chip.empty_fifo()
        else:
            if self.chip:
                self.chip, self._gap_cause = None, "chip_reset"
            self.chip = Lsm9ds1(bus, self._clock, self._nominal_hz)
        self._reading, self._unwanted_bytes = True, SLOT.size
        self._checked_s = self._answered_s = self._clock.monotonic_s()

    def _drain(self, chip: Lsm9ds1) -> None:
        before_s = self._clock.monotonic_s()
        slots, overrun = chip.waiting()
        after_s = self._clock.monotonic_s()
        if not slots:
            if before_s - self._answered_s > SILENT_S:
                self._was_reset()
            return
        if overrun:
            self.overruns += 1
            self._overruns_s.append(after_s)
            self._interrupt("overrun")
        data = chip.read(slots)
        self._times.count(slots, before_s, after_s)
        self._slots += data[self._unwanted_bytes :]
        self._unwanted_bytes, self._problem = 0, None
        self._sampled_s = self._answered_s = after_s
        if after_s - self._checked_s > CHECK_EVERY_S or self.bus_bits_per_s is None:
            bits = 9 * len(data) + 30 * (1 if chip.reads_in_bursts else 2 * slots)
            self.bus_bits_per_s = bits / max(self._clock.monotonic_s() - after_s, 1e-6)
            self._checked_s = after_s
            if not chip.is_running():
                self._was_reset()

    def _was_reset(self) -> None:
        self.chip = None
        self._fail("chip_reset", f"{NAME}: it answers but gives no samples. Check its supply.")

    def _fail(self, cause: str, problem: str) -> None:
        """Where a transfer stopped inside a slot is unknown, so the FIFO must be emptied."""
        self._interrupt(cause)
        now_s = self._clock.monotonic_s()
        self._reading, self._problem = False, problem
        self._retry_s = now_s + RETRY_S * (now_s - self._sampled_s > EAGER_S)

    def _interrupt(self, cause: str) -> None:
        self._stamp(math.inf)
        self._times.lose_count()
        self._joined, self._gap_cause = False, self._gap_cause or cause

    def _note_gap_until(self, end_s: float) -> None:
        if self._gap_cause and self._stamped_s > -math.inf:
            self._note_gap(self._gap_cause, max(self._stamped_s, self._noted_s), end_s)
            self._noted_s = end_s

    def _stamp(self, until_s: float) -> None:
        waiting, period_s = len(self._slots) // SLOT.size, self._times.period_s
        if not waiting:
            return
        later = math.ceil(max(0.0, self._times.newest_s - until_s) / period_s)
        if (count := waiting - later) <= 0:
            return
        last_s = self._times.newest_s - later * period_s
        if self._joined:  # spreads the fit's small corrections, so that times never step
            step_s = max((last_s - self._stamped_s) / count, period_s / 2)
            first_s = self._stamped_s + step_s
        else:
            step_s, first_s = period_s, max(last_s - (count - 1) * period_s, self._stamped_s + period_s / 2)
            self._note_gap_until(first_s)
        run = Run(first_s, step_s, bytes(self._slots[: count * SLOT.size]))
        del self._slots[: count * SLOT.size]
        self._runs.append(run)
        self._stamped_s, self._joined, self._gap_cause = run.last_s, True, None
        counts = memoryview(run.slots).cast("h")
        self.gravity_mps2 = math.hypot(*(sum(counts[axis::6]) for axis in (3, 4, 5))) * MPS2_PER_COUNT / count
