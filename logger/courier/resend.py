"""Asks the courier to send drives again. It alone writes the ledgers, so the request is a file."""

from collections.abc import Sequence
from pathlib import Path

from logger.paths import Paths
from roadpulse.errors import RoadpulseError


def ask_to_resend(paths: Paths, drives: Sequence[str]) -> list[str]:
    """Each is a folder, its number or its id; none means all. Gives the folders' names."""
    paths.check_readable()
    names = paths.drive_names()
    chosen = [_folder_name(drive, names, paths) for drive in drives] or names
    for name in chosen:
        (paths.resend / name).touch()
    return chosen


def _folder_name(drive: str, names: list[str], paths: Paths) -> str:
    for name in names:
        number, _, drive_id = name.partition("-")
        if Path(drive).name in (name, drive_id) or drive.zfill(len(number)) == number:
            return name
    raise RoadpulseError(f"{paths.drives}: no drive {drive!r}. Give a folder's name, its number or its id.")
