"""Files dropped on the page. They wait aside until all have come, and never replace anything."""

import filecmp
import re
import shutil
from collections.abc import AsyncIterator
from pathlib import Path

from roadpulse.errors import RoadpulseError
from roadpulse.label_files import SUFFIX, drive_name
from trainer.studio.folder import (
    COMPANION_SUFFIXES,
    DRIVE_SUFFIXES,
    HIDDEN,
    VIDEO_SUFFIXES,
    Folder,
    free_path,
)

UNPORTABLE = re.compile(r'[\x00-\x1f<>:"\\|?*]|[. ]$')
USEFUL_SUFFIXES = (*DRIVE_SUFFIXES, *VIDEO_SUFFIXES, *COMPANION_SUFFIXES, ".model")


def _waiting_room(folder: Folder, drop: str) -> Path:
    if not re.fullmatch(r"[0-9a-f-]{1,36}", drop):
        raise RoadpulseError(f"{drop!r} cannot name a drop. Reload the page.")
    return folder.own("dropped", drop)


async def receive(folder: Folder, drop: str, name: str, pieces: AsyncIterator[bytes]) -> None:
    """`name` may lead through a dropped folder."""
    parts = name.split("/")
    if any(not part or part.startswith(HIDDEN) for part in parts):
        raise RoadpulseError(f"{name}: a hidden or empty name cannot be added. Rename the file.")
    room = _waiting_room(folder, drop)
    path = folder.path(folder.key(room.joinpath(*(UNPORTABLE.sub("-", part) for part in parts))))
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            async for piece in pieces:
                file.write(piece)
    except BaseException:
        shutil.rmtree(room, ignore_errors=True)
        raise


def take_in(folder: Folder, drop: str) -> dict[str, list[str]]:
    """Gives the keys that were added, and notes on what went elsewhere or nowhere."""
    room = _waiting_room(folder, drop)
    with folder.lock:
        if folder.is_drive(room):  # the loose files of one drive
            return {"added": [folder.key(room.rename(free_path(folder.root, "drive")))], "notes": []}
        new, notes = _sift(folder, sorted(room.iterdir()))
        # Moving them all aside keeps each drive with its labels and its track.
        is_crowded = any(_clashes(folder, path) for path in new)
        place = free_path(folder.root, "dropped") if is_crowded else folder.root
        place.mkdir(exist_ok=True)
        added = [folder.key(path.rename(place / path.name)) for path in new]
        if is_crowded:
            notes.append(f"A name was taken, so the new files are in the folder {place.name}.")
        names = {drive_name(it) for it in place.iterdir() if it.is_dir() or not _is_labels(it)}
        notes += [
            f"{path.name} has no drive named {_owner(path)} beside it, so it labels nothing yet."
            for path in new
            if _is_labels(path) and _owner(path) not in names
        ]
        shutil.rmtree(room)
    return {"added": added, "notes": notes}


def _sift(folder: Folder, dropped: list[Path]) -> tuple[list[Path], list[str]]:
    new: list[Path] = []
    notes = []
    for path in sorted(dropped, key=_is_labels):
        there = folder.root / path.name
        if path.is_file() and not path.name.lower().endswith(USEFUL_SUFFIXES):
            notes.append(f"{path.name} was left out: it is no drive, label file, track, video or model.")
        elif _is_same(folder, path, there):
            notes.append(f"{path.name} is here already.")
        elif _is_labels(path) and there.exists() and _owner(path) not in map(drive_name, new):
            notes.append(f"{path.name} was left out: its drive has labels here. Move those away first.")
        else:
            new.append(path)
    # Labels that were here already also belong with a new drive of the same name.
    twins = [it for it in dropped if _is_labels(it) and it not in new and _owner(it) in map(drive_name, new)]
    return new + twins, notes


def _is_labels(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIX)


def _owner(labels: Path) -> str:
    return labels.name[: -len(SUFFIX)]


def _is_same(folder: Folder, new: Path, old: Path) -> bool:
    if not (old.exists() and folder.holds(old)) or new.is_dir() != old.is_dir():
        return False
    if new.is_dir():
        return all(_is_same(folder, it, old / it.name) for it in new.iterdir())
    return filecmp.cmp(new, old, shallow=False)


def _clashes(folder: Folder, new: Path) -> bool:
    """Two drives of one name would share a label file, whatever their extensions."""

    def name(path: Path) -> str:
        is_drive = path.is_dir() or path.name.lower().endswith(DRIVE_SUFFIXES)
        return (drive_name(path) if is_drive else path.name).lower()

    return any(it.name.lower() == new.name.lower() or name(it) == name(new) for it in folder.root.iterdir())
