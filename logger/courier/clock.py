"""Whether the system's clock can be trusted to judge a certificate."""

import time

from logger.health import RecorderHealth
from logger.system.clock import NTP_MARK

TOLERANCE_S = 60.0
RECORDER_START_S = 3.0
REPLAY_AGE_S = 86_400.0


def needs_clock(url: str) -> bool:
    return url.lower().startswith(("mqtts:", "https:"))


def clock_is_set(recorder: RecorderHealth | None, running_s: float) -> bool:
    """`recorder` is None where none is running, and then there is no GPS to wait for."""
    if NTP_MARK.exists():
        return True
    if recorder is None:
        return running_s > RECORDER_START_S
    if recorder.utc_less_monotonic_s is None:
        return False
    ahead_s = time.time() - (time.monotonic() + recorder.utc_less_monotonic_s)
    # A Pi's stale clock is behind. One far ahead of the GPS is watching an old drive being replayed.
    return abs(ahead_s) < TOLERANCE_S or ahead_s > REPLAY_AGE_S
