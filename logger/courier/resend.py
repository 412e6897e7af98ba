"""Asks the courier to send drives again. It alone writes the ledgers, so the request is a file."""

from collections.abc import Sequence
from pathlib import Path

from logger.paths import Paths
from roadpulse.errors import RoadpulseError


def requests_folder(paths: Paths) -> Path:
    """On the card, so that a request outlasts the power."""
    return paths.state / "resend"


def ask_to_resend(paths: Paths, drives: Sequence[str]) -> list[str]:
    """Each is a folder, its number or its id; none means all. Gives the folders' names."""
    if not requests_folder(paths).is_dir():
        raise RoadpulseError(f"{paths.state}: the logger has never run here. Give its folder with --state.")
    names = sorted(folder.name for folder in paths.drives.glob("[0-9]*") if folder.is_dir())
    chosen = [_folder_name(drive, names, paths) for drive in drives] or names
    for name in chosen:
        (requests_folder(paths) / name).touch()
    return chosen


def _folder_name(drive: str, names: list[str], paths: Paths) -> str:
    for name in names:
        number, _, drive_id = name.partition("-")
        if Path(drive).name in (name, drive_id) or drive.zfill(len(number)) == number:
            return name
    raise RoadpulseError(f"{paths.drives}: no drive {drive!r}. Give a folder's name, its number or its id.")
