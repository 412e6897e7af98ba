"""The models in the folder, the figures kept about them, and the findings of the last check."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.findings import Finding, read_findings
from roadpulse.formats import decode
from roadpulse.label_files import labels_path
from roadpulse.model import Model
from trainer.classify import load_model
from trainer.studio.folder import FORMAT, Folder, stamp

STARTER = ""  # in place of a key
MODEL_NAME = re.compile(r"\w[\w -]{0,59}")


def load(folder: Folder, key: str) -> Model:
    return load_model(None if key == STARTER else folder.file(key, (".model",)))


def new_key(folder: Folder, name: str) -> str:
    if not MODEL_NAME.fullmatch(name):
        raise RoadpulseError(f"{name!r} cannot name a model. Use up to 60 letters, digits and hyphens.")
    if folder.path(key := f"models/{name}.model").exists():
        raise RoadpulseError(f"{key}: there is a model of this name. Choose another name.")
    return key


def labels_stamp(folder: Folder, drives: list[str]) -> str:
    return stamp(*(labels_path(folder.root / key) for key in drives))


def report_path(folder: Folder, model: Model) -> Path:
    return folder.own("figures", f"{model.id}.html")


def save_figures(folder: Folder, model: Model, source: str, view: dict[str, Any]) -> None:
    _save(folder.own("figures", f"{model.id}-{source}.json"), view)


def figures(folder: Folder, key: str) -> dict[str, Any]:
    """`fit` and `test` are null until the studio has made them."""
    model = load(folder, key)
    views = {source: _read(folder.own("figures", f"{model.id}-{source}.json")) for source in ("fit", "test")}
    for view in filter(None, views.values()):
        view["labels_changed"] = view["labels_stamp"] != labels_stamp(folder, view["drives"])
    return {"id": model.id, **views}


def save_check(folder: Folder, view: dict[str, Any]) -> None:
    _save(folder.own("check.json"), view)


def last_check(folder: Folder) -> dict[str, Any] | None:
    return _read(folder.own("check.json"))


def checked(folder: Folder) -> tuple[str, Iterator[Finding]]:
    """The last check's findings, and a title that says whose they are."""
    if (check := last_check(folder)) is None:
        raise RoadpulseError("There are no findings yet. Classify some drives first.")
    title = f"Findings of {Path(check['model']).stem or 'the starter'}"
    return title, read_findings(folder.own("check.jsonl"))


def _save(path: Path, view: dict[str, Any]) -> None:
    replace_file(path, msgspec.json.encode({"format": FORMAT, **view}))


def _read(path: Path) -> dict[str, Any] | None:
    return decode(path.read_bytes(), dict[str, Any], FORMAT, path) if path.exists() else None
