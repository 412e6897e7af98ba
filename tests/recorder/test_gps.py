import json
from dataclasses import replace
from datetime import datetime

import numpy as np
import pynmea2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logger.recorder.gps import default_port
from logger.recorder.hardware import open_port
from logger.recorder.nmea import Sentences, fix_of
from roadpulse.settings import Settings
from roadpulse.settings.car import Gps
from simulator.chips.mediatek import GpsQuirks, Place, sentence
from tests.support.car import BOOT_S, SPEED_MPS, UTC_S, WALL_S, Car, northwards

RMC = "GPRMC,202640.000,A,4404.1306,N,12118.8515,W,0.03,225.97,130415,,,D"


def fixes_in(data, step=7):
    reader = Sentences()
    heard = [
        found for start in range(0, len(data), step) for found in reader.feed(data[start : start + step])
    ]
    return [fix for found in heard if isinstance(found, pynmea2.RMC) and (fix := fix_of(found, 0.0))]


def fix_rows(car, after_s=0.0):
    rows = car.rows()
    return rows[np.isfinite(rows.lat) & (rows.time_s - WALL_S > after_s)]


def assert_tracks(car, after_s, rate_hz=10):
    """Each fix lies on the row of its own time, but for the receiver's least delay."""
    fixes = fix_rows(car, after_s)
    made_s = fixes.gps_time_s - UTC_S
    assert len(fixes) >= (car.now_s - after_s - 1.5) * rate_hz
    assert np.diff(made_s) == pytest.approx(1 / rate_hz, abs=0.002)
    assert fixes.lat == pytest.approx([northwards(BOOT_S + time_s).lat for time_s in made_s], abs=2e-6)
    assert (fixes.lon == -70.25).all()
    assert fixes.speed_mps == pytest.approx(SPEED_MPS, abs=0.011)
    if rate_hz == 10:
        assert fixes.time_s - WALL_S - made_s == pytest.approx(0.1, abs=0.05)


@pytest.mark.parametrize("name", ["mt3339.log", "mtk-3301.log"])
def test_real_logs_decode_as_gpsd_has_them(data, name):
    lines = (data / "nmea" / f"{name}.chk").read_text().splitlines()
    reports = [json.loads(line) for line in lines if line.startswith('{"class":"TPV"')]
    expected = {
        datetime.fromisoformat(report["time"]).timestamp(): (report["lat"], report["lon"], report["speed"])
        for report in reports
        if {"time", "lat", "speed"} <= report.keys()
    }
    fixes = fixes_in((data / "nmea" / name).read_bytes())
    if name == "mtk-3301.log":  # gpsd gives only the position of this log's first fix
        assert fixes.pop(0)[2:4] == pytest.approx((52.216368917, 6.885023233), abs=1e-9, rel=0)
    assert fixes
    assert [fix.utc_s for fix in fixes] == pytest.approx(list(expected), abs=1e-3, rel=0)
    for fix, (lat, lon, speed_mps) in zip(fixes, expected.values(), strict=True):
        assert (fix.lat, fix.lon) == pytest.approx((lat, lon), abs=1e-9, rel=0)
        assert fix.speed_mps == pytest.approx(speed_mps, abs=6e-4)


@given(st.binary(max_size=600), st.integers(1, 50))
def test_noise_before_a_sentence_costs_nothing(noise, step):
    assert fixes_in(noise + sentence(RMC), step)[-1].lat == pytest.approx(44.068843333)


@given(st.integers(0, 12), st.text("0123456789.-ANSEWnaif", max_size=12))
def test_a_wrong_field_under_a_right_checksum_gives_no_wrong_number(field, text):
    fields = RMC.split(",")
    fields[field] = text
    for fix in fixes_in(sentence(",".join(fields))):
        assert fix.lat is None or (abs(fix.lat) <= 90 and abs(fix.lon) <= 180)
        assert fix.speed_mps is None or 0 <= fix.speed_mps < 1000


@pytest.mark.parametrize(
    "line",
    [
        sentence(RMC)[:45] + b"\r\n",
        sentence(RMC).replace(b"4404", b"4405"),
        sentence("GPRMC,235946.005,V,,,,,0.00,0.00,050180,,,N"),
        sentence(RMC[:-1] + "E"),
        sentence(RMC.replace("0.03", "nan")),
        sentence(RMC.replace("4404.1306", "9904.1306")),
    ],
)
def test_what_is_no_fix_gives_none(line):
    assert fixes_in(line) == []


def test_the_emulator_has_the_published_checksums():
    assert sentence("PMTK251,115200") == b"$PMTK251,115200*1F\r\n"
    assert sentence(RMC).endswith(b"*73\r\n")


def test_the_emulator_refuses_10_hz_at_9600_baud(tmp_path):
    car = Car(tmp_path)
    car.port.write(b"$PMTK220,100*2F\r\n")
    car.clock.spend(1)
    assert b"$PMTK001,220,2*31" in car.port.read(4096)


@pytest.mark.parametrize(
    "quirks",
    [
        GpsQuirks(),
        GpsQuirks(talker="GN", acknowledges_baud=True, output_rate_sets_fix_rate=True),
        GpsQuirks(rolled_over=True),
    ],
)
def test_a_receiver_from_the_factory_is_brought_to_10_hz(tmp_path, quirks):
    car = Car(tmp_path, gps=quirks).run(20)
    assert_tracks(car, after_s=10)
    health = car.health(20)
    assert (health.gps_baud, health.gps_fix, health.satellites, health.faults) == (115200, True, 9, [])
    assert health.gps_rate_hz == pytest.approx(10, rel=0.1)
    assert car.info().utc_offset_s == pytest.approx(UTC_S - WALL_S, abs=0.15, rel=0)


@pytest.mark.parametrize("baud", [4800, 14400, 19200, 38400, 57600, 115200])
def test_any_baud_left_by_the_backup_cell_is_found(tmp_path, baud):
    car = Car(tmp_path, gps=GpsQuirks(battery=True))
    car.gps.configure(baud, 1000)
    assert_tracks(car.run(25), after_s=20)


@pytest.mark.parametrize("refuses", [True, False])
def test_a_receiver_that_manages_only_5_fixes_gives_no_repeats(tmp_path, refuses):
    car = Car(tmp_path, gps=GpsQuirks(fastest_fix_ms=200, refuses_faster_fix=refuses)).run(20)
    assert_tracks(car, after_s=10, rate_hz=5)
    assert car.health(20).gps_rate_hz == pytest.approx(5, rel=0.1)


def test_a_receiver_that_takes_no_commands_is_used_as_it_is(tmp_path):
    car = Car(tmp_path)
    car.gps.hear = lambda *_: None
    assert_tracks(car.run(70), after_s=50, rate_hz=1)


def test_static_navigation_is_turned_off(tmp_path):
    car = Car(tmp_path, track=lambda _: Place(10, 10, 1.0), gps=GpsQuirks(frozen_below_mps=1.5)).run(10)
    assert fix_rows(car, 7).speed_mps == pytest.approx(1.0, abs=0.01)


def test_1980_never_reaches_the_drive_or_the_clock(tmp_path):
    car = Car(tmp_path, gps=GpsQuirks(first_fix_s=8, date_lag_s=4)).run(20)
    fixes = fix_rows(car)
    assert fixes.time_s[0] - WALL_S == pytest.approx(8.2, abs=0.2)
    assert np.isnan(fixes.gps_time_s[fixes.time_s < WALL_S + 11.9]).all()
    assert np.nanmin(fixes.gps_time_s) >= UTC_S + 11.9
    assert dict(car.requests)["clock"] > 12
    assert float((car.paths.requests / "clock").read_text()) == pytest.approx(UTC_S - BOOT_S, abs=0.4, rel=0)


def test_a_right_clock_is_left_alone(tmp_path):
    car = Car(tmp_path)
    car.clock.wall_offset_s = UTC_S - BOOT_S
    assert not car.run(10).requests


def test_a_leap_second_correction_is_followed(tmp_path):
    car = Car(tmp_path)
    car.gps.utc_offset_s += 3
    car.at(10, setattr, car.gps, "utc_offset_s", UTC_S - BOOT_S)
    assert_tracks(car.run(25), after_s=18)
    assert car.info().utc_offset_s == pytest.approx(UTC_S - WALL_S, abs=0.15, rel=0)


def test_a_tunnel_is_recorded_as_no_fix(tmp_path):
    car = Car(tmp_path, track=lambda time_s: None if 10 < time_s - BOOT_S < 30 else northwards(time_s)).run(
        40
    )
    assert car.gaps(after_s=8) == [("no_fix", pytest.approx(10, abs=0.5), pytest.approx(30, abs=0.5))]
    assert not car.health(29).faults
    assert not car.health(29).gps_fix
    assert_tracks(car, after_s=33)


@pytest.mark.parametrize(("seconds", "battery"), [(0.05, False), (20, False), (20, True)])
def test_an_unplugged_receiver_is_recorded_and_set_up_again(tmp_path, seconds, battery):
    car = Car(tmp_path, gps=GpsQuirks(battery=battery))
    car.at(10, car.gps.unplug)
    car.at(10 + seconds, car.gps.plug_in)
    car.run(55)
    ((cause, start_s, end_s),) = car.gaps(after_s=8)
    assert (cause, start_s) == ("gps_silent", pytest.approx(10, abs=0.5))
    assert 0 < end_s - 10 - seconds < 10
    assert ("no GPS receiver is heard" in " ".join(car.health(29).faults)) == (seconds == 20)
    assert not car.health(55).faults
    assert_tracks(car, after_s=48)


def test_a_second_reader_is_reported_and_the_port_is_opened_again(tmp_path):
    car = Car(tmp_path)
    car.at(8, setattr, car.port, "contested", True)
    car.at(14, setattr, car.port, "contested", False)
    car.run(35)
    assert "another program reads it" in car.health(12).faults[0]
    assert not car.health(35).faults
    assert_tracks(car, after_s=25)


def test_a_missing_port_costs_only_the_positions(tmp_path):
    car = Car(tmp_path, Settings(gps=Gps(port=str(tmp_path / "ttyNone"))))
    car.hardware = replace(car.hardware, open_port=open_port)
    car.run(5)
    assert "ttyNone: No such file" in car.health(5).faults[0]
    assert len(car.rows()) > 1000
    assert [cause for cause, *_ in car.gaps()] == ["gps_silent"]


@pytest.mark.parametrize(
    ("board", "port"),
    [
        ("Raspberry Pi 5 Model B Rev 1.0", "/dev/ttyAMA0"),
        ("Raspberry Pi 4 Model B Rev 1.5", "/dev/serial0"),
        ("Raspberry Pi Zero 2 W Rev 1.0", "/dev/serial0"),
    ],
)
def test_the_port_is_picked_by_the_board(board, port):
    assert default_port(board) == port
