"""`NAME.labels.csv`, beside the drive `NAME`."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path

from roadpulse.files import replace_file
from roadpulse.labels import Span


def drive_name(drive: Path) -> str:
    return drive.resolve().name if drive.is_dir() else re.sub(r"(\.\w+)?(\.gz)?$", "", drive.name, count=1)


def labels_path(drive: Path) -> Path:
    return drive.absolute().with_name(f"{drive_name(drive)}.labels.csv")


def read_labels(path: Path) -> list[Span]:
    rows = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
    return [Span(float(row["start"]), float(row["end"]), row["kind"], row["label"]) for row in rows]


def write_labels(path: Path, spans: Iterable[Span]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([Span._fields, *sorted(spans)])
    replace_file(path, text.getvalue().encode())
