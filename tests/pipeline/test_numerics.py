from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_coeffs

from edge_infer.motion import Motion, Sensors
from edge_infer.paper.features import SAVITZKY_GOLAY, PaperFeatures, Settings
from edge_infer.resample import Grid, Resampler
from edge_infer.snippets.signals import Signals
from edge_infer.windows import all_windows, window_statistics
from roadpulse.samples import GRAVITY_MPS2


def steady(time_s, vertical_mps2, speed_mps=10.0):
    ones, accel_mps2 = np.ones(len(time_s)), np.outer(vertical_mps2 + GRAVITY_MPS2, (0, 0, 1))
    return Motion(
        0,
        time_s,
        accel_mps2,
        0 * accel_mps2,
        ones > 0,
        speed_mps * ones,
        speed_mps * time_s,
        ones,
        ones,
        ones,
    )


@given(rate_hz=st.floats(47, 476), hz=st.floats(0.5, 10), cut=st.integers(1, 150))
def test_resampling_keeps_a_tone_in_the_band_without_delay(rate_hz, hz, cut):
    time_s = np.arange(int(4 * rate_hz)) / rate_hz
    motion, signals = steady(time_s, 0 * time_s), np.sin(2 * np.pi * hz * time_s)[:, None]
    resampler = Resampler(rate_hz, 50, 20)
    pieces = [resampler.feed(motion[rows], signals[rows]) for rows in (slice(cut), slice(cut, None))]
    grid = Grid.join([*pieces, resampler.flush()])
    assert np.diff(grid.time_s) == pytest.approx(0.02)
    assert grid.signals[10:-10, 0] == pytest.approx(np.sin(2 * np.pi * hz * grid.time_s[10:-10]), abs=0.04)
    assert (pieces[0].ready_s <= time_s[cut - 1]).all()
    assert (pieces[1].ready_s >= time_s[cut]).all()


def test_signals_share_a_grid_only_with_the_same_past():
    time_s = np.arange(900) / 100
    motion = replace(steady(time_s, 0 * time_s), accel_mps2=np.random.default_rng(0).normal(size=(900, 3)))
    first, second = motion[:400], motion[400:]
    one, twin, late, narrow = (Signals(100, 50, hz, gyro=False) for hz in (20, 20, 20, 10))
    assert one.feed(first) is twin.feed(first) is not narrow.feed(first)
    assert one.feed(second) is twin.feed(second)
    assert late.feed(second).time_s[0] == second.time_s[0]
    np.testing.assert_array_equal(one.flush().signals, twin.flush().signals)


@given(hz=st.floats(32, 110))
def test_resampling_removes_a_tone_above_the_band(hz):
    time_s = np.arange(1000) / 238
    grid = Resampler(238, 50, 20).feed(steady(time_s, 0 * time_s), np.sin(2 * np.pi * hz * time_s)[:, None])
    assert np.abs(grid.signals[10:]).max() < 0.01


@given(seed=st.integers(0, 99), length=st.integers(2, 60), step=st.integers(1, 70))
def test_window_statistics_equal_numpys(seed, length, step):
    signal = np.random.default_rng(seed).normal(9.8, 1, (2, 200))
    windows = np.stack([signal[:, first : first + length] for first in range(0, 201 - length, step)], axis=1)
    found = window_statistics(signal, length, step)
    for name, function in {
        "mean": np.mean,
        "std": np.std,
        "min": np.min,
        "max": np.max,
        "peak_to_peak": np.ptp,
    }.items():
        assert found[name] == pytest.approx(function(windows, axis=2), abs=1e-6)
    assert found["rms"] == pytest.approx(np.sqrt(np.mean(windows**2, axis=2)))


def test_the_smoothing_taps_are_savitzky_golays():
    assert pytest.approx(savgol_coeffs(5, 3)) == SAVITZKY_GOLAY


@pytest.mark.parametrize("speed_mps", [1.0, 2.0])
def test_the_papers_bands_are_in_cycles_a_metre_at_any_speed(speed_mps):
    time_s = np.arange(0, 30 / speed_mps, 1 / 238)
    motion = steady(time_s, np.sin(2 * np.pi * 10 * speed_mps * time_s), speed_mps)
    extractor = PaperFeatures(Settings(238, True, 5, 0.2, 100), Sensors(238, True))
    windows = all_windows(extractor, motion)
    features = dict(zip(extractor.names, windows.features[2], strict=True))
    assert np.diff(windows.start_s) * speed_mps == pytest.approx(4.0)
    assert features["vertical_accel_5-15_rms_mean"] == pytest.approx(0.707, abs=0.05)
    assert features["vertical_accel_5-15_centroid"] == pytest.approx(10, abs=0.1)
    assert features["vertical_accel_15-25_rms_mean"] < 0.02
    assert features["vertical_jerk_rms"] == pytest.approx(0.707 * 2 * np.pi * 10 * speed_mps, rel=0.15)
    assert features["speed"] == pytest.approx(speed_mps)
