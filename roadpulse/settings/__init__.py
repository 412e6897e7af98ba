"""`roadpulse.toml`: all the settings of one car."""

import tomllib
from pathlib import Path

import msgspec

from roadpulse.drive import ButtonClasses
from roadpulse.settings.car import Gps, Imu, Pins, Power
from roadpulse.settings.links import Broker, Server, Zone
from roadpulse.settings.system import System, Wifi

FORMAT = 1


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    format: int = FORMAT
    vehicle: str = "unnamed"
    trusted_keys: tuple[str, ...] = ()
    broker: Broker = Broker()
    server: Server = Server()
    privacy_zones: tuple[Zone, ...] = ()
    imu: Imu = Imu()
    gps: Gps = Gps()
    pins: Pins = Pins()
    buttons: ButtonClasses = ButtonClasses()
    power: Power = Power()
    system: System = System()
    wifi: tuple[Wifi, ...] = ()


def load_settings(path: Path) -> tuple[Settings, list[str]]:
    """The settings and a line for each mistake. Never raises, because recording must go on."""
    try:
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), Settings), []
    except (OSError, ValueError) as error:
        return Settings(), [f"{path}: {error}"]
