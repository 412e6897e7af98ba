"""The driver for the LSM9DS1's accelerometer and gyroscope, read through their FIFO."""

import math
import struct

from smbus2 import i2c_msg

from logger.recorder.hardware import Bus, Clock
from roadpulse.errors import RoadpulseError

NAME = "LSM9DS1"
ADDRESSES = (0x6B, 0x6A)
IDENTITY = 0x68
LOOKALIKES = {0x6C: "an LSM6DSOX", 0x6B: "an ISM330DHCX"}
WHO_AM_I, GYRO_CONTROL, GYRO_OUT, ACCEL_CONTROL, ACCEL_OUT = 0x0F, 0x10, 0x18, 0x20, 0x28
MAIN_CONTROL, FIFO_SWITCH, FIFO_MODE, FIFO_STATUS = 0x22, 0x23, 0x2E, 0x2F
BYPASS, UNTIL_FULL, CONTINUOUS = 0x00, 0x20, 0xC0
RATE_BITS = {238: 0x80, 476: 0xA0}
RANGE_8_G, RANGE_500_DPS = 0x18, 0x08

FIFO_SLOTS = 32
SLOT = struct.Struct("<6h")  # gyro x, y, z, then accel x, y, z; negate both x for right-handed axes
MPS2_PER_COUNT = 0.244e-3 * 9.80665
RADPS_PER_COUNT = math.radians(17.5e-3)
RESET_S = 0.05
SETTLING_S = 0.08
TRIAL_SLOTS = 8


class Lsm9ds1:
    """A failed transfer raises OSError."""

    def __init__(self, bus: Bus, clock: Clock, rate_hz: int) -> None:
        """Finds the chip and starts it, in about 0.3 s."""
        self._bus, self._clock = bus, clock
        self.address = _find(bus)
        self._pointer = i2c_msg.write(self.address, [GYRO_OUT])
        self._bursts = [i2c_msg.read(self.address, SLOT.size * slots) for slots in range(FIFO_SLOTS + 1)]
        self._setup = {
            MAIN_CONTROL: 0x44,  # whole words only; addresses count up
            0x1E: 0x38,  # all gyro axes
            0x1F: 0x38,  # all accelerometer axes
            **dict.fromkeys((0x11, 0x12, 0x13, 0x21), 0),  # no extra filters, no turned axes
            ACCEL_CONTROL: RATE_BITS[rate_hz] | RANGE_8_G,
            GYRO_CONTROL: RATE_BITS[rate_hz] | RANGE_500_DPS,  # second, as the write above may stop the gyro
            FIFO_SWITCH: 0x02,
        }
        self._write(MAIN_CONTROL, 0x05)
        clock.sleep(RESET_S)
        for register, value in self._setup.items():
            self._write(register, value)
        if any(self._read(register) != value for register, value in self._setup.items()):
            raise RoadpulseError(f"{NAME}: it does not keep its settings. Check its supply and wires.")
        clock.sleep(SETTLING_S)
        self.reads_in_bursts = self._bursts_work()
        self.empty_fifo()

    def is_running(self) -> bool:
        """A chip that lost power still answers, but measures nothing."""
        return self._read(GYRO_CONTROL) == self._setup[GYRO_CONTROL]

    def empty_fifo(self, mode: int = CONTINUOUS) -> None:
        """The next sample is not to be trusted."""
        self._write(FIFO_MODE, BYPASS)
        self._write(FIFO_MODE, mode)

    def waiting(self) -> tuple[int, bool]:
        """The number of unread slots, and whether older ones were overwritten."""
        status = self._read(FIFO_STATUS)
        slots = status & 0x3F
        if slots > FIFO_SLOTS:
            raise OSError(0, "garbled reply")
        return slots, slots == FIFO_SLOTS and bool(status & 0x40)  # the flag may outlast its cause

    def read(self, slots: int) -> bytes:
        if self.reads_in_bursts:
            return self._burst(slots)
        block = self._bus.read_i2c_block_data
        return b"".join(
            bytes(block(self.address, GYRO_OUT, 6) + block(self.address, ACCEL_OUT, 6)) for _ in range(slots)
        )

    def _burst(self, slots: int) -> bytes:
        self._bus.i2c_rdwr(self._pointer, self._bursts[slots])  # before the Pi 5, only one read, and last
        return bytes(self._bursts[slots])

    def _bursts_work(self) -> bool:
        """Only the datasheet promises that one long read takes several slots, so it is tried first."""
        self.empty_fifo(UNTIL_FULL)
        self._clock.sleep(0.17)
        if self.waiting()[0] != FIFO_SLOTS:
            return False
        slots = list(SLOT.iter_unpack(self._burst(TRIAL_SLOTS)))[1:]
        left = self.waiting()[0]  # a chip may start to fill the room at once
        popped = 0 <= left - (FIFO_SLOTS - TRIAL_SLOTS) <= 2
        return popped and all(2 < math.hypot(*slot[3:]) * MPS2_PER_COUNT < 30 for slot in slots)

    def _read(self, register: int) -> int:
        return self._bus.read_byte_data(self.address, register)

    def _write(self, register: int, value: int) -> None:
        self._bus.write_byte_data(self.address, register, value)


def _find(bus: Bus) -> int:
    problem = "nothing answers at 0x6b or 0x6a. Check 3.3 V, ground, SDA and SCL."
    for address in ADDRESSES:
        try:
            identity = bus.read_byte_data(address, WHO_AM_I)
        except OSError:
            continue
        if identity == IDENTITY:
            return address
        other = LOOKALIKES.get(identity, f"another kind (identity {identity:#04x})")
        problem = f"the chip at {address:#04x} is {other}. Fit an {NAME}."
    raise RoadpulseError(f"{NAME}: {problem}")
