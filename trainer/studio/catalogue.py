"""The list of drives, and each one's quality."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.label_files import drive_name, labels_path
from roadpulse.maps.colours import colours_of
from roadpulse.messages import check_vehicle_name
from trainer.drives import Drive
from trainer.inspection import describe, inspect_drive
from trainer.studio.folder import SAID, VIDEO_SUFFIXES, Folder, Remarks, companions_stamp, drive_stamp, stamp
from trainer.studio.opened import known_drive

OUTLINE_POINTS = 400


def listing(folder: Folder) -> dict[str, Any]:
    """Opens no drive. A drive's stamps change when its samples or its labels may have."""
    contents, remarks = folder.contents(), folder.state().drives
    drives, beside = [], cache(companions_stamp)
    for key in contents.drives:
        said, path = remarks.get(key, Remarks()), folder.root / key
        if said.imported_as not in contents.drives:
            name = drive_name(path)
            namesake = next((it for it in contents.videos if Path(it).stem == name), "")
            drives.append(
                {
                    "key": key,
                    "name": name,
                    "stamp": stamp(path) + beside(path.parent),
                    "labels_stamp": stamp(labels_path(path)),
                    "vehicle": said.vehicle,
                    "role": said.role,
                    "video": said.video if said.video in ("", *contents.videos) else namesake,
                    "video_offset_s": said.video_offset_s,
                }
            )
    return contents._asdict() | {"folder": str(folder.root), "drives": drives}


def summary(folder: Folder, key: str) -> bytes:
    """As JSON, with `error` alone if the drive cannot be read. It is kept until the files change."""
    try:
        path = folder.drive(key)
        stamps = (version("roadpulse"), drive_stamp(path), stamp(labels_path(path)))
        mark = f"{' '.join(stamps)}\n".encode()
        kept = folder.own("summaries", hashlib.sha256(key.encode()).hexdigest()[:16])
        if kept.exists() and (text := kept.read_bytes()).startswith(mark):
            return text.removeprefix(mark)
        text = msgspec.json.encode(_summarise(folder, known_drive(path)))
    except RoadpulseError as error:
        return msgspec.json.encode({"error": folder.shorten(str(error))})
    replace_file(kept, mark + text)
    return text


def _summarise(folder: Folder, drive: Drive) -> dict[str, Any]:
    found = inspect_drive(drive)
    found.problems = [folder.shorten(problem) for problem in found.problems]
    fixes = np.vstack(
        [np.column_stack([it.lat, it.lon])[np.isfinite(it.lat + it.lon)] for it in drive.blocks()]
    )
    return msgspec.structs.asdict(found) | {
        "description": describe(found),
        "vehicle": drive.info.vehicle,
        "outline": fixes[:: len(fixes) // OUTLINE_POINTS + 1].round(6).tolist(),
        "colours": colours_of(label for labels in found.labels.values() for label in labels),
    }


def remark(folder: Folder, key: str, changes: dict[str, Any]) -> None:
    folder.drive(key)
    new = msgspec.convert(changes, Remarks)
    new.vehicle = check_vehicle_name(new.vehicle) if new.vehicle else None
    if new.video:
        folder.file(new.video, VIDEO_SUFFIXES)
    with folder.remarking(key) as remarks:
        for name in changes.keys() & SAID:
            setattr(remarks, name, getattr(new, name))
