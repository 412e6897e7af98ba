"""The driver for a MediaTek receiver: finds its baud, sets it to 10 Hz and keeps it there. Never blocks."""

import itertools
import math
import termios
from collections import deque
from collections.abc import Callable, Generator, Iterator

import pynmea2

from logger.recorder.hardware import Hardware, Port, Retried
from logger.recorder.imu import NoteGap
from logger.recorder.nmea import Fix, Sentences, fix_of
from logger.recorder.timing import FixClock
from roadpulse.settings.car import Gps

# With a backup cell, or after a restart, the receiver is still as we left it. Otherwise it is at 9600.
FAST_BAUD = 115200
BAUDS = (FAST_BAUD, 9600, 57600, 38400, 9600, FAST_BAUD, 19200, 14400, 4800)
INTERVALS_MS = (100, 200, 1000)
RMC_AND_GGA = "0,1,0,1" + ",0" * 15
LISTEN_S = 1.4  # over one sentence period at 1 Hz
SWITCH_S = 0.3  # for a command to leave the port at the old baud
TRIES = 3
SILENT_S = 2.5
FIX_LASTS_S = 1.6
FAULT_AFTER_S = 15.0  # a whole round of bauds
REOPEN_S = 2.0
REPEAT_ABOVE_MPS = 3.0  # at this speed two true fixes cannot round to one position


def default_port(board: str) -> str:
    """On the fifth generation, serial0 is the debug connector."""
    fifth = board.startswith(("Raspberry Pi 5", "Raspberry Pi Compute Module 5"))
    return "/dev/ttyAMA0" if fifth else "/dev/serial0"


class GpsStream:
    def __init__(self, hardware: Hardware, settings: Gps, note_gap: NoteGap) -> None:
        self.path = settings.port or default_port(hardware.board)
        self._port = Retried(lambda: hardware.open_port(self.path), REOPEN_S)
        self._earliest_utc_s, self._note_gap = hardware.earliest_utc_s, note_gap
        self._sentences, self._times = Sentences(), FixClock()
        self._script: Iterator[None] | None = None
        self._now_s = self._began_s = self._missed_from_s = hardware.clock.monotonic_s()
        self._heard_s = self._fixed_s = self._contested_s = -math.inf
        self._answers: dict[str, str] = {}
        self._restarted = False
        self._last: Fix | None = None
        self._epochs_s: deque[float] = deque(maxlen=31)
        self.baud: int | None = None
        self.satellites: int | None = None
        self.utc_less_monotonic_s: float | None = None

    @property
    def has_fix(self) -> bool:
        return self._now_s - self._fixed_s <= FIX_LASTS_S

    @property
    def rate_hz(self) -> float | None:
        """Measured, without repeated fixes."""
        if len(self._epochs_s) < 3 or self._now_s - self._epochs_s[-1] > SILENT_S:
            return None
        return (len(self._epochs_s) - 1) / max(self._epochs_s[-1] - self._epochs_s[0], 0.01)

    @property
    def fault(self) -> str | None:
        if self._port.fault:
            return self._port.fault
        if self._now_s - self._contested_s < FAULT_AFTER_S:
            return self._contested()
        if self._now_s - max(self._heard_s, self._began_s) > FAULT_AFTER_S:
            return f"{self.path}: no GPS receiver is heard at any baud. Check that the HAT is seated."
        return None

    def poll(self, now_s: float) -> list[tuple[float, Fix]]:
        """New fixes, each with the monotonic time at which it was made."""
        self._now_s, fixes = now_s, []
        if port := self._port.get(now_s):
            try:
                if data := port.read(4096):
                    fixes = [fix for heard in self._sentences.feed(data) if (fix := self._hear(heard))]
                self._script = self._script or self._manage(port)
                next(self._script)
            except (OSError, ValueError, termios.error):
                self._script, self.baud, self._contested_s = None, None, now_s
                self._port.drop(now_s, self._contested())
        if not self.has_fix and now_s - self._began_s > FIX_LASTS_S:
            self._note_missing(now_s)
        return fixes

    def close(self) -> None:
        self._port.close()

    def _contested(self) -> str:
        return (
            f"{self.path}: the port vanished, or another program reads it. "
            "Stop gpsd and the serial console; `road-logger doctor` names the program."
        )

    def _note_missing(self, now_s: float) -> None:
        silent = now_s - max(self._heard_s, self._began_s) > FIX_LASTS_S
        cause = "gps_silent" if silent else "no_fix"
        self._note_gap(cause, self._missed_from_s, now_s)
        self._missed_from_s = now_s

    def _hear(self, sentence: pynmea2.NMEASentence) -> tuple[float, Fix] | None:
        self._heard_s = self._now_s
        if isinstance(sentence, pynmea2.RMC):
            return self._take(fix_of(sentence, self._earliest_utc_s))
        if isinstance(sentence, pynmea2.GGA):
            self.satellites = int(count) if (count := sentence.num_sats).isdigit() else None
        elif isinstance(sentence, pynmea2.ProprietarySentence) and sentence.manufacturer == "MTK":
            match sentence.data:
                case ["001", number, flag, *_]:
                    self._answers[number] = flag
                case ["010", "001"] | ["011", "MTKGPS"]:
                    self._restarted = True
        return None

    def _take(self, fix: Fix | None) -> tuple[float, Fix] | None:
        last, self._last = self._last, fix
        if fix and last and fix.lat and fix[2:] == last[2:] and (fix.speed_mps or 0) > REPEAT_ABOVE_MPS:
            return None
        self._epochs_s.append(self._now_s)
        if fix is None:
            return None
        self._fixed_s = self._missed_from_s = self._now_s
        time_s = self._times.place(fix.receiver_s, self._now_s)
        if fix.utc_s is not None:
            self.utc_less_monotonic_s = fix.utc_s - time_s
        return time_s, fix

    # What follows reads as a script. Each `yield` waits for the next poll.

    def _manage(self, port: Port) -> Iterator[None]:
        refusals = 0
        while True:
            self.baud = None
            for baud in itertools.cycle(BAUDS):
                if (yield from self._listen(port, baud)):
                    break
            self._restarted = False
            yield from self._command(port, 314, RMC_AND_GGA)
            if self.baud != FAST_BAUD and refusals < TRIES:
                _send(port, f"251,{FAST_BAUD}")
                yield from self._wait(SWITCH_S, lambda: False)
                if not (yield from self._listen(port, FAST_BAUD)):
                    refusals += 1
                    continue
                refusals = 0
            yield from self._set_rate(port)
            yield from self._command(port, 386, "0")  # static navigation would freeze a creeping car
            self._epochs_s.clear()
            while not self._restarted and self._now_s - self._heard_s < SILENT_S:
                yield

    def _set_rate(self, port: Port) -> Generator[None, None, None]:
        """One command sets how often it speaks, the other how often it makes a fix."""
        for interval_ms in INTERVALS_MS:
            speaks = yield from self._command(port, 220, f"{interval_ms}")
            fixes = yield from self._command(port, 300, f"{interval_ms},0,0,0,0")
            if speaks and fixes:
                return

    def _listen(self, port: Port, baud: int) -> Generator[None, None, bool]:
        port.baudrate, began_s = baud, self._now_s
        heard = yield from self._wait(LISTEN_S, lambda: self._heard_s > began_s)
        self.baud = baud if heard else None
        return heard

    def _command(self, port: Port, number: int, values: str) -> Generator[None, None, bool]:
        """False only if the receiver knows the command and refuses it."""
        self._answers.clear()
        for _ in range(TRIES):
            _send(port, f"{number},{values}")
            if (yield from self._wait(LISTEN_S, lambda: str(number) in self._answers)):
                return self._answers[str(number)] != "2"
            if self._now_s - self._heard_s > LISTEN_S:
                break
        return True

    def _wait(self, seconds: float, done: Callable[[], bool]) -> Generator[None, None, bool]:
        until_s = self._now_s + seconds
        while not done() and self._now_s < until_s:
            yield
        return done()


def _send(port: Port, command: str) -> None:
    body = f"PMTK{command}"
    port.write(f"${body}*{pynmea2.NMEASentence.checksum(body):02X}\r\n".encode())
