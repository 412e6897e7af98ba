"""The features of Masino and others: smoothed signals, resampled by distance, in windows on a grid."""

from dataclasses import replace
from itertools import product

import msgspec
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_infer.motion import Motion, Sensors
from edge_infer.resample import Grid, Resampler
from edge_infer.windows import Windows, window_statistics
from roadpulse.arrays import Floats
from roadpulse.samples import GRAVITY_MPS2

# The paper names only the second and third band. The other values here are assumed.
BANDS_PER_M = ((1, 5), (5, 15), (15, 25), (25, 50))
SAVITZKY_GOLAY = np.array([-3, 12, 17, 12, -3]) / 35  # five points, cubic
MEDIAN_POINTS = 3
FRAME_M = 1.0  # of the short-time Fourier transform; frames overlap by half
MARGIN = len(SAVITZKY_GOLAY) // 2 + 1  # rows that smoothing and the derivative use on each side

STREAMS = ("vertical_accel", "vertical_jerk", "roll_accel", "pitch_accel", "roll_rate", "pitch_rate")
SPECTRAL_STREAMS = ("vertical_accel", "roll_accel", "pitch_accel")
STREAM_STATISTICS = ("std", "peak_to_peak", "max", "rms")
BAND_STATISTICS = ("rms_mean", "rms_std", "rms_max", "centroid")


class Settings(msgspec.Struct, frozen=True):
    rate_hz: float
    gyro: bool
    window_m: float
    overlap: float
    per_m: float
    user_features: tuple[str, ...] = ()


class PaperFeatures:
    def __init__(self, settings: Settings, sensors: Sensors) -> None:
        self._settings = settings
        self._streams = STREAMS if settings.gyro else STREAMS[:2]
        self._spectral = [name for name in SPECTRAL_STREAMS if name in self._streams]
        self._length = round(settings.window_m * settings.per_m)
        self._step = max(1, round(self._length * (1 - settings.overlap)))
        self._frame = min(self._length, round(FRAME_M * settings.per_m))
        self._per_m = np.fft.rfftfreq(self._frame, 1 / settings.per_m)
        inside = {band: (self._per_m >= band[0]) & (self._per_m < band[1]) for band in BANDS_PER_M}
        bands = [band for band in BANDS_PER_M if inside[band].any()]
        self._bands = np.array([inside[band] for band in bands], dtype=float).reshape(-1, len(self._per_m)).T
        self.names = [
            *(f"{stream}_{name}" for name, stream in product(STREAM_STATISTICS, self._streams)),
            *(
                f"{s}_{low}-{high}_{name}"
                for name, s, (low, high) in product(BAND_STATISTICS, self._spectral, bands)
            ),
            "speed",
        ]
        self._resampler = Resampler(sensors.rate_hz, settings.rate_hz, settings.rate_hz / 2)
        self._unsmoothed: list[Grid] = []
        self._held: list[Grid] = []
        self._origin_m: float | None = None
        self._first_point = 0  # of the next window

    def feed(self, motion: Motion) -> Windows:
        signals = motion.accel_mps2[:, 2:] - GRAVITY_MPS2
        if self._settings.gyro and motion.gyro_radps is not None:
            signals = np.hstack([signals, motion.gyro_radps[:, :2]])
        return self._windows(self._resampler.feed(motion, signals))

    def flush(self) -> Windows:
        return self._windows(self._resampler.flush())

    def _smooth(self, new: Grid) -> Grid:
        """The streams that are not spectra, in the order of STREAMS."""
        rows = Grid.join([*self._unsmoothed, new])
        self._unsmoothed = [rows[-2 * MARGIN :]]
        if len(rows) <= 2 * MARGIN:
            return replace(rows[:0], signals=np.empty((0, len(self._streams))))
        vertical = np.correlate(rows.signals[:, 0], SAVITZKY_GOLAY)[:, None]
        rates = np.median(sliding_window_view(rows.signals[1:-1, 1:], MEDIAN_POINTS, axis=0), axis=-1)
        smooth = np.hstack([vertical, rates])
        change = (smooth[2:] - smooth[:-2]) * self._settings.rate_hz / 2
        signals = np.hstack([vertical[1:-1], change, rates[1:-1]])
        return replace(rows[MARGIN:-MARGIN], signals=signals, ready_s=rows.ready_s[2 * MARGIN :])

    def _windows(self, new: Grid) -> Windows:
        rows = Grid.join([*self._held, self._smooth(new)])
        if not len(rows):
            return Windows.none(len(self.names))
        if self._origin_m is None:
            self._origin_m = float(rows.distance_m[0])
        at = (rows.distance_m - self._origin_m) * self._settings.per_m
        firsts = np.arange(self._first_point, at[-1] - self._length + 1, self._step)
        windows = [
            self._measure(rows, at, batch)
            for batch in np.array_split(firsts, len(firsts) * self._step // 100_000 + 1)
            if len(batch)
        ]
        self._first_point += len(firsts) * self._step
        # Of a standstill only the ends matter, so memory does not grow while the car waits.
        needed = np.diff(at, prepend=-1) + np.diff(at, append=np.inf) > 0
        needed[: max(0, at.searchsorted(self._first_point) - 1)] = False
        self._held = [rows[needed]]
        return Windows.join([Windows.none(len(self.names)), *windows])

    def _measure(self, rows: Grid, at: Floats, firsts: Floats) -> Windows:
        lasts = firsts + self._length - 1
        near = slice(max(0, at.searchsorted(firsts[0]) - 1), at.searchsorted(lasts[-1], "right") + 1)
        rows, at, points = rows[near], at[near], np.arange(firsts[0], lasts[-1] + 1)
        streams = np.array([np.interp(points, at, values) for values in (*rows.signals.T, rows.speed_mps)])
        statistics = window_statistics(streams, self._length, self._step)
        spectral = streams[[self._streams.index(name) for name in self._spectral]]
        features = [
            *(statistics[name][:-1].T for name in STREAM_STATISTICS),
            *(
                values.transpose(1, 0, 2).reshape(len(firsts), -1)
                for values in self._band_statistics(spectral)
            ),
            statistics["mean"][-1:].T,
        ]
        start_s, end_s = np.interp([firsts, lasts], at, rows.time_s)
        return Windows(rows.ready_s[at.searchsorted(lasts, "right")], start_s, end_s, np.hstack(features))

    def _band_statistics(self, streams: Floats) -> list[Floats]:
        """Each by stream, window and band, in the order of BAND_STATISTICS."""
        windows = sliding_window_view(streams, self._length, axis=1)[:, :: self._step]
        frames = sliding_window_view(windows, self._frame, axis=2)[:, :, :: max(1, self._frame // 2)]
        taper = np.hanning(self._frame + 1)[:-1]
        spectra = np.fft.rfft((frames - frames.mean(axis=-1, keepdims=True)) * taper)
        power = (spectra.real**2 + spectra.imag**2) * 2 / (self._frame * (taper @ taper))
        rms, total = np.sqrt(power @ self._bands), power.sum(axis=2)
        centroid = (total * self._per_m) @ self._bands / (total @ self._bands + 1e-18)
        return [rms.mean(axis=2), rms.std(axis=2), rms.max(axis=2), centroid]
