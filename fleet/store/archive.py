"""Uploaded drives, as plain drive folders under `drives/VEHICLE/ID` that the trainer can read in place."""

import hashlib
import re
import shutil
import threading
from pathlib import Path

from roadpulse.archive import FILE_NAME
from roadpulse.drive import FORMAT, INFO_NAME, DriveInfo
from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file, sync_folder
from roadpulse.formats import decode
from roadpulse.messages import check_vehicle_name

DRIVE_ID = re.compile(r"[0-9A-Za-z_-]{1,64}")
RESERVE_BYTES = 200_000_000  # uploads stop here, so that findings can still be stored


class Conflict(RoadpulseError):
    """A recording is never edited."""


class DiskFull(RoadpulseError):
    pass


class Archive:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._adding = threading.Lock()

    def drives(self) -> list[tuple[str, str, bool]]:
        """The vehicle, the id, and whether it is complete."""
        folders = sorted(path for path in self._root.glob("*/*") if path.is_dir())
        return [(folder.parent.name, folder.name, (folder / INFO_NAME).exists()) for folder in folders]

    def digests(self, vehicle: str, drive: str) -> dict[str, str]:
        paths = sorted(self._folder(vehicle, drive).glob("*"))
        return {path.name: digest_of(path.read_bytes()) for path in paths if FILE_NAME.fullmatch(path.name)}

    def path(self, vehicle: str, drive: str, name: str) -> Path:
        if not FILE_NAME.fullmatch(name):
            raise RoadpulseError(f"{name!r} is not a file of a drive. Use NNNNNN.csv.gz or {INFO_NAME}.")
        return self._folder(vehicle, drive) / name

    def add(self, vehicle: str, drive: str, name: str, data: bytes, digest: str) -> None:
        """On disk when it returns. Adding the same again does nothing."""
        path = self.path(vehicle, drive, name)
        if digest_of(data) != digest.lower():
            raise RoadpulseError(f"{name}: X-Content-SHA256 is not the content's hash. Send it again.")
        with self._adding:
            if path.exists():
                if path.read_bytes() != data:
                    raise Conflict(f"{name}: the server holds other content under this name.")
                return
            if path.with_name(INFO_NAME).exists():
                raise Conflict(f"{name}: the drive is already complete. Send {INFO_NAME} last.")
            if name == INFO_NAME:
                decode(data, DriveInfo, FORMAT, name)
            if shutil.disk_usage(self._root.parent).free < RESERVE_BYTES + len(data):
                raise DiskFull("The server's disk is nearly full. Make room there.")
            for folder in (self._root, self._root / vehicle, path.parent):
                if not folder.exists():
                    folder.mkdir()
                    sync_folder(folder.parent)
            replace_file(path, data)

    def delete(self, vehicle: str) -> None:
        if (folder := self._root / check_vehicle_name(vehicle)).exists():
            shutil.rmtree(folder)

    def _folder(self, vehicle: str, drive: str) -> Path:
        if not DRIVE_ID.fullmatch(drive):
            raise RoadpulseError(f"{drive!r} is not a drive's id. Use up to 64 letters, digits, - and _.")
        return self._root / check_vehicle_name(vehicle) / drive


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
