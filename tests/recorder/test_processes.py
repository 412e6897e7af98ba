"""In real time, with real threads, processes and a real serial port."""

import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from logger.health import CourierHealth, RecorderHealth, read_health
from logger.paths import Paths
from logger.recorder.hardware import real_hardware
from logger.recorder.loop import Recorder
from roadpulse.drive import read_info
from roadpulse.settings import Settings
from roadpulse.settings.car import Gps
from simulator.chips.bus import I2cBus
from simulator.chips.lsm9ds1 import ImuQuirks, Lsm9ds1
from simulator.chips.mediatek import GpsQuirks, Mediatek, Place
from simulator.chips.pins import wired_pins
from simulator.chips.ports import PtyReceiver
from tests.support import wait_for
from tests.support.car import rows_of, waves


def test_a_cold_receiver_on_a_pty_in_real_time(tmp_path):
    paths, bus, pins = Paths.under(tmp_path), I2cBus(lambda _: None), wired_pins()
    bus.devices[0x6B] = Lsm9ds1(time.monotonic, waves, ImuQuirks(clock_error=0.05))
    track = lambda time_s: Place(49 + time_s % 1000 * 1e-4, 8.4, 11.1)  # noqa: E731
    receiver = Mediatek(time.monotonic, track, time.time() - time.monotonic(), GpsQuirks(talker="GN"))
    hardware = replace(real_hardware(tmp_path), open_bus=lambda _: bus, open_pins=lambda _: pins)

    def at_10_hz():
        health = read_health(paths.recorder_health, RecorderHealth)
        return receiver.fix_ms == 100 and health and health.drive and (health.gps_rate_hz or 0) > 8

    with PtyReceiver(receiver) as pty:
        recorder = Recorder(paths, Settings(gps=Gps(port=pty.path)), hardware)
        thread = threading.Thread(target=recorder.run)
        thread.start()
        try:
            wait_for(at_10_hz)
        finally:
            recorder.stop()
            thread.join()
    assert (receiver.baud, receiver.output_ms, receiver.fix_ms) == (115200, 100, 100)
    (folder,) = paths.drives.iterdir()
    rows, gaps = rows_of(folder), read_info(folder).gaps
    played = waves(rows.time_s - (time.time() - time.monotonic()))
    assert np.median(np.abs(rows.accel_mps2 - played[:, :3])) < 0.06  # as from an error of 7 ms
    assert np.nanmedian(rows.speed_mps) == pytest.approx(11.1, abs=0.02)
    # A loaded machine may well let the FIFO overrun, but never unrecorded.
    assert (np.diff(rows.time_s) > 0.1).sum() <= 5 * sum(gap.cause == "overrun" for gap in gaps)


def children(pid):
    return [
        int(word)
        for path in Path(f"/proc/{pid}/task").glob("*/children")
        for word in path.read_text().split()
    ]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.fixture
def bare(tmp_path):
    """Starts `road-logger run` where there is no hardware at all, and a mistake in the settings."""
    paths, started = Paths.under(tmp_path), []
    paths.settings.write_text(f'[imu]\nbus = 987654\nrate_hz = 300\n[gps]\nport = "{tmp_path}/ttyNone"\n')

    def start(*options):
        command = [sys.executable, "-m", "logger", "run", "--state", tmp_path, *options]
        started.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return started[-1], wait_for(lambda: read_health(paths.recorder_health, RecorderHealth))

    yield paths, start
    for process in started:
        process.kill()
        process.communicate()


def test_with_no_hardware_the_recorder_shows_its_faults_loads_little_and_stops_cleanly(bare):
    paths, start = bare
    process, health = start("--only", "record")
    for part in ("/dev/i2c-987654", "ttyNone", "GPIO", "rate_hz"):
        assert sum(part in fault for fault in health.faults) == 1
    assert "numpy" not in Path(f"/proc/{process.pid}/maps").read_text()
    second = subprocess.run(process.args, capture_output=True, text=True)
    assert (second.returncode, "already running" in second.stderr) == (1, True)
    process.terminate()
    log = process.communicate(timeout=30)[1]
    assert (process.returncode, log.count("ttyNone"), "Traceback" in log) == (0, 1, False)
    assert read_health(paths.recorder_health, RecorderHealth).state == "stopped"


def test_plain_run_restarts_the_courier_and_leaves_no_orphan(bare):
    paths, start = bare
    process, _ = start()
    (first,) = wait_for(lambda: children(process.pid))
    os.kill(first, signal.SIGKILL)
    (second,) = wait_for(lambda: set(children(process.pid)) - {first})
    wait_for(lambda: read_health(paths.courier_health, CourierHealth))
    process.kill()
    wait_for(lambda: not is_running(second))
