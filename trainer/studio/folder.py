"""The studio's folder: what lies in it, what the user has said about that, and the fence around it."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.formats import decode
from roadpulse.label_files import SUFFIX, labels_path
from trainer.importers.folders import SENSOR_TABLE, find_drives, is_recorded
from trainer.importers.options import TABLE_SUFFIXES, ReadOptions

FORMAT = 1
OWN_NAME = ".studio"  # the dot keeps the commands from looking for drives in it
HIDDEN = (".", "~$", "__MACOSX")
DRIVE_SUFFIXES = (*TABLE_SUFFIXES, ".zip")
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".ogv")
COMPANION_SUFFIXES = (".gpx", ".json")  # importers look for these beside a drive
Role = Literal["training", "test", "unlabelled"]
SAID = ("vehicle", "role", "video", "video_offset_s")  # the remarks that the user sets by hand


class Remarks(msgspec.Struct, omit_defaults=True):
    """What the user has said about one drive."""

    vehicle: str | None = None
    role: Role | None = None  # None follows the labels
    video: str | None = None  # None takes one of the drive's name; empty takes none
    video_offset_s: float = 0.0  # how long after the drive the video starts
    settled: list[str] = []  # findings that were reviewed
    imported_as: str | None = None


class State(msgspec.Struct):
    format: int = FORMAT
    drives: dict[str, Remarks] = {}


class Contents(NamedTuple):
    """Each is a list of keys: paths within the folder, with forward slashes."""

    drives: list[str]  # and tables that may be none
    videos: list[str]
    models: list[str]  # the newest last
    companions: list[str]
    links_out: list[str]


class Folder:
    def __init__(self, path: Path) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self.root = path.resolve()
        self.lock = threading.RLock()  # held to change any file
        if self.is_drive(self.root):
            raise RoadpulseError(f"{path}: this is one drive. Give the folder that holds it.")
        self.state()

    def holds(self, path: Path) -> bool:
        try:
            return path.resolve().is_relative_to(self.root)
        except (OSError, RuntimeError, ValueError):  # a loop of links, or no possible name
            return False

    def path(self, key: str) -> Path:
        """Whether or not something is there."""
        if Path(key).anchor or ".." in Path(key).parts or not self.holds(self.root / key):
            raise RoadpulseError(f"{key}: this leads out of the studio's folder. Copy the file into it.")
        return self.root / key

    def key(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def file(self, key: str, suffixes: tuple[str, ...]) -> Path:
        if not ((path := self.path(key)).is_file() and key.lower().endswith(suffixes)):
            raise RoadpulseError(f"{key}: there is no such {suffixes[0]} file in the folder. Choose another.")
        return path

    def own(self, *names: str) -> Path:
        """A place for one of the studio's own files."""
        path = self.path("/".join((OWN_NAME, *names)))
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def drive(self, key: str) -> Path:
        """Checked along with every file that reading it may open."""
        if not (path := self.path(key)).exists() or path == self.root:
            raise RoadpulseError(f"{key}: there is no such drive in the folder. Choose another.")
        beside = [it for it in path.parent.iterdir() if it.suffix.lower() in COMPANION_SUFFIXES]
        for part in (labels_path(path), *beside, *path.glob("*"), *path.glob("meta/*")):
            self.path(self.key(part))
        return path

    def is_drive(self, folder: Path) -> bool:
        """Whether a folder is one drive, from the logger or from an app."""
        if is_recorded(folder):
            return True
        if not any(SENSOR_TABLE.fullmatch(it.name) for it in folder.iterdir()):
            return False
        if not all(map(self.holds, folder.rglob("*"))):
            return folder != self.root  # so that `drive` names the link
        return find_drives(folder, ReadOptions(), lambda note: None) == [folder]

    def contents(self) -> Contents:
        found = Contents([], [], [], [], [])
        lists = {
            DRIVE_SUFFIXES: found.drives,
            VIDEO_SUFFIXES: found.videos,
            (".model",): found.models,
            COMPANION_SUFFIXES: found.companions,
        }
        for path in self._walk(self.root):
            key = self.key(path)
            if not self.holds(path):
                found.links_out.append(key)
            elif path.is_dir():
                found.drives.append(key)
            elif path.is_file() and not key.lower().endswith(SUFFIX):
                next((keys for ends, keys in lists.items() if key.lower().endswith(ends)), []).append(key)
        found.models.sort(key=lambda key: (self.root / key).stat().st_mtime_ns)
        return found

    def _walk(self, folder: Path) -> Iterator[Path]:
        for path in sorted(it for it in folder.iterdir() if not it.name.startswith(HIDDEN)):
            with suppress(PermissionError):  # such as a disk's own system folder
                if not (self.holds(path) and path.is_dir()) or self.is_drive(path):
                    yield path
                elif path.resolve() == path:  # what a link leads to is listed in its own place
                    yield from self._walk(path)

    def state(self) -> State:
        path = self.path(f"{OWN_NAME}/state.json")
        with self.lock:
            return decode(path.read_bytes(), State, FORMAT, path) if path.exists() else State()

    def remarks(self, key: str) -> Remarks:
        return self.state().drives.get(key, Remarks())

    @contextmanager
    def remarking(self, key: str) -> Iterator[Remarks]:
        """What is changed in them is saved."""
        with self.lock:
            state = self.state()
            yield state.drives.setdefault(key, Remarks())
            replace_file(self.own("state.json"), msgspec.json.format(msgspec.json.encode(state)))

    def shorten(self, message: str) -> str:
        """The page names files as they lie in the folder."""
        return message.replace(str(self.root / "_")[:-1], "")


def stamp(*paths: Path) -> str:
    """Changes when any of the files does, or any file in one of the folders."""
    files = [it for path in paths for it in (path, *sorted(path.glob("*"))) if it.is_file()]
    marks = [(it.name, (status := it.stat()).st_size, status.st_mtime_ns) for it in files]
    return hashlib.sha256(repr(marks).encode()).hexdigest()[:16]


def companions_stamp(parent: Path) -> str:
    return stamp(*(it for it in sorted(parent.iterdir()) if it.suffix.lower() in COMPANION_SUFFIXES))


def drive_stamp(drive: Path) -> str:
    """Of all that its samples are read from."""
    return stamp(drive) + companions_stamp(drive.parent)


def free_path(folder: Path, stem: str, suffix: str = "") -> Path:
    """The first of STEM, STEM-2 and so on that nothing in the folder is named after."""
    taken = {it.name.lower() for it in folder.glob("*")}
    name, number = stem, 1
    while any(f"{it}.".startswith(f"{name.lower()}.") for it in taken):
        name = f"{stem}-{(number := number + 1)}"
    return folder / f"{name}{suffix}"
