from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from roadpulse.geo import distance_m
from roadpulse.labels import DEFAULT_LABELS, labels_at
from simulator.cli import main
from simulator.drive import SCENES, VEHICLES, simulate
from tests.support import run
from trainer.drives import open_drives


@pytest.fixture(scope="module")
def drive():
    return simulate(1, 8, rate_hz=100)


def true_speed_mps(drive):
    return np.interp(drive.samples.time_s, drive.path.time_s, drive.path.speed_mps)


def test_the_command_writes_a_drive_and_labels_that_the_trainer_reads(tmp_path):
    run(main, "drive", "--out", tmp_path / "new", "--seed", 4, "--minutes", 1, "--rate", 50)
    (read,), made = open_drives([tmp_path / "new" / "drive-4.csv.gz"]), simulate(4, 1, rate_hz=50)
    assert np.allclose(read.samples().accel_mps2, made.samples.accel_mps2, atol=1e-3)
    assert sorted(read.labels()) == made.labels


def test_the_help_names_every_scene_and_vehicle():
    help_text = run(main, "drive", "--help").output
    assert all(name in help_text for name in (*SCENES, *VEHICLES))


@pytest.mark.parametrize(
    ("option", "value", "cure"),
    [
        ("--minutes", "1e9", "360"),
        ("--minutes", "nan", "360"),
        ("--rate", "0", "476"),
        ("--speed", "0", "200"),
        ("--seed", "-1", "0 or more"),
        ("--scene", "moon", "motorway"),
        ("--vehicle", "tank", "saloon"),
    ],
)
def test_a_bad_option_is_refused_in_one_line(tmp_path, option, value, cure):
    (line,) = run(main, "drive", "--out", tmp_path, option, value, status=1).output.splitlines()
    assert cure in line
    assert not list(tmp_path.iterdir())


def test_eight_minutes_hold_every_surface_and_event_several_times(drive):
    counts = Counter(span.label for span in drive.labels)
    assert all(counts[label] >= 2 for label in DEFAULT_LABELS["surface"])
    assert all(counts[label] >= 3 for label in DEFAULT_LABELS["event"][1:])
    events = [span for span in drive.labels if span.kind == "event" and span.label != "good"]
    assert min(after.start - before.start for before, after in pairwise(events)) > 2.5


def test_surfaces_and_events_shake_the_car_as_real_ones_do(drive):
    time_s, up_mps2 = drive.samples.time_s, drive.samples.accel_mps2 @ drive.mounting[2] - 9.81
    surfaces, events = (labels_at(drive.labels, kind, time_s) for kind in ("surface", "event"))
    clean = (events == "good") & (true_speed_mps(drive) > 3)
    rms = {label: up_mps2[clean & (surfaces == label)].std() for label in DEFAULT_LABELS["surface"]}
    assert 0.1 < rms["smooth"] < 0.35 < rms["damaged_asphalt"] * 1.2 < rms["cobblestone"] < 2.5
    for span in drive.labels:
        if span.label in ("pothole", "speed_bump", "railway_crossing"):
            assert 1.5 < np.abs(up_mps2[(time_s > span.start) & (time_s < span.end)]).max() < 25


def test_the_rear_axle_hits_one_wheelbase_after_the_front():
    scene = replace(SCENES["mixed"], surfaces=("smooth",), events=("manhole",), layout=(), manoeuvres=())
    drive = simulate(2, 3, scene=scene, speed_kmh=25, mounting="level", vehicle="van")
    power = np.diff(drive.samples.accel_mps2[:, 2]) ** 2
    echoes = signal.correlate(power, power)[len(power) - 1 :][:238]
    assert (70 + echoes[70:].argmax()) / 238 * 25 / 3.6 == pytest.approx(drive.vehicle.wheelbase_m, abs=0.15)


def test_the_sensor_agrees_with_the_true_path(drive):
    samples, path = drive.samples, drive.path
    smooth = signal.butter(2, 0.3, fs=100, output="sos")
    accel_mps2, gyro_radps = (
        signal.sosfiltfilt(smooth, (values @ drive.mounting.T).T)
        for values in (samples.accel_mps2, samples.gyro_radps)
    )
    speed_mps = true_speed_mps(drive)
    yaw_radps = np.gradient(np.interp(samples.time_s, path.time_s, path.heading_rad), 0.01)
    pairs = (
        (gyro_radps[2], yaw_radps),
        (accel_mps2[0], np.gradient(speed_mps, 0.01)),
        (accel_mps2[1], speed_mps * yaw_radps),
    )
    for sensed, true in pairs:
        assert np.polyfit(signal.sosfiltfilt(smooth, true), sensed, 1)[0] == pytest.approx(1, abs=0.12)
    assert accel_mps2[2].mean() == pytest.approx(9.81, abs=0.3)
    assert (speed_mps[2000:] < 0.01).any()


@pytest.mark.parametrize("gps", ["logger", "phone"])
def test_gps_is_late_and_its_error_drifts(gps):
    drive = simulate(3, 3, rate_hz=50, gps=gps)
    fixes, path = drive.samples[np.isfinite(drive.samples.lat)], drive.path
    true = [np.interp(fixes.time_s - drive.gps_lag_s, path.time_s, values) for values in (path.lat, path.lon)]
    errors_m = distance_m(fixes.lat, fixes.lon, *true)
    assert len(fixes) == pytest.approx(180 * {"logger": 10, "phone": 1}[gps], abs=3)
    assert drive.gps_lag_s > 0.05
    assert 0.5 < errors_m.mean() < 8
    assert np.corrcoef(errors_m[1:], errors_m[:-1])[0, 1] > 0.9


def test_one_seed_is_one_drive_at_any_rate():
    drives = [simulate(5, 1, rate_hz=rate_hz) for rate_hz in (50, 100, 238)]
    assert [span[2:] for span in drives[0].labels] == [span[2:] for span in drives[2].labels]
    slow = []
    for drive, rate_hz in zip(drives, (50, 100, 238), strict=True):
        up_mps2 = signal.sosfiltfilt(
            signal.butter(2, 2, fs=rate_hz, output="sos"), drive.samples.accel_mps2 @ drive.mounting[2]
        )
        slow.append(np.interp(drives[0].samples.time_s, drive.samples.time_s, up_mps2))
    assert np.corrcoef(slow).min() > 0.97


def test_cars_on_one_road_meet_the_same_defects_at_other_times():
    first, second = (
        simulate(1, 2, road_seed=9, rate_hz=10),
        simulate(2, 3, road_seed=9, rate_hz=10, vehicle="van"),
    )
    places = [[defect[:5] for defect in drive.road.defects[:6]] for drive in (first, second)]
    assert places[0] == places[1]
    assert len(places[0]) == 6
    assert first.samples.time_s[-1] < second.samples.time_s[0]
    elsewhere = simulate(1, 1, rate_hz=10)
    assert distance_m(*first.road.position(0), *elsewhere.road.position(0)) > 10_000


def test_a_broken_sensor_changes_nothing_but_the_readings():
    sound, loose, noisy, stuck = (
        simulate(6, 0.5, rate_hz=100, fault=f) for f in (None, "loose", "noisy", "stuck")
    )
    shake = [np.diff(drive.samples.accel_mps2, axis=0).std() for drive in (sound, loose, noisy, stuck)]
    assert min(shake[1:3]) > 3 * shake[0] > shake[3] == 0
    assert sound.labels == loose.labels == stuck.labels


@settings(max_examples=25)
@given(
    seed=st.integers(0, 2**40),
    minutes=st.floats(0.05, 1),
    scene=st.sampled_from(sorted(SCENES)),
    rate_hz=st.floats(5, 476),
    speed_kmh=st.none() | st.floats(3, 200),
    gps=st.sampled_from(["logger", "phone", None]),
    obstacle=st.booleans(),
)
def test_any_options_give_a_sound_drive(**options):
    drive = simulate(vehicle="random", **options)
    time_s = drive.samples.time_s
    assert (np.diff(time_s) > 0).all()
    assert np.isfinite([drive.samples.accel_mps2, drive.samples.gyro_radps]).all()
    assert all(time_s[0] <= span.start < span.end <= time_s[-1] + 0.001 for span in drive.labels)
