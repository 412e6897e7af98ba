"""Puts the two chips' own clocks on the monotonic one."""

import math

RATE_TOLERANCE = 0.05
RATE_WANDER = 1e-10  # relative variance a second; follows a warming chip within about 5 s
GPS_DRIFT = 1e-3  # more than the system's clock can drift or be slewed
GPS_STEP_S = 1.0
GPS_PATIENCE_S = 2.0


class SampleClock:
    """A Kalman filter for the time of the IMU's newest sample and for its period.

    The FIFO holds no times. A look at it shows only that the newest sample came within the last period.
    """

    def __init__(self, nominal_hz: float) -> None:
        self.period_s = 1 / nominal_hz
        self._period_variance = (RATE_TOLERANCE * self.period_s) ** 2
        self.lose_count()

    def lose_count(self) -> None:
        """After a gap. The period is kept."""
        self.newest_s = math.nan
        self._time_variance = self._covariance = 0.0

    def count(self, samples: int, before_s: float, after_s: float) -> None:
        """So many new samples were seen, at some moment between the two times."""
        period_s = self.period_s
        seen_s = (before_s + after_s - period_s) / 2
        noise = period_s**2 / 12 + (after_s - before_s) ** 2
        if math.isnan(self.newest_s):
            self.newest_s, self._time_variance = seen_s, noise
            return
        period_variance = self._period_variance + RATE_WANDER * period_s**3 * samples
        covariance = self._covariance + samples * period_variance
        time_variance = self._time_variance + samples * (self._covariance + covariance)
        expected_s = self.newest_s + samples * period_s
        total = time_variance + noise
        pull = (seen_s - expected_s) / total
        self.newest_s = expected_s + time_variance * pull
        self.period_s = period_s + covariance * pull
        self._time_variance = time_variance * noise / total
        self._covariance = covariance * noise / total
        self._period_variance = period_variance - covariance**2 / total


class FixClock:
    """Sentences come late by a varying amount. The least late ones show when fixes are really made."""

    def __init__(self) -> None:
        self.offset_s = -math.inf  # the receiver's time less the monotonic clock
        self._updated_s = self._agreed_s = 0.0

    def place(self, receiver_s: float, arrived_s: float) -> float:
        """The monotonic time of a fix."""
        seen_s = receiver_s - arrived_s
        self.offset_s = max(seen_s, self.offset_s - GPS_DRIFT * abs(arrived_s - self._updated_s))
        self._updated_s = arrived_s
        if self.offset_s - seen_s < GPS_STEP_S:
            self._agreed_s = arrived_s
        elif arrived_s - self._agreed_s > GPS_PATIENCE_S:  # its clock stepped back, as for leap seconds
            self.offset_s = seen_s
        else:
            return arrived_s
        return receiver_s - self.offset_s
