"""The file that makes Raspberry Pi Imager 2 offer its WiFi and user settings for a custom image."""

import hashlib
import json
from datetime import date
from pathlib import Path

from roadpulse.files import replace_file

BOARDS = {
    "Raspberry Pi 5": "pi5-64bit",
    "Raspberry Pi 4": "pi4-64bit",
    "Raspberry Pi 3": "pi3-64bit",
    "Raspberry Pi Zero 2 W": "pi3-64bit",
}


def init_format(root: Path) -> str:
    """How the system takes Imager's settings. With the wrong one they silently have no effect."""
    modules = root / "usr/lib/python3/dist-packages/cloudinit/config"
    if (modules / "cc_raspberry_pi.py").exists():
        return "cloudinit-rpi"
    return "cloudinit" if modules.exists() else "systemd"


def write_manifest(image: Path, settings_format: str) -> Path:
    with image.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    system = {
        "name": "Roadpulse logger",
        "description": "Records and classifies the road. Copy roadpulse.toml to the card afterwards.",
        "icon": "",
        "url": image.resolve().as_uri(),
        "extract_size": image.stat().st_size,
        "extract_sha256": digest,
        "image_download_size": image.stat().st_size,
        "release_date": date.today().isoformat(),
        "init_format": settings_format,
        "devices": sorted(set(BOARDS.values())),
    }
    boards = [
        {"name": name, "description": name, "tags": [tag], "matching_type": "exclusive"}
        for name, tag in BOARDS.items()
    ]
    path = image.with_suffix(".json")
    replace_file(path, json.dumps({"imager": {"devices": boards}, "os_list": [system]}, indent=2).encode())
    return path
