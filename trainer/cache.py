"""Keeps what was costly to work out, so that a fit after a label edit redoes only what changed."""

import pickle
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib

import edge_infer
import roadpulse
from roadpulse.cli import home
from roadpulse.label_files import labels_path
from trainer.cars.home import write_private
from trainer.drives import Drive

MOST_BYTES = 2_000_000_000


def drive_key(drive: Drive) -> object:
    """Changes when the drive's files do. None for other apps' files, which may lean on files beside them."""
    if (
        not (drive.is_recorded or drive.path.name.endswith(".csv.gz"))
        or drive.options.gpx
        or drive.options.events
    ):
        return None
    files = [drive.path, *drive.path.glob("*"), *drive.path.parent.glob("*.gpx")]
    labels = labels_path(drive.path)
    return _stamps(files), drive.options, labels.read_bytes() if labels.exists() else None


def recall(key: object) -> Any:
    """None if nothing is kept. Only this user can write here, so a pickle is safe."""
    with suppress(OSError, pickle.UnpicklingError, EOFError):
        value = pickle.loads((path := _path(key)).read_bytes())
        path.touch()
        return value
    return None


def keep(key: object, value: object) -> None:
    with suppress(OSError):  # a full disk costs only time
        write_private(_path(key), pickle.dumps(value))


def prune() -> None:
    """What was used longest ago goes first."""
    total_bytes = 0
    with suppress(OSError):
        for path in sorted((home() / "cache").iterdir(), key=lambda path: -path.stat().st_mtime):
            if (total_bytes := total_bytes + path.stat().st_size) > MOST_BYTES:
                path.unlink()


def _digest(value: object) -> str:
    return str(joblib.hash(value, "sha1"))


def _path(key: object) -> Path:
    return home() / "cache" / _digest((_code_key(), key))


@cache
def _code_key() -> object:
    folders = (Path(file).parent for file in (__file__, edge_infer.__file__, roadpulse.__file__))
    files = [path for folder in folders for end in ("*.py", "*.model") for path in folder.rglob(end)]
    return _digest((_stamps(files), [version(name) for name in ("numpy", "scipy", "scikit-learn")]))


def _stamps(paths: list[Path]) -> list[tuple[str, int, int]]:
    return [(str(path.resolve()), (stat := path.stat()).st_size, stat.st_mtime_ns) for path in sorted(paths)]
