import time
from dataclasses import replace

import numpy as np
import pytest

from roadpulse.buttons import spans_from_buttons
from roadpulse.drive import read_info
from roadpulse.label_files import labels_path, write_labels
from roadpulse.labels import Span
from roadpulse.samples import Samples
from simulator.cli import main
from simulator.replay import replay
from tests.support import run
from tests.support.car import rows_of, waves
from trainer.drives import open_drives, write_drive_file

START_S = 1_500_000_000.0  # before the software was built, which must not look like a week rollover


def made(seconds=12, rate_hz=100, start_s=START_S, without=()):
    since_s = np.arange(seconds * rate_hz) / rate_hz
    each_second = np.where(np.arange(len(since_s)) % rate_hz == 0, 1, np.nan)
    names = [f"{axis}-{sensor}" for sensor in ("accel", "gyro") for axis in "xyz"]
    columns = {
        "timestamp": start_s + since_s,
        **dict(zip(names, waves(since_s).T, strict=True)),
        "lat": each_second * (49 + since_s * 12 / 111_195),
        "lon": each_second * 8.4,
        "speed": each_second * 12,
    }
    return Samples.from_columns({name: values for name, values in columns.items() if name not in without})


def saved(folder, samples, labels=()):
    path = folder / "played.csv.gz"
    write_drive_file(path, samples)
    if labels:
        write_labels(labels_path(path), [Span(START_S + a, START_S + b, *rest) for a, b, *rest in labels])
    return path


def replayed(folder, path, **options):
    return replay(open_drives([path])[0], folder / "car", **options)


def test_the_command_records_the_played_signal_at_the_played_times(tmp_path):
    result = run(main, "replay", saved(tmp_path, made(rate_hz=50)), "--state", tmp_path / "car")
    (folder,) = (tmp_path / "car" / "drives").iterdir()
    rows = rows_of(folder)
    assert str(folder) in result.output
    assert rows.time_s[[0, -1]] - START_S == pytest.approx([0, 11.98], abs=0.05)
    assert (
        np.abs(np.hstack([rows.accel_mps2, rows.gyro_radps]) - waves(rows.time_s - START_S))[20:-20].max()
        < 0.06
    )
    assert np.nanmedian(rows.gps_time_s - rows.time_s) == pytest.approx(-0.1, abs=0.07)
    assert np.isfinite(rows.lat).sum() > 100
    assert (folder / "findings.jsonl").stat().st_size


def test_a_slow_drive_keeps_its_shocks(tmp_path):
    samples = made(4, rate_hz=50)
    samples.accel_mps2[:, 2] = 9.8 + 3 * np.sin(2 * np.pi * 15 * (samples.time_s - START_S))
    rows = rows_of(replayed(tmp_path, saved(tmp_path, samples)).drives[0])
    assert rows.accel_mps2[:, 2].std() == pytest.approx(3 / np.sqrt(2), rel=0.04)


@pytest.mark.parametrize("without", [("x-gyro",), ("speed",), ("lat", "lon"), ("lat", "lon", "speed")])
def test_a_missing_channel_is_not_made_up(tmp_path, without):
    done = replayed(tmp_path, saved(tmp_path, made(5, without=without)))
    rows = rows_of(done.drives[0])
    assert np.isnan(rows.speed_mps).all() == ("speed" in without)
    assert np.isnan(rows.lat).all() == ("lat" in without)
    assert rows.gyro_radps.any() != ("x-gyro" in without)
    assert any("gyroscope" in note for note in done.notes) == ("x-gyro" in without)
    assert not done.courier.faults


def test_a_drive_with_no_date_gets_none(tmp_path):
    (folder,) = replayed(tmp_path, saved(tmp_path, made(5, start_s=0))).drives
    assert np.isnan(rows_of(folder).gps_time_s).all()
    assert np.isfinite(rows_of(folder).lat).any()
    assert read_info(folder).utc_offset_s is None


def test_a_gap_stays_a_gap_and_a_long_one_makes_two_drives(tmp_path):
    samples = made(12)
    samples = replace(samples, time_s=samples.time_s + 0.7 * (samples.time_s > START_S + 3))
    samples = replace(samples, time_s=samples.time_s + 86_400 * (samples.time_s > START_S + 8))
    first, second = replayed(tmp_path, saved(tmp_path, samples)).drives
    time_s = rows_of(first).time_s - START_S
    (hole,) = np.flatnonzero(np.diff(time_s) > 0.01)
    assert time_s[hole : hole + 2] == pytest.approx([3, 3.72], abs=0.05)
    assert rows_of(second).time_s[0] - START_S == pytest.approx(86_408, abs=0.1)


def test_buttons_are_pressed_late_whatever_the_names_and_a_recording_replays_its_own(tmp_path):
    labels = [
        (0, 10, "surface", "good"),
        (10, 26, "surface", "bad"),
        (0, 40, "event", "good"),
        (5, 5.4, "event", "studs"),
        (10, 10, "event", "pothole"),
        (14, 20, "event", "studs"),
        (22, 23, "event", "ignore"),
        (3, 8, "manoeuvre", "turn_left"),
    ]
    expected = [("good", 0.9), ("studs", 6.1), ("pothole", 10), ("bad", 11), ("studs", 14.9)]
    source = saved(tmp_path, made(34), labels)
    for _ in range(2):
        (source,) = replayed(tmp_path, source).drives
        spans = spans_from_buttons(rows_of(source), read_info(source).buttons)
        spans = [span for span in spans if span[2:] != ("event", "good")]
        assert [(span.label, span.start - START_S) for span in spans] == [
            (label, pytest.approx(time_s, abs=0.3)) for label, time_s in expected
        ]
        assert [span.end - START_S for span in spans[-2:]] == pytest.approx([26.9, 20.9], abs=0.3)


def test_speed_holds_it_back(tmp_path):
    path, began_s = saved(tmp_path, made(5)), time.monotonic()
    replayed(tmp_path, path, speed=5)
    assert time.monotonic() - began_s > 1


@pytest.mark.parametrize("right", [True, False])
def test_a_wrong_password_is_reported_and_the_drive_is_kept(tmp_path, mosquitto, right):
    settings = tmp_path / "van.toml"
    password = mosquitto.password if right else "wrong"
    settings.write_text(
        f'vehicle = "van"\n[broker]\nusername = "{mosquitto.username}"\npassword = "{password}"\n'
    )
    options = "--state", tmp_path / "car", "--settings", settings, "--broker", mosquitto.url
    result = run(main, "replay", saved(tmp_path, made(6)), *options, status=0 if right else 1)
    assert ("password" in result.stderr) != right
    assert "out of reach" not in result.stderr
    assert read_info(next((tmp_path / "car" / "drives").iterdir())).vehicle == "van"
