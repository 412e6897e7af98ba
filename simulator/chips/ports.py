"""Two ways to wire the emulated receiver: in this process, or to a pseudo-terminal."""

import os
import select
import termios
import threading
import tty
from typing import Self

from serial import SerialException

from simulator.chips.mediatek import BAUDS, Mediatek

SPEEDS = {getattr(termios, f"B{baud}"): baud for baud in BAUDS if hasattr(termios, f"B{baud}")}
PTY_STEP_S = 0.01


class EmulatedPort:
    """As much of pyserial's port as a program that never blocks can use."""

    def __init__(self, receiver: Mediatek | None) -> None:
        self.baudrate = 9600
        self.contested = False  # another program takes the bytes first
        self._receiver, self._buffer = receiver, b""

    def read(self, size: int = 1) -> bytes:
        data = self._buffer + (self._receiver.send(self.baudrate) if self._receiver else b"")
        if self.contested and data:
            raise SerialException("device reports readiness to read but returned no data")
        self._buffer = data[size:]
        return data[:size]

    def write(self, data: bytes) -> int:
        if self._receiver:
            self._receiver.hear(data, self.baudrate)
        return len(data)

    def close(self) -> None:
        self._buffer = b""


class PtyReceiver:
    """Serves the receiver at `path` in real time, and sees which baud the other side has set."""

    def __init__(self, receiver: Mediatek) -> None:
        self._receiver = receiver
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.path = os.ttyname(self._slave)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="emulated-gps", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        os.close(self._master)
        os.close(self._slave)

    def _serve(self) -> None:
        while not self._stopping.is_set():
            readable, _, _ = select.select([self._master], [], [], PTY_STEP_S)
            baud = SPEEDS.get(termios.tcgetattr(self._master)[4], 14400)
            if readable:
                self._receiver.hear(os.read(self._master, 4096), baud)
            data = self._receiver.send(baud)
            if data and select.select([], [self._master], [], 0)[1]:
                os.write(self._master, data)
