from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from simulator.physics.car import RATE_HZ, Body, envelop, under_wheels
from simulator.physics.defects import SHAPES
from simulator.physics.road import Road
from simulator.physics.scenes import SCENES
from simulator.physics.surfaces import STEP_M, iso_8608
from simulator.physics.vehicles import VEHICLES, random_vehicle

SALOON = VEHICLES["saloon"]
seeds = st.integers(0, 2**32)


def test_a_profile_has_the_spectrum_of_iso_8608_and_tracks_share_only_long_waves():
    left, right = iso_8608(np.random.default_rng(0), 500_000, 64e-6, 2.0, 0.2)
    per_m, density = signal.welch(left, 1 / STEP_M, nperseg=8192)
    for low, high in ((0.05, 0.2), (0.5, 2), (3, 10)):
        band = (per_m > low) & (per_m < high)
        assert np.mean(density[band] * (per_m[band] / 0.1) ** 2) == pytest.approx(64e-6, rel=0.1)
    _, coherence = signal.coherence(left, right, 1 / STEP_M, nperseg=8192)
    assert np.interp(0.04, per_m, coherence) > 0.85
    assert coherence[per_m > 1].mean() < 0.05


def test_a_tyre_bridges_a_crack_and_follows_a_wide_hole():
    tracks_m = np.zeros((2, 500))
    tracks_m[0, 250:253] = tracks_m[1, 200:300] = -0.05
    crack_m, hole_m = envelop(tracks_m, SALOON).min(axis=1)
    assert -0.002 < crack_m < 0
    assert hole_m == pytest.approx(-0.05, abs=1e-4)


def test_a_fast_wheel_flies_over_a_hole_that_a_slow_one_drops_into():
    felt_m = np.zeros((2, 1000))
    felt_m[:, 500:520] = -0.08
    slow_m, fast_m = (
        under_wheels(felt_m, np.arange(5, 15, speed_mps / RATE_HZ), SALOON)[0].min() for speed_mps in (3, 30)
    )
    assert slow_m == pytest.approx(-0.08)
    assert fast_m > -0.03


def test_the_body_bounces_as_a_quarter_car_does():
    even = replace(SALOON, front_share=0.5, front_hz=1.3, rear_hz=1.3)
    time_s = np.arange(int(30 * RATE_HZ)) / RATE_HZ
    body_kg = even.body_kg / 4
    for frequency_hz in (0.5, 1.3, 5, 11, 25):
        s, ride = 2j * np.pi * frequency_hz, 2 * np.pi * 1.3
        strut = body_kg * (ride**2 + 2 * even.damping * ride * s)
        wheel = even.wheel_kg * s**2 + strut + even.tyre_n_per_m
        gain = abs(s**2 * strut * even.tyre_n_per_m / ((body_kg * s**2 + strut) * wheel - strut**2))
        heights_m = np.tile(np.sin(2 * np.pi * frequency_hz * time_s), (4, 1))
        heave = Body(even).respond(heights_m, 0 * time_s, 0 * time_s).acceleration[0]
        assert heave[len(heave) // 3 :].std() * np.sqrt(2) == pytest.approx(gain, rel=0.05)


@given(seeds)
def test_any_car_leans_out_of_a_left_bend_and_dives_when_braking(seed):
    body, step = Body(random_vehicle(np.random.default_rng(seed))), (np.arange(3000) > 10) * 9.81
    _, roll_deg, pitch_deg = np.degrees(body.respond(np.zeros((4, 3000)), -step, step).position[:, -1])
    assert 1.5 < roll_deg < 9
    assert 0.5 < pitch_deg < 6


@given(seeds, st.sampled_from(sorted(SHAPES)))
def test_a_defect_meets_the_road_at_both_ends(seed, name):
    heights_m = SHAPES[name](np.random.default_rng(seed)).heights_m
    assert np.abs(heights_m[:, [0, -1]]).max() < 0.3 * np.abs(heights_m).max()
    assert 0.003 < np.abs(heights_m).max() < 0.14


@given(seeds, st.sampled_from(sorted(SCENES)))
def test_a_longer_road_begins_with_the_shorter_one(seed, scene):
    short, long = (
        Road(seed, length_m, replace(SCENES[scene], section_m=(50, 90))) for length_m in (400, 700)
    )
    assert np.array_equal(short.tracks_m, long.tracks_m[:, : short.tracks_m.shape[1]])
    assert np.array_equal(short.centreline(), long.centreline()[: len(short.centreline())])
