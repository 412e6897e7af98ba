import errno
import gzip
import os
import random
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import msgspec
import numpy as np
import pandas as pd
import pytest

from logger.recorder import card, folder
from logger.recorder.recovery import recover
from roadpulse.calibration import Calibration
from roadpulse.drive import COLUMNS, DriveInfo, chunk_paths, read_info, whole_members
from roadpulse.settings import Settings
from roadpulse.settings.links import Broker
from simulator.chips.lsm9ds1 import ImuQuirks
from simulator.chips.rig import AtOnce
from simulator.drive import SCENES, simulate
from simulator.replay.playback import Playback
from tests.support.car import BOOT_S, WALL_S, Car, rows_of, time_errors_s
from tests.support.power_cuts import Journal
from trainer.drives import open_drives

BLANK = DriveInfo(id="")


def text_of(drive):
    return b"".join(gzip.decompress(path.read_bytes()) for path in chunk_paths(drive))


def assert_unbroken(car):
    rows = car.rows()
    assert np.diff(rows.time_s - time_errors_s(rows)) == pytest.approx(1 / 238, abs=0.001)
    assert rows.time_s[-1] - WALL_S > car.now_s - 0.05


def test_a_drive_is_plain_csv_in_chunks_with_no_secret(tmp_path):
    settings = Settings(vehicle="van-1", broker=Broker("mqtt://broker.invalid", "van-1", "hunter2"))
    calibration = Calibration(state="level", up=(0.0, 1.0, 0.0))
    car = Car(tmp_path, settings)
    car.paths.calibration.write_bytes(msgspec.json.encode(calibration))
    (drive,) = car.run(62).folders
    first, second = chunk_paths(drive)
    assert tuple(pd.read_csv(first).columns) == tuple(pd.read_csv(second).columns) == COLUMNS
    assert 119 <= len(list(whole_members(first.read_bytes()))) <= 125
    info = car.info()
    assert (info.vehicle, info.calibration, info.ended) == ("van-1", calibration, "stopped")
    assert drive.name == f"000001-{info.id}"
    assert "hunter2" not in (drive / "drive.json").read_text()


def test_1000_power_cuts_each_lose_at_most_2_s(tmp_path, monkeypatch):
    (tmp_path / "card").mkdir()
    car = Car(tmp_path / "card")
    journal = Journal(tmp_path / "card", lambda: car.now_s)
    car.hardware = replace(car.hardware, sync=journal.sync)
    monkeypatch.setattr(os, "fsync", journal.sync)
    monkeypatch.setattr(folder, "CHUNK_S", 2.0)
    (whole,) = car.run(6).folders
    journal.close()
    monkeypatch.setattr(os, "fsync", lambda _: None)
    text, chance, left, losses_s = text_of(whole), random.Random(0), tmp_path / "left", []
    for number in range(1000):
        moment = journal.moments[number % len(journal.moments)]
        moment.cut(left, chance)
        as_left = [path for path in (left / "drives").glob("[0-9]*") if number % 25 == 0]
        counts = [len(drive.samples()) for drive in open_drives(as_left)] if as_left else []
        recover(left / "drives", BLANK)
        last_s = 0.3
        for drive in (left / "drives").glob("*"):
            info, kept = read_info(drive), text_of(drive)
            assert (drive.name, info.id) == (whole.name, car.info().id)
            assert info.ended in ("power_cut", "stopped")
            assert text.startswith(kept)
            assert kept.endswith(b"\n")
            assert counts in ([], [kept.count(b"\n") - kept.count(b"timestamp,x")])
            last_s = float(kept.rsplit(b"\n", 2)[1].partition(b",")[0]) - WALL_S
        losses_s.append(moment.time_s - last_s)
        shutil.rmtree(left)
    assert 0.5 < max(losses_s) <= 2


KILLED = """
import os, sys
from dataclasses import replace
from pathlib import Path
from tests.support.car import Car
car = Car(Path(sys.argv[1]))
car.hardware = replace(car.hardware, sync=os.fsync)
for tenth in range(20_000):
    car.at(tenth / 10, os.write, 1, b"%d\\n" % tenth)
car.run(2000)
"""


def test_sigkill_loses_at_most_2_s_and_the_next_start_closes_the_drive(tmp_path):
    reached_s = []
    for tenths, pause_s in [(25, 0.0), (40, 0.003), (90, 0.011)]:
        command = [sys.executable, "-c", KILLED, tmp_path]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as process:
            for _ in range(tenths):
                process.stdout.readline()
            time.sleep(pause_s)
            process.kill()
            reached_s.append((tenths + len(process.stdout.readlines())) / 10)
    car = Car(tmp_path).run(2)
    assert [car.info(number).ended for number in range(4)] == ["power_cut"] * 3 + ["stopped"]
    for number, time_s in enumerate(reached_s):
        assert time_s - (car.rows(number).time_s[-1] - WALL_S) <= 2


@pytest.fixture
def cut_drive(tmp_path):
    car = Car(tmp_path).run(6)
    (drive,) = car.folders
    (drive / "drive.json").write_bytes(msgspec.json.encode(msgspec.structs.replace(car.info(), ended=None)))
    return drive


@pytest.mark.parametrize("start", [0, 9000])
def test_rows_after_a_block_that_the_card_ruined_are_saved(cut_drive, start):
    before, (path,) = rows_of(cut_drive), chunk_paths(cut_drive)
    data = bytearray(path.read_bytes())
    data[start : start + 512] = bytes(512)
    path.write_bytes(data)
    recover(cut_drive.parent, BLANK)
    after = rows_of(cut_drive)
    assert text_of(cut_drive).startswith(b"timestamp,")
    assert 0 < len(before) - len(after) < 300
    assert after.time_s[-1] == before.time_s[-1]
    holes = [
        (after.time_s[row], after.time_s[row + 1]) for row in np.flatnonzero(np.diff(after.time_s) > 0.1)
    ]
    assert [(gap.start, gap.end) for gap in read_info(cut_drive).gaps if gap.cause == "card_damage"] == holes


@pytest.mark.parametrize("remains", [b"", bytes(700), None])
def test_a_ruined_drive_json_is_made_again(cut_drive, remains):
    (cut_drive / "drive.json").unlink()
    if remains is not None:
        (cut_drive / "drive.json").write_bytes(remains)
    recover(cut_drive.parent, BLANK)
    info = read_info(cut_drive)
    assert (f"000001-{info.id}", info.ended) == (cut_drive.name, "power_cut")


def test_a_newer_version_s_drive_is_left_alone(cut_drive):
    (cut_drive / "drive.json").write_text('{"format": 99}')
    recover(cut_drive.parent, BLANK)
    assert (cut_drive / "drive.json").read_text() == '{"format": 99}'


def stalling(folder, seconds):
    """The card has a real thread, whose sync does not return from 3 s on."""
    car, stuck, going = Car(folder), threading.Event(), threading.Event()
    going.set()
    threads = iter([AtOnce(), ThreadPoolExecutor(1)])

    def sync(_):
        if not going.is_set():
            stuck.set()
            going.wait(60)

    car.hardware = replace(car.hardware, sync=sync, new_thread=lambda: next(threads))
    car.at(3, going.clear)
    for time_s in np.arange(3.5, 4.6, 0.5):
        car.at(time_s, stuck.wait, 2)
    car.at(4 + seconds, going.set)
    car.run(seconds + 6)
    assert stuck.is_set()
    return car


def test_a_card_that_stalls_for_5_s_loses_no_sample(tmp_path):
    assert_unbroken(stalling(tmp_path, 5))


def test_a_card_that_hangs_is_shown_and_starves_the_watchdog(tmp_path):
    car = stalling(tmp_path, 65)
    assert "stopped answering" in car.health(20).faults[0]
    fed = {round(time_s): progressing for time_s, _, progressing in car.reports}
    assert fed[50]
    assert not fed[67]
    assert_unbroken(car)


def test_a_failed_write_leaves_no_torn_member_and_is_made_good(tmp_path):
    car = Car(tmp_path)

    def sync(descriptor):
        if 3 < car.now_s < 7:
            os.ftruncate(descriptor, os.fstat(descriptor).st_size - 100)
            raise OSError(errno.EIO, os.strerror(errno.EIO))

    car.hardware = replace(car.hardware, sync=sync)
    assert_unbroken(car.run(10))
    assert "Input/output error" in car.health(6).faults[0]
    assert not car.health(10).faults


def filling(folder, monkeypatch, from_s, until_s):
    car = Car(folder)
    free = lambda _: SimpleNamespace(free=10**6 if from_s < car.now_s < until_s else 10**9)  # noqa: E731
    monkeypatch.setattr(shutil, "disk_usage", free)
    return car


def test_a_full_card_loses_nothing_if_room_is_made_in_time(tmp_path, monkeypatch):
    car = filling(tmp_path, monkeypatch, 3, 20).run(25)
    assert "the card is full" in car.health(10).faults[0]
    assert_unbroken(car)


@pytest.mark.parametrize("until_s", [20, 99])
def test_what_a_full_card_loses_is_recorded(tmp_path, monkeypatch, until_s):
    monkeypatch.setattr(card, "MOST_WAITING", 10)
    car = filling(tmp_path, monkeypatch, 3, until_s).run(25)
    time_s, gaps = car.rows().time_s - WALL_S, [gap for gap in car.gaps() if gap[0] == "card_full"]
    assert len(time_s) / 238 + sum(end - start for _, start, end in gaps) == pytest.approx(24.7, abs=0.1)
    assert not any(((start < time_s) & (time_s < end)).any() for _, start, end in gaps)
    assert car.info().ended == "stopped"


def test_a_clock_step_is_recorded_and_moves_no_timestamp(tmp_path):
    car = Car(tmp_path)
    car.at(5, setattr, car.clock, "wall_offset_s", 1_800_000_000)
    assert_unbroken(car.run(10))
    (step,) = [gap for gap in car.gaps() if gap[0] == "clock_step"]
    assert step[1] == step[2] == pytest.approx(5.5, abs=0.6)


def test_the_roughest_road_on_a_fast_chip_takes_under_16_mb_an_hour(tmp_path):
    scene = replace(SCENES["plain"], surfaces=("cobblestone", "unpaved"))
    samples = simulate(1, 1, scene=scene, vehicle="van", speed_kmh=50).samples
    playback = Playback(samples, samples.time_s[0] - BOOT_S, 238)
    car = Car(tmp_path, signal=playback.signal, track=playback.track, imu=ImuQuirks(clock_error=0.05)).run(59)
    assert sum(path.stat().st_size for path in chunk_paths(car.folders[0])) / 59 * 3600 < 16e6
