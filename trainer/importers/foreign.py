"""Opens a file, archive or folder that is not in our own clean format, and reads it whole."""

from functools import partial
from pathlib import Path

from roadpulse.drive import INFO_NAME
from roadpulse.label_files import SUFFIX, drive_name
from roadpulse.samples import Samples
from roadpulse.tables.sheets import OLD_EXCEL_MAGIC, ZIP_MAGIC, Sheet, all_sheets, find_sheets
from roadpulse.tables.sources import Source
from trainer.importers import apps, blind_motion
from trainer.importers.assemble import assemble
from trainer.importers.columns import NAMED, is_header, place_of, recognise
from trainer.importers.options import TABLE_SUFFIXES, ReadOptions
from trainer.importers.recording import Recording
from trainer.importers.table import read_sheet

MOST_MEMBERS = 200
WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}


def read_foreign(path: Path, options: ReadOptions) -> tuple[Samples, Recording]:
    recording = Recording(path, options)
    if unknown := [name for name, _ in options.columns if name not in NAMED]:
        raise recording.error(f"--column cannot name {unknown[0]!r}. Use one of {', '.join(NAMED)}")
    tables, tracks = _contents(recording)
    sheets = [sheet for source in tables for sheet in _sheets(source, options)]
    if any(map(_holds_features, sheets)):
        raise recording.error(
            "this is a table of features, not a drive. Give it to `trainer fit --features-in`"
        )
    if sheets:
        for _, heading in options.columns:
            if heading and all(place_of(heading, sheet.header) is None for sheet in sheets):
                raise recording.error(
                    f"no column is headed {heading!r}. Give --column one of {_some(sheets[0].header)}"
                )
        apps.identify(sheets, recording)
        # The accelerometer's table goes first, since its fast clock shows the unit of time best.
        for sheet in sorted(sheets, key=lambda sheet: not recognise(sheet.header, options).triples("")):
            read_sheet(sheet, recording, is_alone=len(sheets) == 1)
        apps.read_metadata(tables, recording)
    elif log := _log(tables):
        blind_motion.read_log(log, recording)
    else:
        raise recording.error(_why_not(tables, options))
    return assemble(recording, tracks), recording


def holds_a_drive(path: Path, options: ReadOptions) -> bool:
    """Judged by its headings alone."""
    tables, _ = _contents(Recording(path, options))
    triples = (
        it
        for source in tables
        for sheet in _sheets(source, options)
        if not _holds_features(sheet)
        for it in recognise(sheet.header, options).triples("")
    )
    return any(triple.kind in ("accel", "g", "bare") for triple in triples) or _log(tables) is not None


def _holds_features(sheet: Sheet) -> bool:
    """A feature table has times and positions too, and headings such as `event:roll_accel_rms`."""
    return {"augmented", "recipe"} <= set(sheet.header)


def _contents(recording: Recording) -> tuple[list[Source], list[Source]]:
    """The tables, and the GPX tracks that may belong to them."""
    path = recording.path
    if path.is_dir():
        inside = [Source.of(it) for it in sorted([*path.glob("*"), *path.glob("meta/*")]) if it.is_file()]
    else:
        source = Source.of(path)
        inside = Source.members(path) if source.start().startswith(ZIP_MAGIC) else []
        if not inside or WORKBOOK_MEMBERS & {it.member for it in inside}:
            return [source], _tracks_beside(path)
        if any(it.name == INFO_NAME for it in inside) or len(inside) > MOST_MEMBERS:
            raise recording.error(
                f"it holds a drive folder or over {MOST_MEMBERS} files. Unpack it, and give the folder"
            )
    inside = [it for it in inside if not it.name.startswith(".") and not it.name.lower().endswith(SUFFIX)]
    tracks = [it for it in inside if it.name.lower().endswith(".gpx")]
    return [it for it in inside if it.name.lower().endswith(TABLE_SUFFIXES)], tracks or _tracks_beside(path)


def _tracks_beside(path: Path) -> list[Source]:
    tracks = sorted(path.absolute().parent.glob("*.[gG][pP][xX]"))
    return [Source(it) for it in [it for it in tracks if it.stem == drive_name(path)] or tracks]


def _sheets(source: Source, options: ReadOptions) -> list[Sheet]:
    sheets = list(find_sheets(source, partial(is_header, options=options)))
    numbers = [int(heading) for _, heading in options.columns if heading.isdecimal()]
    if sheets or len(numbers) < 4:
        return sheets
    headerless = [sheet for sheet in all_sheets(source) if len(sheet.header) >= max(numbers)]
    return headerless[:1]


def _log(tables: list[Source]) -> Sheet | None:
    texts = (it for it in tables if not it.start().startswith((ZIP_MAGIC, OLD_EXCEL_MAGIC)))
    return next(filter(None, map(blind_motion.find_log, texts)), None)


def _why_not(tables: list[Source], options: ReadOptions) -> str:
    rows = [
        row for source in tables[:1] for sheet in all_sheets(source) for row in sheet.head[:20] if any(row)
    ]
    if not rows:
        return "it is empty. Export the recording again, as CSV"
    header = max(rows, key=lambda row: (len(recognise(row, options).meanings), len(row)))
    if len(header) < 4 or any("\0" in cell or cell.startswith(("<", "{", "[{")) for cell in rows[0]):
        return (
            "it is not a table with a time and three accelerations. Give a drive, or an app's export as CSV"
        )
    if all(cell[:1].isdigit() or cell[:1] in "-+" for cell in header):
        return (
            "it has no header. Add one, or number the columns, "
            "as in --column timestamp=1,x-accel=2,y-accel=3,z-accel=4"
        )
    if recognise(header, options).triples(""):
        return (
            f"none of its columns {_some(header)} is known as a time. Name it with --column timestamp=HEADING"
        )
    return (
        f"no three of its columns {_some(header)} are known as accelerations. "
        "Name them with --column x-accel=HEADING, and likewise y-accel and z-accel"
    )


def _some(header: list[str]) -> str:
    return ", ".join(repr(heading[:30]) for heading in header[:12]) + ", ..." * (len(header) > 12)
