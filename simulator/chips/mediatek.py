"""A MediaTek GPS receiver, as on Adafruit's HAT: what it says on the wire and the commands that it takes."""

import math
import random
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import xor
from typing import NamedTuple

GPS_EPOCH_S = 315_964_800  # 6 January 1980
ROLLOVER_S = 7168 * 86_400
KNOTS_PER_MPS = 1 / 0.514444
FIELDS = {1: "RMC", 2: "VTG", 3: "GGA", 4: "GSA", 5: "GSV"}  # of PMTK314
DEFAULT_SENTENCES = {"GGA": 1, "GSA": 1, "GSV": 5, "RMC": 1, "VTG": 1}  # every nth fix, in the order sent
SENTENCE_BYTES = {"GGA": 80, "GSA": 60, "GSV": 210, "RMC": 72, "VTG": 38}
BAUDS = (4800, 9600, 14400, 19200, 38400, 57600, 115200)
UNSUPPORTED, FAILED, DONE = 1, 2, 3


class Place(NamedTuple):
    """NaN leaves a field empty."""

    lat: float
    lon: float
    speed_mps: float


Track = Callable[[float], Place | None]  # from a monotonic time; None where there is no sky


@dataclass(frozen=True)
class GpsQuirks:
    talker: str = "GP"  # "GN" on modules sold since 2021
    late_s: tuple[float, float] = (0.05, 0.3)
    battery: bool = False  # keeps baud and settings without power
    first_fix_s: float = 0.0  # after power comes
    date_lag_s: float = 0.0  # for so long after the first fix, the date still says 1980
    rolled_over: bool = False  # dates are 1024 weeks early
    acknowledges_baud: bool = False
    output_rate_sets_fix_rate: bool = False
    fastest_fix_ms: int = 100
    refuses_faster_fix: bool = True  # False: says yes, and repeats fixes
    frozen_below_mps: float = 0.0  # static navigation as the factory left it


def sentence(body: str) -> bytes:
    data = body.encode()
    return b"$%s*%02X\r\n" % (data, reduce(xor, data, 0))


class Mediatek:
    """`utc_offset_s` is UTC less the monotonic clock. With None the receiver never learns the date."""

    def __init__(
        self,
        now_s: Callable[[], float],
        track: Track,
        utc_offset_s: float | None,
        quirks: GpsQuirks | None = None,
    ) -> None:
        self._now_s, self._track, self.utc_offset_s = now_s, track, utc_offset_s
        self.quirks = quirks or GpsQuirks()
        self._random = random.Random(0)
        self._wire: deque[tuple[float, int, bytes]] = deque()  # when it has arrived, its baud, the bytes
        self._heard = b""
        self._factory_settings()
        self.plug_in()

    def configure(self, baud: int, interval_ms: int) -> None:
        """As an earlier run left it."""
        self.baud, self.output_ms, self.fix_ms = baud, interval_ms, interval_ms
        self.sentences, self.frozen_below_mps = {"GGA": 1, "RMC": 1}, 0.0
        self._wire.clear()

    def unplug(self) -> None:
        self._powered = False
        self._wire.clear()

    def plug_in(self) -> None:
        if not self.quirks.battery:
            self._factory_settings()
        self._powered = True
        self._restart()

    def send(self, host_baud: int) -> bytes:
        """What has reached the host since the last call. At the wrong baud it is noise."""
        now_s, data = self._now_s(), b""
        while self._powered and self._epoch_s <= now_s:
            self._emit_epoch()
        while self._wire and self._wire[0][0] <= now_s:
            _, baud, piece = self._wire.popleft()
            data += piece if baud == host_baud else self._random.randbytes(len(piece) * host_baud // baud)
        return data

    def hear(self, data: bytes, host_baud: int) -> None:
        if self._powered and host_baud == self.baud:
            *lines, self._heard = (self._heard + data).split(b"\r\n")
            for line in lines:
                body = line[1:-3].decode("ascii", "replace")
                if sentence(body) == line + b"\r\n" and body.startswith("PMTK"):
                    self._obey(int(body[4:7]), body.split(",")[1:])

    def _factory_settings(self) -> None:
        self.baud, self.output_ms, self.fix_ms = 9600, 1000, 1000
        self.sentences = dict(DEFAULT_SENTENCES)
        self.frozen_below_mps = self.quirks.frozen_below_mps

    def _restart(self) -> None:
        self._started_s = self._epoch_s = self._now_s()
        self._epochs, self._fixed_s = 0, -math.inf
        self._place: Place | None = None
        self.frozen_below_mps = self.quirks.frozen_below_mps
        self._put(self._started_s, sentence("PMTK011,MTKGPS") + sentence("PMTK010,001"))

    def _put(self, ready_s: float, data: bytes) -> None:
        start_s = max(ready_s, self._wire[-1][0]) if self._wire else ready_s
        self._wire.append((start_s + 10 * len(data) / self.baud, self.baud, data))

    def _obey(self, number: int, values: list[str]) -> None:
        if number in (101, 104):
            if number == 104:
                self._factory_settings()
            self._restart()
        elif number == 251:
            if self.quirks.acknowledges_baud:
                self._put(self._now_s(), sentence("PMTK001,251,3"))
            self.baud = int(values[0]) if int(values[0]) in BAUDS else self.baud
        else:
            answers = {
                400: f"PMTK500,{self.fix_ms},0,0,0.0,0.0",
                447: f"PMTK527,{self.frozen_below_mps:.2f}",
                605: "PMTK705,AXN_2.31_3339_13101700,5632,PA6H,1.0",
            }
            answer = answers.get(number) or f"PMTK001,{number},{self._set(number, values)}"
            self._put(self._now_s(), sentence(answer))

    def _set(self, number: int, values: list[str]) -> int:
        if number == 314 and values == ["-1"]:
            self.sentences = dict(DEFAULT_SENTENCES)
        elif number == 314:
            if len(values) != 19:
                return 0
            chosen = {name: int(values[field]) for field, name in FIELDS.items()}
            self.sentences = {name: chosen[name] for name in DEFAULT_SENTENCES if chosen[name]}
        elif number in (220, 300):
            return self._set_interval(number, int(values[0]))
        elif number in (386, 397):
            self.frozen_below_mps = float(values[0])
        elif number not in (0, 313):
            return UNSUPPORTED
        return DONE

    def _set_interval(self, number: int, interval_ms: int) -> int:
        epoch_bits = 10 * sum(SENTENCE_BYTES[name] / every for name, every in self.sentences.items())
        if interval_ms < 100 or epoch_bits * 1000 / interval_ms > self.baud:
            return FAILED
        if number == 300 and interval_ms < self.quirks.fastest_fix_ms and self.quirks.refuses_faster_fix:
            return FAILED
        if number == 220:
            self.output_ms = interval_ms
        if number == 300 or self.quirks.output_rate_sets_fix_rate:
            self.fix_ms = max(interval_ms, self.quirks.fastest_fix_ms)
        return DONE

    def _emit_epoch(self) -> None:
        epoch_s = self._epoch_s
        if epoch_s - self._fixed_s > self.fix_ms / 1000 - 1e-4:
            self._fixed_s = epoch_s
            self._take_fix(epoch_s)
        texts = self._texts(epoch_s)
        data = b"".join(
            [sentence(texts[name]) for name, every in self.sentences.items() if not self._epochs % every]
        )
        self._put(epoch_s + self._random.uniform(*self.quirks.late_s), data)
        self._epochs += 1
        self._epoch_s += self.output_ms / 1000

    def _take_fix(self, epoch_s: float) -> None:
        place = self._track(epoch_s) if epoch_s - self._started_s >= self.quirks.first_fix_s else None
        if place and self._place and place.speed_mps < self.frozen_below_mps:
            place = self._place._replace(speed_mps=0.0)
        self._place = place

    def _shown_time_s(self, epoch_s: float) -> float:
        """The time of day comes right before the date does."""
        age_s, quirks = epoch_s - self._started_s, self.quirks
        if self.utc_offset_s is None or age_s < quirks.first_fix_s / 2:
            return GPS_EPOCH_S - 14 + age_s
        utc_s = epoch_s + self.utc_offset_s
        if age_s < quirks.first_fix_s + quirks.date_lag_s:
            return GPS_EPOCH_S + utc_s % 86_400
        return utc_s - ROLLOVER_S * quirks.rolled_over

    def _texts(self, epoch_s: float) -> dict[str, str]:
        seconds, milliseconds = divmod(round(self._shown_time_s(epoch_s) * 1000), 1000)
        stamp = time.strftime("%H%M%S%d%m%y", time.gmtime(seconds))
        clock, date, talker = f"{stamp[:6]}.{milliseconds:03d}", stamp[6:], self.quirks.talker
        if place := self._place:
            where = f"{_angle(place.lat, 2, 'NS')},{_angle(place.lon, 3, 'EW')}"
            knots = "" if math.isnan(place.speed_mps) else f"{place.speed_mps * KNOTS_PER_MPS:.2f}"
            gga, rmc = f"{where},2,09,0.98,112.0,M,47.9,M,0000,0000", f"A,{where},{knots},0.00,{date},,,D"
        else:
            knots, gga, rmc = "0.00", ",,,,0,00,,,M,,M,,", f"V,,,,,0.00,0.00,{date},,,N"
        return {
            "GGA": f"{talker}GGA,{clock},{gga}",
            "GSA": "GPGSA,A,3,20,16,09,03,07,10,23,19,27,,,,1.64,0.98,1.31",
            "GSV": "GPGSV,1,1,04,20,62,101,41,16,48,052,39,09,35,290,36,03,21,180,30",
            "RMC": f"{talker}RMC,{clock},{rmc}",
            "VTG": f"{talker}VTG,0.00,T,,M,{knots},N,,K,A",
        }


def _angle(degrees: float, digits: int, sides: str) -> str:
    if math.isnan(degrees):
        return ","
    whole, rest = divmod(round(abs(degrees) * 600_000), 600_000)
    return f"{whole:0{digits}d}{rest / 10_000:07.4f},{sides[degrees < 0]}"
