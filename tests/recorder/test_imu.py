import errno
from dataclasses import replace

import numpy as np
import pytest
from smbus2 import i2c_msg

from logger.recorder.hardware import open_bus
from logger.recorder.timing import SampleClock
from roadpulse.settings import Settings
from roadpulse.settings.car import Imu
from simulator.chips.lsm9ds1 import ImuQuirks
from simulator.chips.supplies import Words
from tests.support.car import BOOT_S, WALL_S, Car, time_errors_s, waves

FAST = Settings(imu=Imu(rate_hz=476))


def steps_taken(samples, rate_hz):
    """How many of the chip's samples lie between each row and the next, from the ramp that they hold."""
    return np.rint(np.diff(samples.time_s - time_errors_s(samples)) * rate_hz)


def assert_whole(car, rate_hz=238):
    rows = car.rows()
    assert (steps_taken(rows, rate_hz) == 1).all()
    assert np.abs(time_errors_s(rows)).max() < 0.01
    assert rows.time_s[0] - WALL_S < 0.5
    assert rows.time_s[-1] - WALL_S > car.now_s - 0.05


@pytest.mark.parametrize("rate_hz", [238, 476])
@pytest.mark.parametrize("error", [-0.05, 0.05])
def test_no_sample_is_lost_and_times_follow_the_monotonic_clock(tmp_path, rate_hz, error):
    car = Car(tmp_path, Settings(imu=Imu(rate_hz)), imu=ImuQuirks(clock_error=error)).run(70)
    assert_whole(car, rate_hz * (1 + error))
    assert car.health(70).rate_hz == pytest.approx(rate_hz * (1 + error), rel=1e-3)
    assert not car.health(70).faults


@pytest.mark.parametrize("error", [-0.05, 0.05])
def test_all_six_axes_and_signs_match(tmp_path, error):
    rows = Car(tmp_path, signal=waves, imu=ImuQuirks(clock_error=error)).run(10).rows()
    played = waves(rows.time_s - WALL_S + BOOT_S)
    assert np.abs(rows.accel_mps2 - played[:, :3]).max() < 0.06
    assert np.abs(rows.gyro_radps - played[:, 3:]).max() < 0.005


def test_times_hold_when_the_process_is_kept_waiting_at_random(tmp_path):
    car, random = Car(tmp_path, imu=ImuQuirks(clock_error=0.05)), np.random.default_rng(0)
    for time_s in np.arange(0.5, 30, 0.21):
        car.at(time_s, car.clock.spend, random.uniform(0, 0.08))
    assert_whole(car.run(30.5), 238 * 1.05)


def test_the_fit_follows_a_chip_that_warms_up():
    clock, random = SampleClock(238), np.random.default_rng(0)
    true_s = np.cumsum(1 / (238 * np.linspace(0.97, 0.98, 238 * 300)))
    looks_s = np.cumsum(random.uniform(0.033, 0.036, 8000))
    counts = np.searchsorted(true_s, looks_s)
    for look_s, count, new in zip(looks_s, counts, np.diff(counts, prepend=0), strict=True):
        clock.count(new, look_s - 1e-4, look_s + 1e-4)
        assert abs(clock.newest_s - true_s[count - 1]) < 0.003


@pytest.mark.parametrize(
    "quirks",
    [
        ImuQuirks(burst_pops=False),
        ImuQuirks(empty_repeats=False),
        ImuQuirks(accel_write_stops_gyro=True),
    ],
)
def test_either_reading_of_the_datasheet_works(tmp_path, quirks):
    car = Car(tmp_path, imu=quirks).run(5)
    assert_whole(car)
    assert car.rows().gyro_radps.mean(axis=0) == pytest.approx([0.3, -0.2, 0.1], abs=0.02)


def test_the_other_address_is_found(tmp_path):
    car = Car(tmp_path)
    car.bus.devices[0x6A] = car.bus.devices.pop(0x6B)
    assert_whole(car.run(3))
    assert car.health(3).imu_address == 0x6A


@pytest.mark.parametrize("clears", [True, False])
def test_an_overrun_is_counted_and_its_gap_is_sized_by_the_clock(tmp_path, clears):
    car = Car(tmp_path, imu=ImuQuirks(clock_error=-0.04, reading_clears_overrun=clears))
    car.at(3, car.clock.spend, 0.5)
    rows = car.run(8).rows()
    (hole,) = np.flatnonzero(steps_taken(rows, 238 * 0.96) != 1)
    (gap,) = [gap for gap in car.gaps() if gap[0] == "overrun"]
    assert gap[1:] == pytest.approx(rows.time_s[hole : hole + 2] - WALL_S, abs=1e-3)
    assert np.abs(time_errors_s(rows)).max() < 0.01
    assert car.health(8).overruns == 1


def test_a_bus_at_half_speed_is_measured_and_named(tmp_path):
    car = Car(tmp_path, FAST)
    car.bus.bits_per_s = 45_000
    health = car.run(15).health(15)
    assert health.bus_bits_per_s == pytest.approx(45_000, rel=0.05)
    assert "i2c_arm_baudrate=400000" in " ".join(health.faults)
    assert (np.diff(car.rows().time_s) > 0).all()


def test_the_default_bus_speed_carries_the_default_rate(tmp_path):
    car = Car(tmp_path, imu=ImuQuirks(clock_error=0.05, burst_pops=False))
    car.bus.bits_per_s = 62_500
    assert (steps_taken(car.run(5).rows(), 238 * 1.05) == 1).all()


def break_bus(number, seconds):
    def fault(car):
        car.bus.failing = number
        car.at(car.now_s + seconds, setattr, car.bus, "failing", None)

    return fault


def brown_out(car):
    break_bus(121, 0.2)(car)
    car.imu.reset()


@pytest.mark.parametrize(
    ("fault", "cause", "longest_s"),
    [
        (lambda car: car.imu.reset(), "chip_reset", 0.6),
        (brown_out, "chip_reset", 0.7),
        (lambda car: setattr(car.bus, "tear_next_read", True), "bus_error", 0.1),
        (break_bus(121, 0.5), "bus_error", 0.65),
        (break_bus(errno.ETIMEDOUT, 5), "bus_error", 7.2),
    ],
)
def test_a_fault_is_survived_and_recorded_as_what_it_was(tmp_path, fault, cause, longest_s):
    car = Car(tmp_path)
    car.at(4, fault, car)
    rows = car.run(15).rows()
    (hole,) = np.flatnonzero(steps_taken(rows, 238) != 1)
    (gap,) = [gap for gap in car.gaps() if gap[0] not in ("no_fix", "gps_silent")]
    assert gap[0] == cause
    assert gap[1:] == pytest.approx(rows.time_s[hole : hole + 2] - WALL_S, abs=1e-3)
    assert gap[2] - gap[1] < longest_s
    assert np.abs(time_errors_s(rows)).max() < 0.01
    assert np.abs(rows.gyro_radps).max() < 0.5  # nothing unsettled, and no slot read askew
    assert not car.health(15).faults


def test_a_missing_chip_is_shown_and_found_later(tmp_path):
    car = Car(tmp_path)
    car.at(5, car.bus.devices.update, {0x6B: car.bus.devices.pop(0x6B)})
    car.run(10)
    assert "nothing answers at 0x6b or 0x6a" in car.health(4).faults[0]
    assert not car.health(10).faults
    assert 5 < car.rows().time_s[0] - WALL_S < 6.5


def test_a_newer_chip_at_the_same_address_is_named(tmp_path):
    car = Car(tmp_path)
    car.bus.devices[0x6B] = other = Words({0x0F: lambda: 0x6C00})
    assert "LSM6DSOX" in car.run(2).health(2).faults[0]
    assert not other.written
    assert not car.folders


def test_a_missing_bus_is_shown_with_its_cure(tmp_path):
    car = Car(tmp_path, Settings(imu=Imu(bus=987_654)))
    car.hardware = replace(car.hardware, open_bus=open_bus)
    assert "dtparam=i2c_arm=on" in car.run(2).health(2).faults[0]


class TestEmulator:
    """Against the datasheet's own numbers, so that driver and emulator cannot share a mistake."""

    @pytest.fixture
    def car(self, tmp_path):
        still = [9.80665, 0, -9.80665 / 2, np.radians(17.5), np.radians(-35), 0]
        car = Car(tmp_path, signal=lambda time_s: np.tile(still, (len(time_s), 1)))
        for register, value in {0x20: 0x98, 0x10: 0x88, 0x23: 0x02}.items():
            car.bus.write_byte_data(0x6B, register, value)
        car.clock.spend(0.1)
        return car

    def test_counts_come_gyro_first_with_x_mirrored_and_the_address_wraps(self, car):
        car.bus.write_byte_data(0x6B, 0x2E, 0xC0)
        car.clock.spend(0.2)
        assert car.bus.read_byte_data(0x6B, 0x2F) == 0x40 | 32
        data = bytes(car.bus.read_i2c_block_data(0x6B, 0x18, 14))
        assert np.frombuffer(data, "<i2").tolist() == [-1000, -2000, 0, -4098, 0, -2049, -1000]
        assert car.bus.read_byte_data(0x6B, 0x2F) == 31

    @pytest.mark.parametrize(("mode", "status"), [(6, 0x60), (1, 0x20), (5, 0), (0, 0)])
    def test_only_mode_6_is_continuous(self, car, mode, status):
        car.bus.write_byte_data(0x6B, 0x2E, mode << 5)
        car.clock.spend(0.2)
        assert car.bus.read_byte_data(0x6B, 0x2F) == status

    def test_the_bus_has_the_limits_of_a_pi_4(self, car):
        with pytest.raises(ValueError, match="32"):
            car.bus.read_i2c_block_data(0x6B, 0x18, 36)
        pair = i2c_msg.write(0x6B, [0x18]), i2c_msg.read(0x6B, 12)
        with pytest.raises(OSError, match="Errno 95"):
            car.bus.i2c_rdwr(*pair, *pair)
        with pytest.raises(OSError, match="Errno 121"):
            car.bus.read_byte_data(0x1E, 0x0F)
