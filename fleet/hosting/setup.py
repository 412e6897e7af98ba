"""`init`: from a server for this machine to one for a real fleet."""

import ipaddress
import re

import msgspec

from fleet.handle import Fleet
from fleet.hosting.certificates import write_certificates
from fleet.hosting.mosquitto import apply_logins, write_configuration
from fleet.hosting.unit import write_unit
from fleet.store.folder import Hosting
from roadpulse.errors import RoadpulseError

HOST_NAME = re.compile(r"(?=.{1,253}\Z)([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.(?!\Z)|\Z))+")


def check_hosting(hosting: Hosting) -> None:
    is_name = HOST_NAME.fullmatch(hosting.host) or _is_address(hosting.host)
    if not is_name or hosting.host in ("0.0.0.0", "::"):
        raise RoadpulseError(
            f"--host {hosting.host!r} is not a name by which cars can reach this machine. "
            "Give a host name or an address, without https:// or a port."
        )
    if not _is_address(hosting.listen):
        raise RoadpulseError(f"--listen {hosting.listen!r} is not an IP address. Give one of this machine's.")
    if hosting.port == hosting.broker_port:
        raise RoadpulseError("--port and --broker-port are the same. Choose two ports.")


def set_up(fleet: Fleet, hosting: Hosting) -> None:
    """May be repeated, as for a new host name: the authority, the logins and the data stay."""
    check_hosting(hosting)
    write_certificates(fleet.folder.keys, [hosting.host, hosting.own_address, "localhost"])
    write_service_files(fleet, hosting)
    fleet.config = msgspec.structs.replace(fleet.config, hosting=hosting)
    fleet.folder.write_config(fleet.config)


def write_service_files(fleet: Fleet, hosting: Hosting) -> None:
    """Those that name this machine's paths and user."""
    write_configuration(fleet.folder, hosting)
    write_unit(fleet.folder, hosting)
    with fleet.database.write() as connection:
        apply_logins(fleet, connection)


def _is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True
