"""Which of the things in a folder are drives."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from roadpulse import drive as files
from roadpulse.errors import RoadpulseError
from roadpulse.label_files import SUFFIX
from roadpulse.tables.sources import Source
from trainer.importers.options import TABLE_SUFFIXES, ReadOptions

# An app's export, unpacked, has a table that is named after its accelerometer and nothing else.
SENSOR_TABLE = re.compile(r"(?i)(((linear|total)[ _]?)?acc(el(erometer|eration)?)?|raw data)\.(csv|tsv|txt)")
LARGE_WORKBOOK_BYTES = 500_000  # too slow to look into, and too large to be anything but a drive


def is_recorded(path: Path) -> bool:
    """A folder as the logger writes it."""
    return path.is_dir() and ((path / files.INFO_NAME).exists() or bool(files.chunk_paths(path)))


def find_drives(path: Path, options: ReadOptions, tell: Callable[[str], None]) -> list[Path]:
    if not path.exists():
        raise RoadpulseError(f"{path}: there is no such file or folder. Check the path.")
    if path.is_file() and path.name.lower().endswith(SUFFIX):
        return []  # a wildcard caught it
    found = list(_within(path, options, tell, set())) if path.is_dir() else [path]
    if not found:
        raise RoadpulseError(
            f"{path}: there is no drive in this folder. Give a drive's file to learn why not."
        )
    return found


def _within(
    folder: Path, options: ReadOptions, tell: Callable[[str], None], seen: set[Path]
) -> Iterator[Path]:
    seen.add(folder.resolve())
    entries = [it for it in sorted(folder.iterdir()) if not it.name.startswith((".", "~$", "__MACOSX"))]
    if is_recorded(folder) or _is_export([it.name for it in entries]):
        if is_recorded(folder) and not files.chunk_paths(folder) and len(seen) > 1:
            tell(f"{folder}: Passed over, since it holds no samples.")
        else:
            yield folder
        return
    for path in entries:
        name = path.name.lower()
        if path.is_dir() and path.resolve() not in seen:
            yield from _within(path, options, tell, seen)
        elif path.is_file() and name.endswith((*TABLE_SUFFIXES, ".zip")) and not name.endswith(SUFFIX):
            if _holds_a_drive(path, options):
                yield path
            elif not name.endswith((".txt", ".log")) and not Source(path).start(3).startswith(b"id,"):
                tell(f"{path}: Passed over, since no time and accelerations are known in it.")


def _is_export(names: list[str]) -> bool:
    return any(map(SENSOR_TABLE.fullmatch, names)) and not any(it.endswith((".gz", ".zip")) for it in names)


def _holds_a_drive(path: Path, options: ReadOptions) -> bool:
    try:
        if Source(path).start(18) == b"timestamp,x-accel,":
            return True
        if ".xls" in path.suffix.lower() and path.stat().st_size > LARGE_WORKBOOK_BYTES:
            return True
        from trainer.importers.foreign import holds_a_drive

        return holds_a_drive(path, options)
    except RoadpulseError:
        return not path.name.lower().endswith((".txt", ".log"))  # reading it will report the damage
