"""`NAME.labels.csv`, beside the drive `NAME`."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path

from roadpulse.files import replace_file
from roadpulse.labels import DEFAULT_LABELS, Span
from roadpulse.spreadsheets import as_text, from_text

FORMAT = 1
SUFFIX = ".labels.csv"
HEADINGS = {
    **dict.fromkeys(("start time", "begin", "from"), "start"),
    **dict.fromkeys(("end time", "stop", "to"), "end"),
    "type": "kind",
    "class": "label",
}
KINDS = {kind: kind for kind in DEFAULT_LABELS} | {"maneuver": "manoeuvre", "material": "surface"}


def drive_name(drive: Path) -> str:
    if drive.is_dir():
        return drive.resolve().name
    return re.sub(r"(?i)(\.[a-z]\w*)?(\.gz)?$", "", drive.name, count=1)


def labels_path(drive: Path) -> Path:
    """Where the file is, in whatever letter case, or where it would go."""
    place = drive.resolve() if drive.name in ("", "..") else drive.absolute()
    path = place.with_name(drive_name(drive) + SUFFIX)
    spellings = (path, path.with_suffix(".CSV"), place.with_name(drive_name(drive) + SUFFIX.upper()))
    return next((spelling for spelling in spellings if spelling.exists()), path)


def read_labels(path: Path) -> list[Span]:
    """In the file's order. Whatever cannot be meant as it stands is refused, with its line."""
    from roadpulse.tables import read_table
    from roadpulse.tables.table import plain_name

    table = read_table(path, Span._fields, ["format"], HEADINGS)
    table.check_format(FORMAT)
    # The timestamps of a drive that knows only the time of day look just like day numbers.
    starts, ends = (table.times_s(name, day_numbers=False).tolist() for name in ("start", "end"))
    columns = (starts, ends, table.text("kind"), table.labels())
    spans = []
    for row, (start, end, kind, label) in enumerate(zip(*columns, strict=True)):
        if (known := KINDS.get(plain_name(kind).removesuffix("s"))) is None:
            raise table.error(row, f"{kind!r} is no kind of label. Use one of {', '.join(DEFAULT_LABELS)}")
        if end < start:
            raise table.error(
                row, f"the span ends {start - end:.6g} s before it starts. Correct or swap the times"
            )
        spans.append(Span(start, end, known, from_text(label)))
    return spans


def write_labels(path: Path, spans: Iterable[Span]) -> None:
    rows = [(*span[:3], as_text(span.label)) for span in sorted(spans)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([Span._fields, *rows])
    replace_file(path, text.getvalue().encode())
