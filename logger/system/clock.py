"""Setting the system clock at the recorder's request."""

import math
import os
import time
from datetime import UTC, datetime
from pathlib import Path

from roadpulse.errors import RoadpulseError

NTP_MARK = Path("/run/systemd/timesync/synchronized")
# Without a fix a receiver counts on from 1980, which some parsers read as 2080.
EARLIEST_S = datetime(2025, 1, 1, tzinfo=UTC).timestamp()
LATEST_S = datetime(2079, 1, 1, tzinfo=UTC).timestamp()
LONGEST_REQUEST = 64


def requested_offset_s(request: Path) -> float:
    """UTC less the monotonic clock. Whatever else the file is or holds is refused."""
    try:
        with open(request, "rb", 0, opener=_open_plainly) as file:
            text = file.read(LONGEST_REQUEST + 1) or b""
        offset_s = float(text) if len(text) <= LONGEST_REQUEST else math.nan
    except (OSError, ValueError):
        offset_s = math.nan
    if not EARLIEST_S < offset_s + time.monotonic() < LATEST_S:
        raise RoadpulseError(f"{request}: holds no plausible time. The clock is left as it is.")
    return offset_s


def set_clock(request: Path) -> None:
    offset_s = requested_offset_s(request)
    if not NTP_MARK.exists():  # NTP is closer than a sentence that lags its fix
        try:
            time.clock_settime(time.CLOCK_REALTIME, offset_s + time.monotonic())
        except PermissionError as error:
            raise RoadpulseError(f"{request}: this system does not let its clock be set.") from error


def _open_plainly(name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
