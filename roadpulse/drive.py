"""A drive folder: numbered chunks and a `drive.json`. Loads no numpy, for the recorder's sake."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from roadpulse.calibration import Calibration
from roadpulse.files import replace_file
from roadpulse.formats import decode

FORMAT = 1
INFO_NAME = "drive.json"
ACCEL_COLUMNS = ("x-accel", "y-accel", "z-accel")
GYRO_COLUMNS = ("x-gyro", "y-gyro", "z-gyro")
GPS_COLUMNS = ("gps-timestamp", "lat", "lon", "speed")
BUTTON_COLUMNS = ("surface-button", "event-button")
COLUMNS = ("timestamp", *ACCEL_COLUMNS, *GYRO_COLUMNS, *GPS_COLUMNS, *BUTTON_COLUMNS)
READ_STEP_BYTES = 1 << 13
MAX_CHUNK_BYTES = 256_000_000  # unpacked; the recorder writes about 1 MB


class Gap(msgspec.Struct, frozen=True):
    """Something that went wrong while recording, in the drive's timestamps."""

    start: float
    end: float
    cause: str


class ButtonClasses(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the buttons mean: n quick presses give the nth name."""

    surface: tuple[str, ...] = ("smooth", "damaged_asphalt", "damaged_concrete", "cobblestone", "unpaved")
    event: tuple[str, ...] = ("pothole", "speed_bump", "manhole", "railway_crossing", "light_damage")


class DriveInfo(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    id: str
    vehicle: str | None = None
    sensor: str | None = None
    settings: dict[str, Any] = {}
    calibration: Calibration | None = None  # None asks for a first pass; the recorder always stores one
    buttons: ButtonClasses = ButtonClasses()
    utc_offset_s: float | None = None  # UTC less the drive's timestamps
    gaps: list[Gap] = []
    ended: str | None = None  # why recording stopped; None while it runs


def read_info(folder: Path) -> DriveInfo:
    path = folder / INFO_NAME
    return decode(path.read_bytes(), DriveInfo, FORMAT, path)


def write_info(folder: Path, info: DriveInfo) -> None:
    replace_file(folder / INFO_NAME, msgspec.json.format(msgspec.json.encode(info)) + b"\n")


def chunk_path(folder: Path, number: int) -> Path:
    return folder / f"{number:06d}.csv.gz"


def chunk_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]" * 6 + ".csv.gz"))


def whole_members(data: bytes) -> Iterator[tuple[bytes, int]]:
    """The text of each intact gzip member and the offset after it, up to a torn one or the size limit.

    A chunk's first member starts with the header line, and every member holds whole rows.
    """
    view, offset, unpacked = memoryview(data), 0, 0
    while offset < len(data):
        inflater, pieces = zlib.decompressobj(wbits=31), []
        while not inflater.eof and offset < len(data):
            step = view[offset : offset + READ_STEP_BYTES]
            try:
                pieces.append(inflater.decompress(step))
            except zlib.error:
                return
            if (unpacked := unpacked + len(pieces[-1])) > MAX_CHUNK_BYTES:
                return
            offset += len(step) - len(inflater.unused_data)
        if inflater.eof:
            yield b"".join(pieces), offset
