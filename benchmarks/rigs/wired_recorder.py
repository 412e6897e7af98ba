"""The recorder as it runs in a car, but with its I2C transfers sent over a socket to an emulated chip.

Arguments: the state folder and the socket's descriptor. Loads nothing that the real one does not, but for
gpiozero's mock pins in place of lgpio.
"""

import ctypes
import os
import struct
import sys
from dataclasses import replace
from pathlib import Path

from logger.paths import Paths
from logger.recorder.hardware import real_hardware
from logger.recorder.process import main
from simulator.chips.pins import wired_pins

TRANSFER = struct.Struct("<BBBH")  # the address, the register, a value to write, or how many bytes to read


class WiredBus:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def _transfer(self, address: int, register: int, value: int, length: int) -> bytes:
        os.write(self._descriptor, TRANSFER.pack(address, register, value, length))
        reply = os.read(self._descriptor, 1024)
        if reply[0]:
            raise OSError(reply[0], os.strerror(reply[0]))
        return reply[1:]

    def read_byte_data(self, address: int, register: int) -> int:
        return self._transfer(address, register, 0, 1)[0]

    def read_i2c_block_data(self, address: int, register: int, length: int) -> list[int]:
        return list(self._transfer(address, register, 0, length))

    def write_byte_data(self, address: int, register: int, value: int) -> None:
        self._transfer(address, register, value, 0)

    def i2c_rdwr(self, pointer, read) -> None:
        ctypes.memmove(read.buf, self._transfer(read.addr, bytes(pointer)[0], 0, read.len), read.len)

    def close(self) -> None:
        os.close(self._descriptor)


if __name__ == "__main__":
    paths, bus, pins = Paths.under(Path(sys.argv[1])), WiredBus(int(sys.argv[2])), wired_pins()
    main(paths, replace(real_hardware(paths.runtime), open_bus=lambda _: bus, open_pins=lambda _: pins))
