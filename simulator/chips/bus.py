"""A Raspberry Pi's I2C bus, as smbus2 shows it, with the limits of the Pi 0 to 4."""

import ctypes
import errno
import os
from collections.abc import Callable, Sequence
from typing import Protocol

from smbus2 import i2c_msg

NO_ACKNOWLEDGE = 121
READ_FLAG = 0x0001
BLOCK_BYTES = 32
MOST_MESSAGES = 42
MESSAGE_BYTES = 8192
TIMEOUT_S = 1.0


class Device(Protocol):
    def read(self, register: int, length: int) -> bytes: ...
    def write(self, register: int, data: bytes) -> None: ...


def bus_error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def fill(message: i2c_msg, data: bytes) -> None:
    """`ctypes.memmove` would hand the interpreter to another thread at each transfer."""
    (ctypes.c_char * message.len).from_address(ctypes.addressof(message.buf.contents)).raw = data


class I2cBus:
    """`spend` is told how long each transfer holds the wire. Set `failing` to an errno to break the bus."""

    def __init__(self, spend: Callable[[float], object], bits_per_s: float = 400_000) -> None:
        self.devices: dict[int, Device] = {}
        self.bits_per_s = bits_per_s
        self.failing: int | None = None
        self.tear_next_read = False  # the next long read fails, after the device has sent part of it
        self._spend = spend

    def read_byte_data(self, address: int, register: int) -> int:
        return self._read(address, register, 1)[0]

    def read_i2c_block_data(self, address: int, register: int, length: int) -> list[int]:
        if length > BLOCK_BYTES:
            raise ValueError(f"Desired block length over {BLOCK_BYTES} bytes")
        return list(self._read(address, register, length))

    def write_byte_data(self, address: int, register: int, value: int) -> None:
        self._write(address, bytes((register, value)))

    def i2c_rdwr(self, *messages: i2c_msg) -> None:
        self._check(messages)
        *writes, last = messages
        if not last.flags & READ_FLAG:
            writes.append(last)
        register = 0
        for message in writes:
            data = bytes(message)
            register = data[0]
            if len(data) > 1:
                self._write(message.addr, data)
        if last.flags & READ_FLAG:
            fill(last, self._read(last.addr, register, last.len))

    def close(self) -> None:
        """The wire stays."""

    @staticmethod
    def _check(messages: Sequence[i2c_msg]) -> None:
        for place, message in enumerate(messages, 1):
            if place > MOST_MESSAGES or message.len > MESSAGE_BYTES:
                raise bus_error(errno.EINVAL)
            if message.flags & READ_FLAG and place < len(messages):
                raise bus_error(errno.EOPNOTSUPP)

    def _device(self, address: int) -> Device:
        if self.failing == errno.ETIMEDOUT:
            self._spend(TIMEOUT_S)
        if self.failing or address not in self.devices:
            raise bus_error(self.failing or NO_ACKNOWLEDGE)
        return self.devices[address]

    def _read(self, address: int, register: int, length: int) -> bytes:
        device = self._device(address)
        if self.tear_next_read and length > 2:
            self.tear_next_read = False
            device.read(register, length // 2 + 1)
            raise bus_error(errno.EIO)
        self._spend(30 / self.bits_per_s)
        data = device.read(register, length)
        self._spend(9 * length / self.bits_per_s)
        return data

    def _write(self, address: int, data: bytes) -> None:
        device = self._device(address)
        self._spend((11 + 9 * len(data)) / self.bits_per_s)
        device.write(data[0], data[1:])
