"""The server's folder, and `fleet.toml` in it."""

import os
import secrets
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
import tomlkit

from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file

FORMAT = 1
Port = Annotated[int, msgspec.Meta(ge=1, le=65535)]


class Hosting(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Written by `init`. With it, the server always has TLS and logins."""

    host: str
    listen: str
    port: Port
    broker_port: Port

    @property
    def url(self) -> str:
        return url_of("https", self.host, self.port)

    @property
    def broker_url(self) -> str:
        return url_of("mqtts", self.host, self.broker_port)

    @property
    def own_address(self) -> str:
        """Where the server reaches its broker, since the public name may not resolve from inside."""
        return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.listen, self.listen)


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    format: int
    client_id: str  # secret, since whoever knows it can take over the server's session at the broker
    broker_password: str
    database: str = ""
    hosting: Hosting | None = None


@dataclass(frozen=True)
class Folder:
    root: Path

    @property
    def config(self) -> Path:
        return self.root / "fleet.toml"

    @property
    def drives(self) -> Path:
        return self.root / "drives"

    @property
    def keys(self) -> Path:
        return self.root / "keys"

    @property
    def authority(self) -> Path:
        return self.keys / "ca.pem"

    @property
    def broker(self) -> Path:
        return self.root / "mosquitto"

    @property
    def unit(self) -> Path:
        return self.root / "roadpulse-fleet.service"

    def database_url(self, config: Config) -> str:
        return config.database or f"sqlite:///{self.root / 'fleet.db'}"

    def make(self) -> None:
        """Only its owner may enter it: it holds keys, and every vehicle's trips."""
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if any(self.root.iterdir()):
            raise RoadpulseError(f"{self.root}: holds other files, and no server. Give an empty --folder.")
        self.check_owner()
        self.root.chmod(0o700)

    def check_owner(self) -> None:
        """Root would leave files that the server and Mosquitto cannot read."""
        if os.name == "posix" and os.geteuid() == 0 and (owner := self.root.stat().st_uid):
            raise RoadpulseError(f"{self.root}: belongs to another user. Run this with: sudo -u '#{owner}'")

    def read_config(self) -> Config:
        try:
            table = tomllib.loads(self.config.read_text(encoding="utf-8-sig"))
            if table.get("format") != FORMAT:
                raise ValueError(f"this Roadpulse reads format {FORMAT}, not {table.get('format')}")
            return msgspec.convert(table, Config)
        except ValueError as error:
            raise RoadpulseError(f"{self.config}: {error}. Mend it, or update Roadpulse.") from error

    def write_config(self, config: Config) -> None:
        replace_file(self.config, tomlkit.dumps(msgspec.to_builtins(config)).encode(), 0o600)


def new_config(database: str) -> Config:
    return Config(FORMAT, secrets.token_hex(11), secrets.token_hex(16), database)


def url_of(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"
