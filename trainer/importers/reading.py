"""The one full pass over a drive's file, and what is kept from it."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from roadpulse.labels import Span
from roadpulse.samples import Samples
from roadpulse.tables.times import unix_unit
from trainer.importers import native
from trainer.importers.options import ReadOptions

KEPT_ROWS = 900_000  # 94 MB: a little over an hour at 238 Hz
BLOCK_ROWS = 60_000
# Readings of a unit that are worth no note.
EVIDENT = re.compile(r"^[^,]*$|^up, by|(heading|format|app|as a date|as given)$")


@dataclass
class Reading:
    """Small, so that it can stay with a drive and travel between processes."""

    id: str = ""
    rows: int = 0
    first_s: float = np.nan
    last_s: float = np.nan
    utc_offset_s: float | None = None
    has_presses: bool = False
    format: str = "Roadpulse"
    is_streamed: bool = True
    units: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    coded_labels: list[Span] = field(default_factory=list)
    shift_s: float = 0.0  # added to the file's own times


# The blocks of the latest reading only, so that memory does not grow with the number of drives.
_kept: tuple[Reading | None, list[Samples]] = (None, [])


def surveyed(blocks: Iterable[Samples], reading: Reading) -> Iterator[Samples]:
    """The same blocks. `reading` grows with them, and gets its id at their end.

    The id depends on the samples alone, not on how they are cut into blocks or spelt in a file.
    """
    hashes, is_timed = [hashlib.sha256() for _ in range(4)], False
    for block in blocks:
        fixed = np.flatnonzero(np.isfinite(block.lat) | np.isfinite(block.speed_mps))
        fixes = np.column_stack([it[fixed] for it in (block.time_s, block.lat, block.lon, block.speed_mps)])
        parts = (block.time_s, block.accel_mps2, block.gyro_radps, np.nan_to_num(fixes, nan=-999.0))
        for digest, part in zip(hashes, parts, strict=True):
            if part is not None:
                digest.update(np.add(part, 0.0, order="C").data)  # -0.0 and 0.0 are one number
        if not reading.rows:
            reading.first_s = float(block.time_s[0])
            reading.utc_offset_s = 0.0 if unix_unit(reading.first_s) == "s" else None
        if not is_timed and len(timed := np.flatnonzero(np.isfinite(block.gps_time_s))):
            reading.utc_offset_s, is_timed = float(block.gps_time_s[timed[0]] - block.time_s[timed[0]]), True
        reading.last_s = float(block.time_s[-1])
        reading.has_presses |= bool(block.buttons.any())
        reading.rows += len(block)
        yield block
    reading.id = hashlib.sha256(b"".join(digest.digest() for digest in hashes)).hexdigest()[:16]


def survey(blocks: Iterable[Samples], keep_rows: float = 0) -> tuple[Reading, list[Samples]]:
    reading = Reading()
    return reading, [block for block in surveyed(blocks, reading) if reading.rows <= keep_rows]


def may_be_plain(path: Path, options: ReadOptions) -> bool:
    """Whether `native.checked_blocks` is worth a try."""
    harmless = replace(
        options, date_order=None, utc_offset_h=None, events=None, surface_codes=(), event_codes=()
    )
    return path.is_file() and harmless == ReadOptions()


def read_file(path: Path, options: ReadOptions) -> Reading:
    global _kept
    _kept = (None, [])
    _kept = reading, _ = _read(path, options)
    return reading


def read_folder(blocks: Iterable[Samples]) -> Reading:
    global _kept
    _kept = (None, [])
    _kept = reading, _ = survey(blocks, KEPT_ROWS)
    return reading


def whole_if_kept(reading: Reading | None) -> Iterator[Samples] | None:
    owner, kept = _kept
    return iter(kept) if reading and owner is reading and reading.rows <= KEPT_ROWS else None


def file_blocks(path: Path, options: ReadOptions, reading: Reading) -> Iterator[Samples]:
    """From memory as far as they were kept, and then from the file."""
    global _kept
    owner, kept = _kept
    if owner is not reading:
        kept = [] if reading.is_streamed else _read(path, options)[1]
        _kept = (reading, kept)
    yield from kept
    if reading.is_streamed and not (kept and kept[-1].time_s[-1] == reading.last_s):
        yield from native.file_blocks(path, skip=len(kept))


def _read(path: Path, options: ReadOptions) -> tuple[Reading, list[Samples]]:
    if may_be_plain(path, options):
        with suppress(native.NeedsMending):
            return survey(native.checked_blocks(path), KEPT_ROWS)
    from trainer.importers.foreign import read_foreign
    from trainer.importers.toolbox import coded_spans

    samples, recording = read_foreign(path, options)
    reading, kept = survey(
        (samples[row : row + BLOCK_ROWS] for row in range(0, len(samples), BLOCK_ROWS)), np.inf
    )
    reading.format, reading.is_streamed, reading.shift_s = recording.format, False, recording.shift_s
    reading.coded_labels, reading.units, reading.notes = (
        coded_spans(recording),
        recording.units,
        recording.notes,
    )
    if chosen := [f"{name} {unit}" for name, unit in reading.units.items() if not EVIDENT.search(unit)]:
        reading.notes.insert(0, f"Taken as: {'; '.join(chosen)}.")
    return reading, kept
