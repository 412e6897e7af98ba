"""Writes a car's settings file, and remembers the car on this computer."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.messages import check_vehicle_name
from roadpulse.mqtt import Connection, address_of
from roadpulse.settings import Settings, load_settings
from roadpulse.settings.writing import write_settings
from roadpulse.signing import public_text
from trainer.cars import home

FILE_NAME = "roadpulse.toml"
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def settings_file(path: Path) -> Path:
    return path / FILE_NAME if path.is_dir() else path


def setup(
    name: str,
    path: Path,
    *,
    broker: Mapping[str, str] | None = None,
    wifi: Sequence[tuple[str, str]] = (),
    country: str | None = None,
    zones: Sequence[tuple[float, float, float]] = (),
    login: tuple[str, str] | None = None,
    keys: Path | None = None,
) -> Settings:
    """Adds to what the file holds, or held when it was last seen. `broker` has the keys of [broker].

    `login` is this computer's own at the broker, where the car's may not publish models. `keys` is the
    folder of keys and vehicles, if not the user's.
    """
    path, keys = settings_file(path), keys or home.home()
    known = check_vehicle_name(name) in home.vehicles(keys)
    vehicle = home.load_vehicle(name, keys) if known else home.Vehicle(name=name)
    if path.exists():
        _check_is_ours(path, name)
    home.make_keys(keys)
    with tempfile.TemporaryDirectory() as folder:  # so that a refusal leaves nothing half done
        draft = Path(folder) / path.name
        if start := path.read_bytes() if path.exists() else _last_seen(vehicle):
            draft.write_bytes(start)
        changes = _changes(load_settings(draft)[0], wifi, zones, keys)
        changes |= {"vehicle": name, "broker": broker or {}}
        if country:
            changes["system"]["country"] = country.upper()
        try:
            write_settings(draft, changes)
        except RoadpulseError as error:
            raise RoadpulseError(str(error).replace(str(draft), str(path))) from error
        settings, written = load_settings(draft)[0], draft.read_bytes()
    if settings.broker.url:
        Connection(settings.broker)  # checks the address and the authority, without connecting
    replace_file(path, written, mode=0o600)
    vehicle.settings_path, vehicle.settings_text = str(path.resolve()), written.decode()
    vehicle.login = login or vehicle.login
    vehicle.save(keys)
    return settings


def _last_seen(vehicle: home.Vehicle) -> bytes:
    path = Path(vehicle.settings_path)
    at_hand = load_settings(path)[0].vehicle == vehicle.name and path.is_file()
    if at_hand:
        _check_is_ours(path, vehicle.name)
    return path.read_bytes() if at_hand else vehicle.settings_text.encode()


def _check_is_ours(path: Path, name: str) -> None:
    settings, mistakes = load_settings(path)
    if settings.vehicle not in (name, Settings().vehicle):
        raise RoadpulseError(
            f"{path}: this is the file of {settings.vehicle}. Give another with --settings, "
            "or edit its `vehicle` to rename that car."
        )
    if mistakes:  # what cannot be read could not be kept
        raise RoadpulseError(f"{mistakes[0]} Then run this again.")


def _changes(
    old: Settings, wifi: Sequence[tuple[str, str]], zones: Sequence[tuple[float, float, float]], keys: Path
) -> dict[str, Any]:
    networks = {network.ssid: msgspec.structs.asdict(network) for network in old.wifi}
    for ssid, password in wifi:
        networks[ssid] = {**networks.get(ssid, {}), "ssid": ssid, "password": password}
    circles = {(zone.lat, zone.lon): zone.radius_m for zone in old.privacy_zones}
    circles |= {(lat, lon): radius_m for lat, lon, radius_m in zones}
    signing_key = public_text(home.load_key(keys / home.SIGNING_KEY))
    changes: dict[str, Any] = {
        "trusted_keys": list(dict.fromkeys([*old.trusted_keys, signing_key])),
        "system": {"ssh_keys": list(dict.fromkeys([*old.system.ssh_keys, home.ssh_public_text(keys)]))},
    }
    if wifi:
        changes["wifi"] = list(networks.values())
    if zones:
        changes["privacy_zones"] = [
            {"lat": lat, "lon": lon, "radius_m": radius_m} for (lat, lon), radius_m in circles.items()
        ]
    return changes


def describe(settings: Settings) -> list[str]:
    """What the car will do with these settings, without a secret."""
    networks = ", ".join(network.ssid for network in settings.wifi) or "none (add one with --wifi)"
    if settings.wifi and not settings.system.country:
        networks += ", but WiFi stays off until you give --country"
    broker, power = settings.broker.url, settings.power.preset
    if broker and address_of(broker)[0] in LOOPBACK:
        broker += ", which to the car means the Pi itself. For another computer, give its name or address"
    return [
        f"Broker: {broker or 'none (findings stay on the card)'}",
        f"WiFi: {networks}",
        f"Privacy zones: {len(settings.privacy_zones) or 'none (add one with --zone)'}",
        f"UPS or ignition signal: {power if power != 'none' else 'none (set `preset` under [power])'}",
    ]
