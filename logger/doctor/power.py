"""Judges the supply, and whether the Pi will start again at the next ignition."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from logger.doctor.verdicts import Verdict
from logger.health import RecorderHealth
from logger.recorder.hardware import Hardware
from logger.recorder.supply import WAKE_ADDRESS, cells_in
from roadpulse.errors import RoadpulseError
from roadpulse.settings import Settings

WITH_BATTERY = ("x728", "x1200", "ina219")


def judge_power(
    health: RecorderHealth, settings: Settings, hardware: Hardware, config_txt: Path
) -> Iterator[Verdict]:
    preset = settings.power.preset
    if preset == "none":
        yield Verdict("ok", "Power", "No UPS is set: the Pi runs until its supply goes.")
    if health.powered is None:
        return
    if health.powered:
        yield Verdict("ok", "Power", f"{preset}: the car's supply is there.")
    else:
        cure = "If the ignition is on, check the fuse, and `preset` and `lost_when` under [power]."
        yield Verdict("WARN", "Power", f"{preset}: the car's supply is off, so the Pi will power off. {cure}")
    if preset in WITH_BATTERY:
        yield _judge_battery(health.battery_v, settings)
    yield from _judge_restart(settings, hardware, config_txt)


def _judge_battery(volts: float | None, settings: Settings) -> Verdict:
    if volts is None:
        return Verdict("WARN", "Battery", "Its gauge does not answer. Seat the UPS, and check `preset`.")
    if volts < settings.power.lowest_cell_v * cells_in(volts):
        return Verdict(
            "WARN", "Battery", f"{volts:.2f} V is too low for uploads. Charge or replace the cells."
        )
    return Verdict("ok", "Battery", f"{volts:.2f} V.")


def _judge_restart(settings: Settings, hardware: Hardware, config_txt: Path) -> Iterator[Verdict]:
    preset = settings.power.preset
    config = config_txt.read_text(errors="replace") if config_txt.exists() else None
    releases_supply = config is not None and re.search(r"(?m)^\s*dtoverlay=gpio-poweroff", config)
    stays_off = "so the Pi may stay off at the next ignition."
    if preset == "x728" and releases_supply:
        cause = f"gpio-poweroff upsets the X728's own power-off, {stays_off}"
        yield Verdict("FAIL", "Restart", f"{config_txt}: {cause} Remove that line.")
    elif preset == "ignition" and config is not None and not releases_supply:
        cure = "Add dtoverlay=gpio-poweroff, unless the supply has a timer of its own."
        yield Verdict("WARN", "Restart", f"{config_txt}: nothing releases the supply, {stays_off} {cure}")
    elif preset == "ina219" and not _has_wake_controller(settings, hardware):
        cure = "Fit a board that hardware/README.md lists as restarting."
        yield Verdict("WARN", "Restart", f"This UPS cannot cut its output, {stays_off} {cure}")


def _has_wake_controller(settings: Settings, hardware: Hardware) -> bool:
    """A read is safe beside the recorder: the kernel keeps transfers apart."""
    try:
        with contextlib.closing(hardware.open_bus(settings.imu.bus)) as bus:
            bus.read_byte_data(WAKE_ADDRESS, 0)
    except (OSError, RoadpulseError):
        return False
    return True
