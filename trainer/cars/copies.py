"""Fetched drives on this computer: `OUT/VEHICLE/FOLDER`, each appearing only when it is whole."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from roadpulse.errors import RoadpulseError
from roadpulse.files import sync_folder
from roadpulse.messages import VEHICLE_NAME

FOLDER_NAME = re.compile(r"[0-9A-Za-z_-]{1,80}")


class Pulled(NamedTuple):
    state: Literal["fetched", "present", "open", "failed"]
    text: str  # the copy's folder, or else what stood in the way


class Copy:
    """Write into `folder`, then `finish`. What an interrupted fetch left there is found again."""

    def __init__(self, out: Path, vehicle: str, name: str, drive_id: str) -> None:
        # The names come from another machine, and must not lead out of `out`.
        if not (VEHICLE_NAME.fullmatch(vehicle) and all(map(FOLDER_NAME.fullmatch, (name, drive_id)))):
            raise RoadpulseError(f"{vehicle!r} and {name!r} cannot name a drive's folder.")
        parent = out / vehicle
        earlier = [*parent.glob(drive_id), *parent.glob(f"[0-9]*-{drive_id}")]  # by either route
        self.present = bool(earlier)
        self.path = earlier[0] if earlier else parent / name
        self.folder = self.path if earlier else parent / f".{name}.partial"
        self.folder.mkdir(parents=True, exist_ok=True)

    def finish(self) -> None:
        if not self.present:
            self.folder.rename(self.path)
            sync_folder(self.path.parent)
