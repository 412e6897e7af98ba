"""Hands drives to the card's own thread. Rows wait in memory while the card stalls or is full."""

import contextlib
import errno
import math
import secrets
from collections import deque
from concurrent.futures import Future

import msgspec

from logger.paths import Paths
from logger.recorder.folder import DriveFolder
from logger.recorder.hardware import Hardware
from logger.recorder.recovery import recover
from logger.recorder.rows import Batch
from roadpulse.drive import DriveInfo, Gap

MOST_WAITING = 1200  # batches: ten minutes
MOST_AT_ONCE = 20
JOINED_S = 1.0  # gaps of one cause that lie so close are one gap
NEW_GAP_SAVED_S = 2.0
GROWING_GAP_SAVED_S = 30.0
STALLED_S = 10.0
HUNG_S = 60.0


class OpenDrive:
    """The sampling thread adds to `batches` and replaces `info`; the card's thread follows."""

    def __init__(self, blank: DriveInfo, offset_s: float, began_s: float) -> None:
        self.offset_s = offset_s  # its timestamps less the monotonic clock, fixed for good
        self.info = msgspec.structs.replace(blank, id=secrets.token_hex(8))
        self.batches: deque[Batch] = deque()
        self.folder: DriveFolder | None = None
        self._began_s, self._updated_s = began_s, -math.inf
        self._gaps: list[Gap] = []
        self._newest_gap: dict[str, int] = {}

    def note_gap(self, cause: str, start_s: float, end_s: float) -> None:
        start, end = (round(max(time_s, self._began_s) + self.offset_s, 4) for time_s in (start_s, end_s))
        index = self._newest_gap.get(cause)
        if index is not None and start - self._gaps[index].end <= JOINED_S:
            self._gaps[index] = Gap(self._gaps[index].start, max(end, self._gaps[index].end), cause)
        else:
            self._newest_gap[cause] = len(self._gaps)
            self._gaps.append(Gap(start, end, cause))

    def update(self, now_s: float, utc_less_monotonic_s: float | None, ended: str | None = None) -> None:
        """Makes a new `info` if it is worth rewriting drive.json for."""
        old, waited_s = self.info, now_s - self._updated_s
        utc_offset_s = (
            None if utc_less_monotonic_s is None else round(utc_less_monotonic_s - self.offset_s, 3)
        )
        new_time = utc_offset_s is not None and (
            old.utc_offset_s is None or abs(utc_offset_s - old.utc_offset_s) > 0.5
        )
        if (
            ended
            or (waited_s >= NEW_GAP_SAVED_S and (new_time or len(self._gaps) > len(old.gaps)))
            or (waited_s >= GROWING_GAP_SAVED_S and self._gaps != old.gaps)
        ):
            self.info = msgspec.structs.replace(
                old, gaps=[*self._gaps], utc_offset_s=utc_offset_s, ended=ended
            )
            self._updated_s = now_s


class Card:
    def __init__(self, paths: Paths, hardware: Hardware, blank: DriveInfo) -> None:
        self._paths, self._sync, self._blank = paths, hardware.sync, blank
        self._clock, self._thread = hardware.clock, hardware.new_thread()
        self._drives: deque[OpenDrive] = deque()
        self._work: Future[None] | None = None
        self._progress_s = 0.0
        self._recovered = False
        self._error: OSError | None = None
        self.last_drive: str | None = None

    @property
    def all_closed(self) -> bool:
        return not self._drives

    def stalled_s(self, now_s: float) -> float:
        return now_s - self._progress_s if self._work and not self._work.done() else 0.0

    def fault(self, now_s: float) -> str | None:
        if self._trouble() == "card_full":
            return f"{self._paths.drives}: the card is full. Fetch the drives with `trainer pull`."
        if error := self._error:
            return f"{self._paths.drives}: {error.strerror}. Check its permissions, or replace the card."
        if self.stalled_s(now_s) > STALLED_S:
            return f"{self._paths.drives}: the card has stopped answering. Replace it."
        return None

    def add(self, drive: OpenDrive, batch: Batch) -> None:
        if sum(len(waiting.batches) for waiting in list(self._drives)) >= MOST_WAITING:
            drive.note_gap(self._trouble(), batch.run.first_s, batch.run.last_s)
            return
        drive.batches.append(batch)
        if drive not in list(self._drives):
            self._drives.append(drive)

    def nudge(self) -> None:
        """Sets the card's thread going, unless it still is."""
        if self._work is None or self._work.done():
            if self._work:
                self._work.result()  # a bug there must not pass unseen
            self._progress_s = self._clock.monotonic_s()
            self._work = self._thread.submit(self._catch_up)

    def close(self) -> None:
        self._thread.submit(self._catch_up).result()
        self._thread.shutdown()

    def _trouble(self) -> str:
        if (error := self._error) is None:
            return "card_stall"
        return "card_full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "card_error"

    def _catch_up(self) -> None:
        try:
            if not self._recovered:
                self._recovered = True  # one try: a damaged old drive must not stop a new one
                with contextlib.suppress(ValueError):  # rows that are none of ours
                    recover(self._paths.drives, self._blank)
            while self._drives and self._write(self._drives[0]):
                self._drives.popleft()
            if not self._drives:
                self._error = None
        except OSError as error:
            self._error = error

    def _write(self, drive: OpenDrive) -> bool:
        """True once the drive is closed."""
        info = drive.info  # read first: no batch follows an `ended`
        if drive.folder is None:
            drive.folder = DriveFolder(self._paths, info, drive.offset_s, self._sync)
        try:
            self._append(drive, drive.folder)
        except OSError as error:
            self._error = error
            if info.ended:  # closing it lets the courier send it, and then free its room
                start, end = drive.batches[0].run.first_s, drive.batches[-1].run.last_s
                lost = Gap(round(start + drive.offset_s, 4), round(end + drive.offset_s, 4), self._trouble())
                info = msgspec.structs.replace(info, gaps=[*info.gaps, lost])
        if drive.folder.has_rows:
            drive.folder.save(info)
            self.last_drive = drive.folder.name
        return bool(info.ended)

    def _append(self, drive: OpenDrive, folder: DriveFolder) -> None:
        while count := min(len(drive.batches), MOST_AT_ONCE):
            folder.append([drive.batches[index] for index in range(count)])
            for _ in range(count):
                drive.batches.popleft()
            self._error, self._progress_s = None, self._clock.monotonic_s()
