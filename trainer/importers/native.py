"""Our own format, a few minutes at a time: drive folders as written, and files that need no mending."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
from isal import igzip

from roadpulse import drive as files
from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.samples import Samples
from roadpulse.tables.sources import LONGEST_LINE, PIECE_BYTES, Source, check_size
from roadpulse.tables.times import UNIX_YEARS_S
from trainer.ahead import ahead
from trainer.importers import fixes, physics
from trainer.importers.clocks import POSSIBLE_STEP_S, STRAY_S
from trainer.importers.units import SURE_RATIOS

REQUIRED = {"timestamp", *files.ACCEL_COLUMNS}
CHUNKS_AT_ONCE = 4  # the pipeline is quicker on larger blocks


class NeedsMending(Exception):
    """The file is not plainly in our format. The table reader will mend it or say why it cannot."""


def _parse(header: bytes, rows: bytes) -> Samples:
    names = header.decode(errors="replace").rstrip("\r\n").split(",")
    gyro_axes = len(set(names) & set(files.GYRO_COLUMNS))
    if not REQUIRED <= set(names) <= set(files.COLUMNS) or len(set(names)) < len(names) or gyro_axes % 3:
        raise NeedsMending
    try:
        table = pl.read_csv(rows, has_header=False, schema=dict.fromkeys(names, pl.Float64), quote_char=None)
    except pl.exceptions.PolarsError as error:
        raise NeedsMending from error
    filled = (column for column in table if column.name in REQUIRED or column.null_count() < len(column))
    return Samples.from_columns({column.name: column.to_numpy(writable=True) for column in filled})


def file_blocks(path: Path, skip: int = 0) -> Iterator[Samples]:
    """All but the first `skip` blocks, unchecked."""
    total, packed = 0, path.stat().st_size
    with Source.of(path).open() as stream:
        header = stream.readline(LONGEST_LINE)
        if not header.startswith(tuple(name.encode() for name in files.COLUMNS)):
            raise NeedsMending
        pieces = iter(lambda: stream.read(PIECE_BYTES) + stream.readline(LONGEST_LINE), b"")
        with ahead(pieces) as inflated:
            for number, rows in enumerate(inflated):
                check_size(path, total := total + len(rows), packed)
                if not rows.endswith(b"\n"):
                    raise NeedsMending
                if number >= skip:
                    yield _parse(header, rows)


def checked_blocks(path: Path) -> Iterator[Samples]:
    """Raises NeedsMending at the first block that the table reader might not leave exactly as it is."""
    last: Samples | None = None
    for block in file_blocks(path):
        follows = last is None or (
            block.time_s[0] > last.time_s[-1] and (block.gyro_radps is None) == (last.gyro_radps is None)
        )
        if not (follows and _is_plain(block, is_first=last is None)):
            raise NeedsMending
        yield (last := block)
    if last is None:
        raise NeedsMending


def _is_plain(block: Samples, is_first: bool) -> bool:
    time_s, steps_s = block.time_s, np.diff(block.time_s)
    gyro = np.zeros((1, 3)) if block.gyro_radps is None else block.gyro_radps
    if not (
        (steps_s > 0).all()
        and all(np.isfinite(it).all() for it in (time_s, block.accel_mps2, gyro, block.buttons))
    ):
        return False
    if not len(steps_s):
        return not is_first
    rows = np.flatnonzero(~(np.isnan(block.gps_time_s) & np.isnan(block.lat) & np.isnan(block.speed_mps)))
    fix_s = time_s[rows]
    fix = np.column_stack([it[rows] for it in (block.gps_time_s, block.lat, block.lon, block.speed_mps)])
    placed, timed = np.isfinite(fix[:, 1:3]).all(axis=1), np.isfinite(fix[:, 3])
    ratios = physics.speed_ratios(fix_s[placed], fix[placed, 1:3], fix_s[timed], fix[timed, 3])
    return bool(
        POSSIBLE_STEP_S[0] <= np.median(steps_s[:1000]) <= POSSIBLE_STEP_S[1]
        and max(steps_s[[0, -1]]) < STRAY_S
        and physics.accel_unit(physics.steady_size(time_s, block.accel_mps2)) == "m/s2"
        and physics.usual_rate(gyro) < physics.SURELY_RAD
        and physics.speed_unit(ratios, SURE_RATIOS) in (None, "m/s")
        and not (fixes.placeholders(fix) | (fix[:, 3] < 0) | np.isinf(fix).any(axis=1)).any()
        and not ((fix[:, 0] < UNIX_YEARS_S[0]) | (fix[:, 0] > UNIX_YEARS_S[1])).any()
        and not (len(rows) > len(block) / 4 and fixes.is_held(fix_s, fix))
    )


def folder_blocks(folder: Path, is_growing: bool, note: Callable[[str], None]) -> Iterator[Samples]:
    """Exactly the rows that the car classified: each chunk's intact members, with nothing mended."""
    paths = files.chunk_paths(folder)
    if paths and (missing := int(paths[-1].name[:6]) - int(paths[0].name[:6]) + 1 - len(paths)):
        note(f"Chunks are missing between the first and the last: {missing}.")

    def chunk(path: Path) -> Samples | None:
        data = path.read_bytes()
        members = list(files.whole_members(data))
        lost_bytes = len(data) - (members[-1][1] if members else 0)
        if lost_bytes and not (is_growing and path == paths[-1]):
            note(f"{path.name} is torn or damaged, and its last {lost_bytes} bytes were left out.")
        header, _, rows = b"".join(text for text, _ in members).partition(b"\n")
        try:
            return _parse(header, rows) if rows else None
        except NeedsMending as error:
            raise RoadpulseError(f"{path}: not as the logger writes it. Fetch the drive again.") from error

    chunks = filter(None, map(chunk, paths))
    with ahead(map(Samples.join, iter(lambda: list(islice(chunks, CHUNKS_AT_ONCE)), []))) as blocks:
        yield from blocks


def write_drive_file(path: Path, samples: Samples | Iterable[Samples]) -> None:
    """One `.csv.gz`, or a plain `.csv` if it is named so. Every number reads back exactly."""
    pieces: list[bytes] = []
    for block in [samples] if isinstance(samples, Samples) else samples:
        table = (
            pl.DataFrame(block.to_columns())
            .fill_nan(None)
            .cast(dict.fromkeys(files.BUTTON_COLUMNS, pl.UInt8))
        )
        text = table.write_csv(include_header=not pieces).encode()
        pieces.append(igzip.compress(text, mtime=0) if path.suffix.lower() == ".gz" else text)
    replace_file(path, b"".join(pieces))
