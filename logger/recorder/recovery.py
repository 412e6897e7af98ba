"""At start: closes the drive that a power cut left open, and saves every intact row of it."""

import shutil
from pathlib import Path

import msgspec

from logger.recorder.folder import DRAFT_PREFIX, NAME
from logger.recorder.rows import HEADER, member_of
from roadpulse.calibration import Calibration
from roadpulse.drive import DriveInfo, Gap, chunk_paths, read_info, whole_members, write_info
from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file, sync_folder

NEWEST_DRIVES = 5  # older ones were seen to at an earlier start
NEWEST_CHUNKS = 3  # older ones were on the card minutes before the cut
MEMBER_START = b"\x1f\x8b\x08\x00\x00\x00\x00\x00"


def recover(drives: Path, blank: DriveInfo) -> None:
    """`blank` stands in for a drive.json that was lost."""
    for draft in sorted(drives.glob(DRAFT_PREFIX + NAME)):
        if _close(draft, blank):
            draft.rename(draft.with_name(draft.name.removeprefix(DRAFT_PREFIX)))
            sync_folder(drives)
    for folder in sorted(path for path in drives.glob(NAME) if path.is_dir())[-NEWEST_DRIVES:]:
        _close(folder, blank)


def _close(folder: Path, blank: DriveInfo) -> bool:
    """False if it held no row, and is gone."""
    try:
        info = read_info(folder)
    except (FileNotFoundError, RoadpulseError) as error:
        if isinstance(error, RoadpulseError) and error.__cause__ is None:  # not damaged, only too new
            return True
        info = msgspec.structs.replace(blank, id=folder.name.partition("-")[2], calibration=Calibration())
    if info.ended:
        return True
    gaps = [gap for path in chunk_paths(folder)[-NEWEST_CHUNKS:] for gap in _mend(path)]
    if not chunk_paths(folder):
        shutil.rmtree(folder)
        return False
    for draft in folder.glob(".drive.json.*.tmp"):
        draft.unlink()
    write_info(folder, msgspec.structs.replace(info, gaps=info.gaps + gaps, ended="power_cut"))
    return True


def _mend(path: Path) -> list[Gap]:
    """Leaves out torn and zeroed members, so that `zcat` reads the chunk. Gives the holes inside it."""
    data = path.read_bytes()
    kept: list[bytes] = []
    gaps, last_text, offset = [], b"", 0
    while offset >= 0:
        start = offset
        for text, length in whole_members(data[start:]):
            if not kept and not text.startswith(HEADER.encode()):
                kept.append(member_of(HEADER + text.decode()))
            else:
                kept.append(data[offset : start + length])
            if offset == start and last_text:
                gaps.append(Gap(_time_s(last_text.splitlines()[-1]), _time_s(text), "card_damage"))
            last_text, offset = text, start + length
        offset = data.find(MEMBER_START, offset + 1)
    if not kept:
        path.unlink()
    elif (mended := b"".join(kept)) != data:
        replace_file(path, mended)
    return gaps


def _time_s(row: bytes) -> float:
    return float(row.partition(b",")[0])
