import time

import numpy as np
import pytest

from logger.health import CourierHealth, write_health
from roadpulse.settings import Settings
from roadpulse.settings.car import Power
from simulator.chips.mediatek import Place
from simulator.chips.supplies import Ina219Board
from tests.support.car import BOOT_S, WALL_S, Car, rows_of, waves

PRESETS = ["x728", "x1200", "ina219", "ignition"]


def car_with(folder, preset, done_s=None, **power):
    """Its courier has sent everything at `done_s`."""
    power = {"ride_out_s": 4.0, "upload_budget_s": 12.0} | power
    car = Car(folder, Settings(power=Power(preset=preset, **power)))

    def courier():
        done = done_s is not None and car.now_s >= done_s
        health = CourierHealth(monotonic_s=time.monotonic(), idle_after=car.folders[0].name if done else None)
        write_health(car.paths.courier_health, health)

    for time_s in (6, done_s or 16):
        car.at(time_s, courier)
    return car


def asked(car):
    return {path.name for path in car.paths.requests.glob("*")} - {"clock"}


@pytest.mark.parametrize("preset", PRESETS)
def test_ignition_off_closes_the_drive_waits_for_the_courier_and_powers_off(tmp_path, preset):
    car = car_with(tmp_path, preset, done_s=12)
    car.at(3, car.supply.switch, False)
    requests = dict(car.run(18).requests)
    assert (car.health(2).powered, car.health(5).powered) == (True, False)
    assert [car.health(time_s).state for time_s in (6, 9)] == ["recording", "leaving"]
    assert (len(car.folders), car.info().ended) == (1, "ignition_off")
    assert car.rows().time_s[-1] - WALL_S == pytest.approx(7.1, abs=0.2)
    assert 7 < requests["wifi-scan"] < 8.5
    assert 12 < requests["poweroff"] < 17
    assert asked(car) == {"wifi-scan", "poweroff"}
    assert car.health(5).battery_v == pytest.approx({"ina219": 8.2, "ignition": None}.get(preset, 4.1))
    sign = {"x728": "6 lo", "x1200": "6 hi", "ina219": "", "ignition": "24 lo"}[preset]
    assert (car.paths.runtime / "reboot-if").read_text().strip() == sign
    if preset in ("x728", "ina219"):
        assert car.supply.restarts_by_itself


@pytest.mark.parametrize("preset", PRESETS)
def test_cranking_is_ridden_out_but_flushes_at_the_first_edge(tmp_path, preset):
    car, on_card_s = car_with(tmp_path, preset), []
    for time_s in (3.1, 7, 11):
        car.at(time_s, car.supply.switch, False)
        car.at(time_s + 3, car.supply.switch, True)
    noticed_s = 3.1 + (0.25 if preset == "ina219" else 0.05)
    car.at(noticed_s, lambda: on_card_s.append(rows_of(car.folders[0]).time_s[-1] - WALL_S))
    car.run(16)
    assert on_card_s[0] > 3.05
    assert (len(car.folders), car.info().ended, asked(car)) == (1, "stopped", set())
    assert np.diff(car.rows().time_s).max() < 0.006


def test_uploading_ends_with_the_time_budget(tmp_path):
    car = car_with(tmp_path, "x1200")
    car.at(3, car.supply.switch, False)
    seen = []
    for time_s in (3 + 4 + 11.9, 3 + 4 + 12.4):
        car.at(time_s, lambda: seen.append("poweroff" in asked(car)))
    car.run(22)
    assert seen == [False, True]


@pytest.mark.parametrize("preset", ["x1200", "ina219"])
def test_a_low_battery_ends_it_at_once_but_only_on_battery(tmp_path, preset):
    car = car_with(tmp_path, preset, ride_out_s=60.0)
    car.supply.cell_v = 3.2
    car.at(8, car.supply.switch, False)
    assert 8 < dict(car.run(11).requests)["poweroff"] < 10
    assert car.info().ended == "ignition_off"


@pytest.mark.parametrize("back_s", [8.0, 11.5, 14.5], ids=["uploading", "arming", "poweroff asked"])
def test_ignition_coming_back_starts_a_new_drive(tmp_path, back_s):
    car = car_with(tmp_path, "x728", done_s=10)
    car.at(3, car.supply.switch, False)
    car.at(back_s, car.supply.switch, True)
    car.run(20)
    assert [car.info(number).ended for number in range(2)] == ["ignition_off", "stopped"]
    assert car.rows(1).time_s[0] - WALL_S == pytest.approx(back_s - 0.4, abs=0.5)
    assert asked(car) == {"wifi-scan"}
    assert not car.supply.request.state
    assert not (car.paths.runtime / "reboot-if").exists()


@pytest.mark.parametrize("back_s", [14, 16], ids=["while halting", "at the last moment"])
def test_once_root_has_the_poweroff_a_return_asks_for_a_reboot(tmp_path, back_s):
    car = car_with(tmp_path, "x1200", done_s=10)
    car.at(3, car.supply.switch, False)
    car.at(13, (car.paths.requests / "poweroff").unlink)
    car.at(back_s, car.supply.switch, True)
    assert asked(car.run(16)) == {"wifi-scan", "reboot"}


def test_a_board_that_cannot_restart_the_pi_still_powers_off(tmp_path):
    car = car_with(tmp_path, "ina219", done_s=9, shunt_ohms=0.01)
    car.bus.devices = {0x6B: car.imu}
    car.supply = Ina219Board(car.bus, address=0x41, cells=3, shunt_ohms=0.01, restarts=False)
    car.at(3, car.supply.switch, False)
    assert "poweroff" in asked(car.run(12))


@pytest.mark.parametrize(("seconds", "wish"), [(0.05, set()), (0.4, {"reboot"}), (2, {"poweroff"})])
def test_the_x728_s_own_button(tmp_path, seconds, wish):
    car = car_with(tmp_path, "x728")
    car.at(1, car.supply.button.force, True)
    car.at(1 + seconds, car.supply.button.force, False)
    assert asked(car.run(4)) == wish
    assert car.supply.booted.state


def test_pin_and_polarity_can_be_set(tmp_path):
    car = car_with(tmp_path, "ignition", pin=25, lost_when="low")
    car.at(2, car.pins.pin(25).force, False)
    car.run(4)
    assert (car.health(2).powered, car.health(4).powered) == (True, False)


def test_a_missing_ups_is_a_fault_and_never_a_shutdown(tmp_path):
    car = car_with(tmp_path, "ina219")
    car.at(2, car.bus.devices.pop, 0x42)
    car.run(20)
    assert "INA219: nothing answers" in car.health(20).faults[0]
    assert (car.health(20).state, asked(car)) == ("recording", set())


def test_with_no_preset_nothing_is_asked(tmp_path):
    car = car_with(tmp_path, "none").run(3)
    assert (car.health(3).powered, asked(car)) == (None, set())


def parked_between(folder, from_s, until_s, fix):
    """The engine idles, a door slams, and the receiver invents a walking pace."""

    def signal(time_s):
        values, since_s = waves(time_s), time_s - BOOT_S
        parked = (from_s < since_s) & (since_s < until_s)
        values[parked] = [0, 0, 9.8, 0, 0, 0]
        values[parked, 2] += 0.4 * np.sin(2 * np.pi * 27 * since_s[parked])
        values[(since_s > 30) & (since_s < 31), 1] += 2 * np.sin(
            20 * since_s[(since_s > 30) & (since_s < 31)]
        )
        return values

    def track(time_s):
        parked = from_s < time_s - BOOT_S < until_s
        return Place(48 + time_s * 1e-4 * (not parked), 8, 1.4 if parked else 11) if fix else None

    return Car(folder, Settings(power=Power(park_after_s=15.0)), signal, track)


@pytest.mark.parametrize("fix", [True, False])
def test_nothing_piles_up_while_parked_and_driving_off_keeps_its_start(tmp_path, fix):
    car, sizes = parked_between(tmp_path, 5, 70, fix), []
    for time_s in (25, 69):
        car.at(
            time_s, lambda: sizes.append({path: path.stat().st_size for path in car.paths.drives.rglob("*")})
        )
    car.run(80)
    assert sizes[0] == sizes[1]
    assert [car.health(time_s).state for time_s in (15, 60, 80)] == ["recording", "parked", "recording"]
    assert [car.info(number).ended for number in range(2)] == ["parked", "stopped"]
    second_s = car.rows(1).time_s - WALL_S
    assert 40 < second_s[0] < 60
    assert np.diff(second_s).max() < 0.006


def test_a_press_while_parked_starts_a_drive_that_holds_it(tmp_path):
    car = parked_between(tmp_path, 0, 99, fix=True)
    car.tap("surface", 20)
    car.run(23)
    assert car.rows(1).buttons[:, 0].any()
    assert car.rows(1).time_s[0] > car.rows(0).time_s[-1]
    assert car.health(23).labelling
