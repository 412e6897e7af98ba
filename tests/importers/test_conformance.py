"""Every reader must give the same drive back."""

import json
import pickle

import numpy as np
import pytest

from roadpulse.labels import Span
from tests.support import drive_files as saved
from tests.support import run
from tests.support.drive_files import ACCEL, GYRO, START_S
from trainer.cli import main
from trainer.drives import Drive, ReadOptions, open_drives
from trainer.importers.convert import import_drive
from trainer.importers.headings import meaning_of


@pytest.mark.parametrize("write", saved.WRITERS)
def test_reader_gives_the_drive(tmp_path, write):
    table = saved.clean()
    path = write(tmp_path, table)
    (drive,) = open_drives([tmp_path])
    samples = drive.samples()
    assert drive.path == path
    np.testing.assert_allclose(samples.time_s, table["timestamp"], atol=1e-3, rtol=0)
    np.testing.assert_allclose(samples.accel_mps2, table[ACCEL], atol=1e-3)
    np.testing.assert_allclose(samples.gyro_radps, table[GYRO], atol=1e-4)
    fixed = np.isfinite(samples.lat)
    assert fixed.sum() == pytest.approx(table["lat"].count(), rel=0.1)
    np.testing.assert_allclose(samples.lat[fixed], table["lat"].ffill()[fixed], atol=1e-7, rtol=0)
    np.testing.assert_allclose(samples.lon[fixed], table["lon"].ffill()[fixed], atol=1e-7, rtol=0)
    assert drive.stretches()[-1].distance_m[-1] == pytest.approx(table["speed"].sum(), rel=0.05)

    copy = Drive(import_drive(pickle.loads(pickle.dumps(drive)), tmp_path / "out"))
    assert (copy.info, copy.labels(), copy.notes) == (drive.info, drive.labels(), [])


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("GRAVITY X (m/s²)", ("gravity", "x", "m/s2")),
        ("Acceleration Sensor(Y axis)(g)", ("accel", "y", "g")),
        ("z_rate_of_rotation (deg/s)", ("gyro", "z", "deg/s")),
        ("imu_ax", ("accel", "x", None)),
        ("Horizontal Accuracy (m)", ("accuracy", "", None)),
        ("GPS Speed (Meters/second)", ("speed", "", "m/s")),
        ("utcTimeMillis", ("time", "", "ms")),
        ("Magnetic field x (µT)", None),
        ("accel_lat", None),
        ("locationSpeedAccuracy(m/s)", None),
    ],
)
def test_headings(heading, expected):
    meaning = meaning_of(heading)
    assert (meaning and meaning[:3]) == expected


def test_toolbox_codes_become_labels_and_gps_time_gives_utc(tmp_path):
    drive = Drive(
        saved.toolbox_csv(tmp_path, saved.clean()), ReadOptions(surface_codes=(("2", "cobblestone"),))
    )
    spans = [(it.start - START_S, it.end - START_S, it.kind, it.label) for it in drive.labels()]
    assert {(20, 21, "event", "pothole"), (40, 41, "event", "7"), (10, 20, "event", "good")} < set(spans)
    assert [it[3] for it in spans if it[2] == "surface"] == ["1", "cobblestone"]
    assert drive.info.utc_offset_s == pytest.approx(90 * 86_400, abs=1)


def test_a_toolbox_button_is_not_taken_for_good_road(tmp_path):
    columns = saved.toolbox_table(saved.clean())
    path = saved.save(tmp_path / "raw.csv", columns | {"m": 0, "e": (columns["e"] == 3) * 1})
    assert [span.label for span in Drive(path).labels()] == ["1"]
    run(main, "import", path, "--event-codes", "0=good,1=manhole", "--out", tmp_path / "named.csv.gz")
    assert [span.label for span in Drive(tmp_path / "named.csv.gz").labels()] == ["good", "manhole", "good"]


@pytest.mark.parametrize("zone_h", [0, 3])
def test_blind_motion_events_cross_midnight(tmp_path, zone_h):
    drive = Drive(saved.blind_motion(tmp_path, saved.clean()), ReadOptions(utc_offset_h=zone_h))
    start_s = START_S - 3600 * zone_h
    assert drive.labels() == [
        Span(start_s + 28, start_s + 33, "manoeuvre", "lane_change_right"),
        Span(start_s + 50, start_s + 60, "manoeuvre", "u_turn_left"),
        Span(start_s + 70, start_s + 75, "manoeuvre", "ignore"),
    ]


@pytest.mark.parametrize(
    ("name", "samples", "seconds", "km"),
    [
        ("phyphox.zip", 35_628, 358, 3.98),
        ("sensor-logger.zip", 12_048, 203, 1.02),
        ("androsensor.csv", 9_666, 1024, 4.54),
        ("physics-toolbox", 29_806, 1939, None),
    ],
)
def test_real_apps_give_their_values_and_a_map(data, tmp_path, name, samples, seconds, km):
    found = json.loads(run(main, "inspect", data / "apps" / name, "--json").stdout)
    assert (found["samples"], round(found["seconds"])) == (samples, seconds)
    assert km is None or found["km"] == pytest.approx(km, rel=0.05)
    run(main, "classify", data / "apps" / name, "--out", tmp_path / "map.geojson")
    assert any(it["geometry"] for it in json.loads((tmp_path / "map.geojson").read_text())["features"])
