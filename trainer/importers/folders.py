"""Which of the things in a folder are drives."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from roadpulse import drive as files
from roadpulse.errors import RoadpulseError
from roadpulse.label_files import SUFFIX, drive_name
from roadpulse.tables.sources import Source
from trainer.importers.options import NO_OPTIONS, TABLE_SUFFIXES, ReadOptions

# An app's export, unpacked, has a table that is named after its accelerometer and nothing else.
SENSOR_TABLE = re.compile(r"(?i)(((linear|total)[ _]?)?acc(el(erometer|eration)?)?|raw data)\.(csv|tsv|txt)")
LARGE_WORKBOOK_BYTES = 500_000  # too slow to look into, and too large to be anything but a drive
NOTES = (".txt", ".log")  # more often prose than a table
OUR_OUTPUTS = (b"id,", b"kind,drive,", b"drive,fold,")  # findings, features and predictions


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
    names = {drive_name(path) for path in entries}
    for path in entries:
        name = path.name.lower()
        if path.is_dir():
            yield from _within(path, options, tell, seen) if path.resolve() not in seen else ()
        elif name.endswith(SUFFIX):
            if (stem := path.name[: -len(SUFFIX)]) not in names:
                tell(f"{path}: Passed over, since no drive is named {stem}. A.csv.gz takes A{SUFFIX}.")
        elif is_drive_file(path, options):
            yield path
        elif (
            _is_table(path)
            and not name.endswith(NOTES)
            and not Source(path).start(20).startswith(OUR_OUTPUTS)
        ):
            tell(f"{path}: Passed over, since no time and accelerations are known in it.")


def _is_export(names: list[str]) -> bool:
    return any(map(SENSOR_TABLE.fullmatch, names)) and not any(it.endswith((".gz", ".zip")) for it in names)


def _is_table(path: Path) -> bool:
    return path.is_file() and path.name.lower().endswith((*TABLE_SUFFIXES, ".zip"))


def is_drive_file(path: Path, options: ReadOptions = NO_OPTIONS) -> bool:
    """Judged by its name and its headings."""
    if not _is_table(path):
        return False
    try:
        if Source(path).start(18) == b"timestamp,x-accel,":
            return True
        if ".xls" in path.suffix.lower() and path.stat().st_size > LARGE_WORKBOOK_BYTES:
            return True
        from trainer.importers.foreign import holds_a_drive

        return holds_a_drive(path, options)
    except RoadpulseError:
        return not path.name.lower().endswith(NOTES)  # reading it will report the damage
