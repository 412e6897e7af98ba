"""Edits to a drive's labels. Each is applied to the file as it is now, so that others' edits stay."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.label_files import SUFFIX, labels_path, read_labels, write_labels
from roadpulse.labels import DEFAULT_LABELS, IGNORE, NOTHING, Span
from roadpulse.maps.colours import GREY, colours_of
from trainer.drives import Drive
from trainer.studio.folder import Folder
from trainer.studio.opened import Opened

LONGEST_LABEL = 100


class Conflict(RoadpulseError):
    """The span to change is no longer in the file."""


@dataclass
class Edit:
    remove: list[Span] = field(default_factory=list)
    add: list[Span] = field(default_factory=list)
    settle: list[str] = field(default_factory=list)  # findings that need no more review
    unsettle: list[str] = field(default_factory=list)


def spans_of(drive: Drive) -> list[Span]:
    """As `Drive.labels`, but with no pass over the samples once there is a label file."""
    path = labels_path(drive.path)
    return read_labels(path) if path.exists() else drive.labels()


class Labeller:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._own_digests: set[str] = set()

    def view(self, key: str, opened: Opened) -> dict[str, Any]:
        with self._folder.lock:
            spans = spans_of(opened.drive)
        labels = [span.label for span in spans] + [it for each in DEFAULT_LABELS.values() for it in each]
        return {
            "spans": spans,
            "settled": self._folder.remarks(key).settled,
            "classes": DEFAULT_LABELS,
            "nothing": NOTHING,
            "colours": colours_of(labels) | {IGNORE: GREY},
        }

    def edit(self, key: str, opened: Opened, edit: Edit) -> None:
        for span in edit.add:
            _check(span)
        with self._folder.lock:
            if (copy := self._folder.remarks(key).imported_as) and self._folder.path(copy).exists():
                raise RoadpulseError(f"{key}: {copy} stands for it now. Label that one, and train again.")
            if edit.remove or edit.add:
                self._rewrite(opened.drive, edit)
            if edit.settle or edit.unsettle:
                with self._folder.remarking(key) as remarks:
                    remarks.settled = sorted({*remarks.settled, *edit.settle} - {*edit.unsettle})

    def _rewrite(self, drive: Drive, edit: Edit) -> None:
        path, spans = labels_path(drive.path), spans_of(drive)
        for span in edit.remove:
            if span not in spans:
                raise Conflict(
                    f"{path.name}: that label was changed elsewhere, so your edit was not saved. "
                    "Make it again on the labels that you see now."
                )
            spans.remove(span)
        # A file from elsewhere may hold what ours cannot, such as a column of comments.
        if path.exists() and (digest := _digest(old := path.read_bytes())) not in self._own_digests:
            replace_file(self._folder.own("earlier-labels", f"{drive.name}.{digest}{SUFFIX}"), old)
        write_labels(path, spans + edit.add)
        self._own_digests.add(_digest(path.read_bytes()))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def _check(span: Span) -> None:
    if span.kind not in DEFAULT_LABELS or not 0 <= span.end - span.start < float("inf"):
        raise RoadpulseError("That span has no known kind, or ends before it starts. Reload the page.")
    if not (span.label.strip() and span.label.isprintable() and len(span.label) <= LONGEST_LABEL):
        raise RoadpulseError(f"A class needs a name of 1 to {LONGEST_LABEL} letters on one line. Rename it.")
