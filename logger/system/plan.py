"""Turns the settings into a host name, WiFi profiles and SSH keys.

All of it lies under /run and is made anew at each start, so it works on a read-only root, and a
network or key that leaves the settings leaves the Pi. A wrong entry costs only that entry.
"""

import re
import socket
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from roadpulse.files import replace_file
from roadpulse.settings import Settings
from roadpulse.settings.system import Wifi

PUBLIC_KEY = re.compile(r"((?:ssh|ecdsa|sk)-[\w@.-]+)\s+(AAAA[A-Za-z0-9+/]{60,}=*)(?:[ \t].*)?", re.ASCII)
PROFILES = "NetworkManager/system-connections"
OWN = "roadpulse-system"


@dataclass
class Plan:
    hostname: str | None = None  # None keeps the system's
    files: dict[str, str] = field(default_factory=dict)  # by their path under /run
    mistakes: list[str] = field(default_factory=list)


def plan_system(settings: Settings) -> Plan:
    """Takes loaded settings, whose names, country and networks have been checked."""
    named = settings.vehicle if settings.vehicle != Settings().vehicle else None
    plan = Plan(settings.system.hostname or named)
    if country := settings.system.country:
        plan.files[f"{OWN}/country"] = f"COUNTRY={'GB' if country == 'UK' else country}\n"
    elif settings.wifi:
        plan.mistakes.append('WiFi needs a country. Give its two letters under [system], as country = "DE".')
    _plan_keys(plan, "ssh_keys", settings.system.ssh_keys)
    _plan_keys(plan, "admin_keys", settings.system.admin_keys)
    for number, wifi in enumerate(settings.wifi, 1):
        plan.files[f"{PROFILES}/roadpulse-{number}.nmconnection"] = _profile(number, wifi)
    return plan


def apply_plan(plan: Plan, run: Path = Path("/run")) -> None:
    for old in (*run.glob(f"{PROFILES}/roadpulse-*"), *run.glob(f"{OWN}/*")):
        old.unlink()
    for name, text in plan.files.items():
        (run / name).parent.mkdir(parents=True, exist_ok=True)
        # NetworkManager ignores a profile that others can read; sshd reads keys as the user who logs in.
        replace_file(run / name, text.encode(), 0o600 if name.startswith(PROFILES) else 0o644)
    if plan.hostname:
        socket.sethostname(plan.hostname)


def _plan_keys(plan: Plan, name: str, keys: tuple[str, ...]) -> None:
    lines = []
    for number, key in enumerate(keys, 1):
        if match := PUBLIC_KEY.fullmatch(key.strip()):
            lines.append(f"{match[1]} {match[2]}\n")
        else:
            plan.mistakes.append(
                f"entry {number} of {name} is no public key. Give the one line of a .pub file."
            )
    plan.files[f"{OWN}/{name}"] = "".join(lines)


def _profile(number: int, wifi: Wifi) -> str:
    """The name is given as byte values and the password is escaped, so neither can be read as syntax."""
    profile = f"""\
[connection]
id=roadpulse-{number}
uuid={uuid.uuid5(uuid.NAMESPACE_URL, f"roadpulse:{number}:{wifi.ssid}")}
type=wifi
# For ever: the network is out of reach for most of the day.
autoconnect-retries=0

[wifi]
ssid={"".join(f"{byte};" for byte in wifi.ssid.encode())}
hidden={str(wifi.hidden).lower()}
# Off, since a dozing radio misses the queries for NAME.local.
powersave=2
"""
    if wifi.password:
        escaped = wifi.password.replace("\\", "\\\\").replace(" ", "\\s")
        profile += f"\n[wifi-security]\nkey-mgmt=wpa-psk\npsk={escaped}\n"
    return profile
