"""The doctor on the emulated chips: each fault is named with its cure, and nothing else fails."""

import dataclasses
import json
import os
import shutil
import subprocess
import time

import msgspec
import numpy as np
import pytest

from logger.cli import main
from logger.doctor.examination import REPORT_NAME, examine
from logger.doctor.host import judge_port
from logger.doctor.links import judge_broker, judge_server
from logger.doctor.readings import watch_recorder
from logger.health import CourierHealth, RecorderHealth, write_health
from logger.paths import Paths
from logger.recorder import hardware as real
from logger.recorder.lock import only_recorder
from logger.recorder.loop import Recorder
from roadpulse.embedded_broker import free_port
from roadpulse.settings import load_settings
from roadpulse.settings.links import Broker, Server
from simulator.chips.clock import VirtualClock
from simulator.chips.lsm9ds1 import ImuQuirks
from simulator.chips.mediatek import GpsQuirks, Place
from simulator.chips.ports import EmulatedPort
from simulator.chips.rig import IMU_ADDRESS, Rig
from simulator.chips.supplies import Words
from tests.support import run

UTC_S = 1.8e9


@pytest.fixture
def paths(tmp_path):
    paths = Paths.under(tmp_path)
    paths.runtime.mkdir()
    paths.settings.write_text('vehicle = "van-7"\n')
    return paths


def make_rig(paths, extra="", gravity_mps2=9.81, sky=True, **quirks):
    paths.settings.write_text(f'vehicle = "van-7"\n{extra}\n')
    return Rig(
        load_settings(paths.settings)[0],
        VirtualClock(UTC_S),
        lambda times_s: np.tile([0, 0, gravity_mps2, 0, 0, 0], (len(times_s), 1)),
        lambda time_s: Place(49.0, 8.4, 0.0) if sky else None,
        UTC_S - 100,
        **quirks,
    )


def complaints(paths, hardware, wants_presses=False):
    """All that is not well, but for the daemon's not running."""
    verdicts = examine(paths, hardware, wants_presses)
    return [" ".join(v) for v in verdicts if v.grade != "ok" and not v.text.startswith("Not running")]


def only_complaint(paths, hardware):
    (complaint,) = complaints(paths, hardware)
    return complaint


@pytest.mark.parametrize("preset", ["none", "x728", "x1200", "ina219", "ignition"])
def test_a_sound_logger_passes(paths, preset):
    rig = make_rig(paths, f'[power]\npreset = "{preset}"', gps_quirks=GpsQuirks(talker="GN"))
    assert complaints(paths, rig.hardware) == []
    assert not paths.drives.exists()


def test_the_command_prints_what_it_measured_and_leaves_the_report(paths, monkeypatch):
    rig = make_rig(paths, imu_quirks=ImuQuirks(clock_error=-0.04))
    monkeypatch.setattr(real, "real_hardware", lambda scratch: rig.hardware)
    printed = run(main, "doctor", "--state", paths.state).stdout
    for expected in ("chip ID 0x68", "228.", "9.81 m/s²", "400 kbit/s", "115200 baud", "Nothing failed"):
        assert expected in printed
    assert (paths.state / REPORT_NAME).read_text(encoding="utf-8").endswith(printed)
    rig.bus.devices.clear()
    assert "To mend: Sensor." in run(main, "doctor", "--state", paths.state, status=1).stdout


def test_a_missing_or_wrong_sensor(paths):
    rig = make_rig(paths)
    rig.bus.devices[IMU_ADDRESS] = Words({0x0F: lambda: 0x6C00})
    assert "is an LSM6DSOX" in only_complaint(paths, rig.hardware)
    rig.bus.devices.clear()
    assert only_complaint(paths, rig.hardware).startswith("FAIL Sensor LSM9DS1: nothing answers")


def test_a_wrong_rate_or_gravity(paths):
    rig = make_rig(paths, imu_quirks=ImuQuirks(clock_error=-0.095))
    assert only_complaint(paths, rig.hardware).startswith("FAIL Rate 215.")
    assert only_complaint(paths, make_rig(paths, gravity_mps2=4.9).hardware).startswith("FAIL Gravity 4.90")


@pytest.mark.parametrize(("bits_per_s", "grade"), [(100_000, "WARN"), (50_000, "FAIL")])
def test_report_4_a_slow_bus_is_measured(paths, bits_per_s, grade):
    rig = make_rig(paths)
    rig.bus.bits_per_s = bits_per_s
    complaint = only_complaint(paths, rig.hardware)
    assert complaint.startswith(f"{grade} I2C bus {bits_per_s // 1000} kbit/s")
    assert "core_freq_min" in complaint


def test_a_receiver_that_is_missing_deaf_or_without_sky(paths):
    rig = make_rig(paths, sky=False)
    assert only_complaint(paths, rig.hardware).startswith("WARN GPS fix None. Give it open sky")
    silent = dataclasses.replace(rig.hardware, open_port=lambda path: EmulatedPort(None))
    assert "no GPS receiver is heard" in only_complaint(paths, silent)
    rig = make_rig(paths)
    rig.port.write = len
    assert "9600 baud, 1.0 Hz. It has not taken the commands" in only_complaint(paths, rig.hardware)


@pytest.mark.parametrize("port", ["", "/dev/serial0"])
def test_report_9_the_debug_port_of_a_pi_5(paths, port):
    rig = make_rig(paths, f'[gps]\nport = "{port}"')
    pi_5 = dataclasses.replace(
        rig.hardware,
        board="Raspberry Pi 5 Model B Rev 1.0",
        open_port=lambda path: rig.port if path == "/dev/ttyAMA0" else EmulatedPort(None),
    )
    found = complaints(paths, pi_5)
    assert "debug connector" in found[0] if port else found == []


def test_report_12_whatever_holds_the_port_is_named(paths, tmp_path):
    master, slave = os.openpty()
    link = tmp_path / "serial0"
    link.symlink_to(os.ttyname(slave))
    rig = make_rig(paths, f'[gps]\nport = "{link}"')
    rig.port.contested = True
    with subprocess.Popen([shutil.copy(shutil.which("cat"), tmp_path / "gpsd")], stdin=slave) as gpsd:
        os.close(slave)
        try:
            contested, holder = complaints(paths, rig.hardware)
        finally:
            gpsd.kill()
    assert "another program reads it" in contested
    assert f"gpsd (process {gpsd.pid}) holds {link}. Run `sudo systemctl mask" in holder
    with link.open("rb"), only_recorder(paths):  # the recorder is no rival
        assert [verdict.grade for verdict in judge_port(str(link), paths)] == ["ok"]
    (tmp_path / "consoles").write_text(f"{link.resolve().name}  -W- (EC p a)  204:64\n")
    assert "kernel's console" in next(judge_port(str(link), paths, proc=tmp_path)).text
    os.close(master)


def test_a_shorted_button_and_one_that_is_not_wired(paths):
    rig = make_rig(paths)
    rig.press("surface", 102, 102.3)
    assert complaints(paths, rig.hardware, wants_presses=True) == [
        "FAIL Buttons The event button on GPIO 27 gave no press. Wire it between that pin and ground."
    ]
    rig.pins.pin(17).force(False)
    assert "surface button on GPIO 17 is down" in only_complaint(paths, rig.hardware)


def test_a_supply_that_is_off_flat_or_missing(paths):
    rig = make_rig(paths, '[power]\npreset = "x728"')
    rig.supply.switch(False)
    rig.supply.cell_v = 3.1
    off, flat = complaints(paths, rig.hardware)
    assert "`lost_when`" in off
    assert flat.startswith("WARN Battery 3.10 V")
    rig = make_rig(paths, '[power]\npreset = "ina219"')
    rig.bus.devices = {IMU_ADDRESS: rig.imu}
    assert only_complaint(paths, rig.hardware).startswith("FAIL Power INA219: nothing answers")


@pytest.mark.parametrize(
    ("preset", "config", "cause"),
    [
        ("ina219", "", "cannot cut its output"),
        ("x728", "dtoverlay=gpio-poweroff\n", "Remove that line"),
        ("ignition", "#dtoverlay=gpio-poweroff\n", "nothing releases the supply"),
    ],
)
def test_report_14_a_build_that_would_not_start_again(paths, preset, config, cause):
    rig = make_rig(paths, f'[power]\npreset = "{preset}"')
    rig.bus.devices.pop(0x2D, None)
    paths.settings.with_name("config.txt").write_text(config)
    assert cause in only_complaint(paths, rig.hardware)


@pytest.mark.parametrize(("free_bytes", "grade"), [(100e6, "WARN"), (10e6, "FAIL")])
def test_a_filling_card(paths, monkeypatch, free_bytes, grade):
    usage = shutil.disk_usage(paths.state)._replace(free=free_bytes)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    assert only_complaint(paths, make_rig(paths).hardware).startswith(f"{grade} Card")


def test_mistakes_in_the_settings(paths):
    rig = make_rig(paths, '[imu]\nrate = 238\n[[wifi]]\nssid = "Depot"\npassword = "secret"')
    found = complaints(paths, rig.hardware)
    assert [line.startswith("FAIL Settings") for line in found] == [True] * 2
    assert "secret" not in "".join(found)


def test_broker_and_server(mosquitto):
    assert judge_broker(mosquitto.broker, clock_is_set=False).grade == "ok"
    refused = judge_broker(msgspec.structs.replace(mosquitto.broker, password="wrong"), True)
    assert (refused.grade, "wrong user name or password" in refused.text) == ("FAIL", True)
    away = f"127.0.0.1:{free_port()}"
    assert judge_broker(Broker(f"mqtt://{away}"), True).grade == "WARN"
    assert judge_server(Server(f"http://{away}"), True).grade == "WARN"
    assert judge_server(Server(f"https://{away}", ca_pem="damaged"), True).grade == "FAIL"
    assert "TLS needs the time" in judge_broker(Broker(f"mqtts://{away}"), clock_is_set=False).text


def test_beside_a_running_recorder_no_chip_is_touched(paths, monkeypatch):
    monkeypatch.setattr("logger.recorder.messenger.TELL_EVERY_S", 0)  # which counts real time
    rig, seen = make_rig(paths, '[power]\npreset = "x728"'), {}
    recorder = Recorder(paths, rig.settings, rig.hardware)

    def visit():
        write_health(paths.courier_health, CourierHealth(monotonic_s=time.monotonic(), unsent_drives=3))
        untouchable = real.Hardware(clock=None, open_bus=None, open_port=None, open_pins=None)
        seen["doctor"] = examine(paths, untouchable)
        seen["status"] = run(main, "status", "--state", paths.state).stdout
        seen["json"] = json.loads(run(main, "status", "--json", "--state", paths.state).stdout)
        recorder.stop()

    rig.clock.at(115, visit)
    recorder.run()
    assert [verdict for verdict in seen["doctor"] if verdict.grade != "ok"] == []
    assert {"Rate", "GPS fix", "Battery", "Courier"} <= {verdict.part for verdict in seen["doctor"]}
    for expected in ("recording, 000001-", "238.0 Hz", "fix with", "battery 4.10 V", "3 drives", "1 drive,"):
        assert expected in seen["status"]
    assert seen["json"]["recorder"]["gps_baud"] == 115200
    assert "Recorder  not running" in run(main, "status", "--state", paths.state).stdout


def test_a_hung_recorder_is_named(paths):
    write_health(paths.recorder_health, RecorderHealth(monotonic_s=time.monotonic() - 99, state="recording"))
    with only_recorder(paths):
        assert "has hung" in only_complaint(paths, make_rig(paths).hardware)


def test_presses_beside_a_running_recorder_count_from_the_question(paths):
    def health(presses):
        return RecorderHealth(monotonic_s=time.monotonic(), state="recording", presses=presses)

    def sleep(seconds):
        write_health(paths.recorder_health, health((5, 3)))

    assert watch_recorder(paths, health((5, 2)), True, sleep).presses == (0, 1)


@pytest.mark.parametrize("command", ["status", "resend"])
def test_where_no_logger_has_run(command, tmp_path):
    assert "no logger has run here" in run(main, command, "--state", tmp_path / "typo", status=1).output


@pytest.mark.parametrize("command", ["status", "doctor", "resend"])
def test_without_sudo_one_line_says_so(command, tmp_path, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, mode: path != tmp_path.resolve())  # root may read anything
    assert run(main, command, "--state", tmp_path, status=1).output.endswith("Run this with sudo.\n")
