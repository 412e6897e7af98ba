"""The accelerometer and gyroscope die of an LSM9DS1, at register level."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from roadpulse.arrays import Floats
from roadpulse.samples import GRAVITY_MPS2
from simulator.chips.bus import NO_ACKNOWLEDGE, bus_error

Signal = Callable[[Floats], Floats]  # monotonic times to rows of m/s² then rad/s, in right-handed axes

WHO_AM_I, CTRL_REG1_G, ORIENT_CFG_G, OUT_TEMP, OUT_G = 0x0F, 0x10, 0x13, 0x15, 0x18
CTRL_REG4, CTRL_REG5_XL, CTRL_REG6_XL, CTRL_REG8, CTRL_REG9 = 0x1E, 0x1F, 0x20, 0x22, 0x23
OUT_XL, FIFO_CTRL, FIFO_SRC = 0x28, 0x2E, 0x2F
AFTER_RESET = {WHO_AM_I: 0x68, CTRL_REG4: 0x38, CTRL_REG5_XL: 0x38, CTRL_REG8: 0x04}
RESERVED = {0x00, 0x01, 0x02, 0x03, 0x0E, 0x25, *range(0x38, 0x80)}
GYRO_RATES_HZ = (0, 14.9, 59.5, 119, 238, 476, 952, 0)
ACCEL_RATES_HZ = (0, 10, 50, 119, 238, 476, 952, 0)
MG_PER_COUNT = (0.061, 0.732, 0.122, 0.244)
MDPS_PER_COUNT = (8.75, 17.5, math.inf, 70.0)
STOP_WHEN_FULL, CONTINUOUS = 1, 6
SLOTS, SLOT_BYTES = 32, 12
UNSETTLED_SAMPLES = 15
REBOOT_S = 0.01
RENDERED_SAMPLES = 2048


@dataclass(frozen=True)
class ImuQuirks:
    clock_error: float = 0.0  # 0.05 runs 5% fast
    burst_pops: bool = True  # False: one transfer takes one slot off the FIFO, however long it is
    empty_repeats: bool = True  # False: an empty FIFO reads as zeros
    reading_clears_overrun: bool = True  # False: only bypass mode does
    accel_write_stops_gyro: bool = False  # as the datasheet has it


class Lsm9ds1:
    """Samples are numbered from when the rate was set, and made only when they are read."""

    def __init__(self, now_s: Callable[[], float], signal: Signal, quirks: ImuQuirks | None = None) -> None:
        self._now_s, self._signal, self.quirks = now_s, signal, quirks or ImuQuirks()
        self.reset()

    def reset(self) -> None:
        """As after a dip in the supply: it still answers, but measures nothing."""
        self.registers = bytearray(0x80)
        for register, value in AFTER_RESET.items():
            self.registers[register] = value
        self._deaf_until_s = -math.inf
        self._last_slot = bytes(SLOT_BYTES)
        self._restart_sampling()

    def write(self, register: int, data: bytes) -> None:
        self._catch_up()
        register &= 0x7F
        for value in data:
            self._write_one(register, value)
            register += self._increments()

    def read(self, register: int, length: int) -> bytes:
        self._catch_up()
        register &= 0x7F
        if register == FIFO_SRC and length == 1:
            return bytes((self._fifo_source(),))
        slots, rest = divmod(length, SLOT_BYTES)
        whole_slots = register == OUT_G and not rest and 0 < slots <= self._unread
        if whole_slots and self.quirks.burst_pops and self._gyro_on() and self._increments():
            return self._pop(slots)  # what the walk below would give, only faster
        data, slot, popped = bytearray(), self._slot(), False
        for _ in range(length):
            data.append(self._byte(register, slot))
            if register == OUT_XL + 5 and self._unread and (self.quirks.burst_pops or not popped):
                self._pop(1)
                slot, popped = self._slot() if self.quirks.burst_pops else slot, True
            register = self._after(register)
        return bytes(data)

    def _write_one(self, register: int, value: int) -> None:
        if register in RESERVED:
            raise AssertionError(f"Writing the reserved register {register:#04x} may damage a real chip.")
        if register == CTRL_REG8 and value & 0x01:
            self.reset()
            self._deaf_until_s = self._now_s() + REBOOT_S
            return
        if register != WHO_AM_I:
            self.registers[register] = value
        if register == CTRL_REG6_XL and self.quirks.accel_write_stops_gyro:
            self.registers[CTRL_REG1_G] &= 0x1F
        if register in (CTRL_REG1_G, CTRL_REG6_XL):
            self._restart_sampling()
        elif register in (FIFO_CTRL, CTRL_REG9):
            if not self._fifo_mode():
                self._unread, self._overrun = 0, False
            self._spoilt = self._made  # the first sample after a change of mode

    def _gyro_on(self) -> bool:
        return self.registers[CTRL_REG1_G] >= 0x20

    def _increments(self) -> bool:
        return bool(self.registers[CTRL_REG8] & 0x04)

    def _fifo_mode(self) -> int:
        mode = self.registers[FIFO_CTRL] >> 5
        return mode if self.registers[CTRL_REG9] & 0x02 and mode in (STOP_WHEN_FULL, CONTINUOUS) else 0

    def _restart_sampling(self) -> None:
        nominal_hz = (
            GYRO_RATES_HZ[self.registers[CTRL_REG1_G] >> 5]
            or ACCEL_RATES_HZ[self.registers[CTRL_REG6_XL] >> 5]
        )
        self._rate_hz = nominal_hz * (1 + self.quirks.clock_error)
        self._started_s = self._now_s()
        self._made = self._oldest = self._unread = self._rendered_from = 0
        self._overrun, self._spoilt, self._rendered = False, -1, b""

    def _catch_up(self) -> None:
        now_s = self._now_s()
        if now_s < self._deaf_until_s or self.registers[CTRL_REG9] & 0x04:
            raise bus_error(NO_ACKNOWLEDGE)
        made = int((now_s - self._started_s) * self._rate_hz)
        if made > self._made and (mode := self._fifo_mode()):
            if not self._unread:
                self._oldest = self._made
            if mode == CONTINUOUS or self._oldest + self._unread == self._made:
                self._unread += made - self._made
            if self._unread > SLOTS:
                if mode == CONTINUOUS:
                    self._oldest, self._overrun = made - SLOTS, True
                self._unread = SLOTS
        self._made = made

    def _fifo_source(self) -> int:
        threshold = self.registers[FIFO_CTRL] & 0x1F
        return (0 < threshold <= self._unread) << 7 | self._overrun << 6 | self._unread

    def _slot(self) -> bytes:
        if self._unread:
            return self._samples(self._oldest, 1)
        if self._made and not self._fifo_mode():
            return self._samples(self._made - 1, 1)
        return self._last_slot if self.quirks.empty_repeats else bytes(SLOT_BYTES)

    def _pop(self, slots: int) -> bytes:
        data = self._samples(self._oldest, slots)
        self._oldest += slots
        self._unread -= slots
        self._overrun &= not self.quirks.reading_clears_overrun
        self._last_slot = data[-SLOT_BYTES:]
        return data

    def _byte(self, register: int, slot: bytes) -> int:
        if OUT_G <= register < OUT_G + 6:
            return slot[register - OUT_G]
        if OUT_XL <= register < OUT_XL + 6:
            return slot[6 + register - OUT_XL]
        return self._fifo_source() if register == FIFO_SRC else self.registers[register]

    def _after(self, register: int) -> int:
        if not self._increments():
            return register
        if register == OUT_XL + 5:
            return OUT_G if self._gyro_on() else OUT_XL
        return {OUT_TEMP + 1: OUT_G, OUT_G + 5: OUT_XL}.get(register, (register + 1) & 0x7F)

    def _samples(self, first: int, count: int) -> bytes:
        start = (first - self._rendered_from) * SLOT_BYTES
        if start < 0 or start + count * SLOT_BYTES > len(self._rendered):
            self._rendered_from, self._rendered, start = first, self._render(first), 0
        data = self._rendered[start : start + count * SLOT_BYTES]
        return b"\x55" * SLOT_BYTES + data[SLOT_BYTES:] if first == self._spoilt else data

    def _render(self, first: int) -> bytes:
        numbers = np.arange(first, first + RENDERED_SAMPLES)
        values = self._signal(self._started_s + (numbers + 1) / self._rate_hz)
        accel = values[:, :3] / GRAVITY_MPS2 * 1000 / MG_PER_COUNT[self.registers[CTRL_REG6_XL] >> 3 & 3]
        gyro = np.degrees(values[:, 3:]) * 1000 / MDPS_PER_COUNT[self.registers[CTRL_REG1_G] >> 3 & 3]
        counts = np.hstack([gyro * self._gyro_on(), accel])
        counts[:, (0, 3)] *= -1  # the die's axes are left-handed
        counts[:, :3] *= [-1 if self.registers[ORIENT_CFG_G] & bit else 1 for bit in (0x20, 0x10, 0x08)]
        switches = (self.registers[CTRL_REG4], self.registers[CTRL_REG5_XL])
        counts *= [bool(switch & bit) for switch in switches for bit in (0x08, 0x10, 0x20)]
        counts[numbers < UNSETTLED_SAMPLES] = 20_000
        order = ">i2" if self.registers[CTRL_REG8] & 0x02 else "<i2"
        return bytes(np.clip(np.rint(counts), -32768, 32767).astype(order).tobytes())
