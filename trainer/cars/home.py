"""The keys and vehicles in a folder, which is usually the user's `home()`."""

from pathlib import Path

import msgspec
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from roadpulse.cli import home as home
from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.formats import decode
from roadpulse.messages import check_vehicle_name
from roadpulse.settings import Settings, load_settings
from roadpulse.settings.links import Broker
from roadpulse.settings.reading import parse_settings

FORMAT = 1
SIGNING_KEY, SSH_KEY = "signing-key", "ssh-key"


class Vehicle(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    name: str
    settings_path: str = ""
    settings_text: str = ""  # as last seen, since the file itself leaves with the card
    login: tuple[str, str] | None = None  # this computer's at the broker, if it is not the car's
    serial: int = 0

    def settings(self) -> tuple[Settings, list[str]]:
        """With the mistakes. From the car's file while it is at hand, since others may edit it."""
        settings, mistakes = load_settings(Path(self.settings_path))
        if settings.vehicle == self.name:
            return settings, mistakes
        return parse_settings(self.settings_text, self.settings_path)

    def broker(self) -> Broker:
        broker = self.settings()[0].broker
        if self.login is None:
            return broker
        return msgspec.structs.replace(broker, username=self.login[0], password=self.login[1])

    def save(self, folder: Path) -> None:
        write_private(_vehicle_path(self.name, folder), msgspec.json.format(msgspec.json.encode(self)))


def write_private(path: Path, data: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(path, data, mode=0o600)


def vehicles(folder: Path | None = None) -> list[str]:
    """The names of those that were set up there, or by this user."""
    return sorted(path.stem for path in (folder or home()).glob("vehicles/*.json"))


def load_vehicle(name: str, folder: Path) -> Vehicle:
    path = _vehicle_path(name, folder)
    if not path.exists():
        known = f" (only {', '.join(names)})" if (names := vehicles(folder)) else ""
        raise RoadpulseError(f"{name} is not set up on this computer{known}. Run `trainer setup {name}`.")
    return decode(path.read_bytes(), Vehicle, FORMAT, path)


def make_keys(folder: Path) -> None:
    """Those that are missing. Both are in OpenSSH's format, so `ssh -i` takes the one for SSH."""
    for path in (folder / SIGNING_KEY, folder / SSH_KEY):
        if not path.exists():
            text = Ed25519PrivateKey.generate().private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
            )
            write_private(path, text)


def load_key(path: Path) -> Ed25519PrivateKey:
    if not path.exists():
        raise RoadpulseError(f"{path}: there is no key yet. Run `trainer setup NAME` on the car's card.")
    try:
        key = serialization.load_ssh_private_key(path.read_bytes(), None)
    except (TypeError, ValueError):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise RoadpulseError(f"{path}: damaged. Restore it, or remove it and set up each car again.")
    return key


def ssh_public_text(folder: Path) -> str:
    public = load_key(folder / SSH_KEY).public_key()
    line = public.public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    return f"{line.decode()} roadpulse"


def _vehicle_path(name: str, folder: Path) -> Path:
    return folder / "vehicles" / f"{check_vehicle_name(name)}.json"
