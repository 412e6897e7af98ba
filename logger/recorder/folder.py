"""One drive's folder while it is written. A power cut at any point leaves it readable."""

import errno
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import msgspec

from logger.paths import Paths
from logger.recorder.rows import HEADER, Batch, member_of, text_of
from roadpulse.calibration import Calibration
from roadpulse.drive import DriveInfo, chunk_path, write_info
from roadpulse.files import sync_folder

CHUNK_S = 60.0
RESERVE_BYTES = 16_000_000  # so that on a full card drives can still be closed, classified and sent
NAME = "[0-9]" * 6 + "-*"
DRAFT_PREFIX = "."


class DriveFolder:
    """After an OSError, the same call may be made again."""

    def __init__(self, paths: Paths, info: DriveInfo, offset_s: float, sync: Callable[[int], object]) -> None:
        self._offset_s, self._sync = offset_s, sync
        paths.drives.mkdir(parents=True, exist_ok=True)
        sync_folder(paths.state)
        numbers = [int(path.name[:6]) for path in paths.drives.glob(NAME)]
        self.name = f"{max(numbers, default=0) + 1:06d}-{info.id}"
        self._calibration = _stored_calibration(paths.calibration)
        # Hidden until it holds rows and a drive.json, so that no reader meets half a drive.
        self._path = paths.drives / f"{DRAFT_PREFIX}{self.name}"
        self._chunk, self._chunk_bytes, self._chunk_began_s = 1, 0, 0.0
        self._saved: DriveInfo | None = None
        self.has_rows = False

    def append(self, batches: list[Batch]) -> None:
        if shutil.disk_usage(self._path.parent).free < RESERVE_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if self._chunk_bytes and batches[0].run.first_s - self._chunk_began_s >= CHUNK_S:
            self._chunk, self._chunk_bytes = self._chunk + 1, 0
        texts = [text_of(batch, self._offset_s) for batch in batches]
        if not self._chunk_bytes:
            texts[0], self._chunk_began_s = HEADER + texts[0], batches[0].run.first_s
        if not self.has_rows:
            self._path.mkdir(exist_ok=True)
        self._chunk_bytes += self._write(b"".join(map(member_of, texts)))
        self.has_rows = True

    def save(self, info: DriveInfo) -> None:
        if info is not self._saved:
            write_info(self._path, msgspec.structs.replace(info, calibration=self._calibration))
            if self._path.name != self.name:
                self._path = self._path.rename(self._path.with_name(self.name))
                sync_folder(self._path.parent)
            self._saved = info

    def _write(self, data: bytes) -> int:
        path = chunk_path(self._path, self._chunk)
        try:
            with path.open("ab") as file:
                file.write(data)
                file.flush()
                self._sync(file.fileno())
            if not self._chunk_bytes:
                sync_folder(self._path)
        except OSError:
            # Nothing may follow a torn member.
            if self._chunk_bytes:
                os.truncate(path, self._chunk_bytes)
            else:
                path.unlink(missing_ok=True)
            raise
        return len(data)


def _stored_calibration(path: Path) -> Calibration:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Calibration)
    except (OSError, msgspec.DecodeError):
        return Calibration()
