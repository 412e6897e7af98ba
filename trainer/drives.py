"""Any DRIVE argument, opened the same way for every command."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from edge_infer.frontend import Frontend, estimate_calibration, stretches
from edge_infer.motion import Motion
from roadpulse import drive as files
from roadpulse.calibration import Calibration
from roadpulse.errors import RoadpulseError
from roadpulse.label_files import drive_name, labels_path, read_labels
from roadpulse.labels import Span
from roadpulse.model import Model
from roadpulse.samples import Samples
from trainer.importers import native
from trainer.importers.folders import find_drives, is_recorded
from trainer.importers.native import write_drive_file
from trainer.importers.options import NO_OPTIONS, ReadOptions
from trainer.importers.reading import (
    Reading,
    file_blocks,
    may_be_plain,
    read_file,
    read_folder,
    whole_if_kept,
)
from trainer.one_pass import T, Work, in_one_pass

__all__ = ["Drive", "ReadOptions", "labelled_first", "open_drives", "write_drive_file"]

Tell = Callable[[str], None]
LATEST_PRESS_S = 3.0  # after the last sample


class Drive:
    """Reads nothing until asked, and holds no samples, so it is cheap to pickle.

    `notes` grows with what was chosen or left out in reading. `tell` is given each note once, as it is made.
    """

    def __init__(self, path: Path, options: ReadOptions = NO_OPTIONS, tell: Tell | None = None) -> None:
        self.path, self.name, self.options = path, drive_name(path), options
        self.notes: list[str] = []
        self._tell = tell
        self._reading: Reading | None = None

    @cached_property
    def is_recorded(self) -> bool:
        """A folder from the logger, which is read exactly as written and may still be growing."""
        return is_recorded(self.path)

    @property
    def reading(self) -> Reading:
        """What one pass over the whole drive shows: its format, units, first and last time."""
        if not self._reading:
            self._reading = (
                read_folder(self.blocks()) if self.is_recorded else read_file(self.path, self.options)
            )
            for note in self._reading.notes:
                self.note(note)
        return self._reading

    @cached_property
    def info(self) -> files.DriveInfo:
        """The `drive.json`; without one, the id is a hash of the samples."""
        if (self.path / files.INFO_NAME).is_file():
            return files.read_info(self.path)
        found = self.reading
        return files.DriveInfo(id=found.id, utc_offset_s=found.utc_offset_s)

    @cached_property
    def calibration(self) -> Calibration:
        """What the pipeline starts from."""
        return self.info.calibration or estimate_calibration(self.blocks())

    @property
    def starting_utc_offset_s(self) -> float | None:
        """What the pipeline starts from. The car did not know it yet, and a run here must equal the car's."""
        return None if self.info.calibration else self.info.utc_offset_s

    def blocks(self) -> Iterator[Samples]:
        """Minutes at a time, in rising time. Do not change them: the next call may give the same arrays."""
        if not self.is_recorded:
            return file_blocks(self.path, self.options, self.reading)
        is_growing = (self.path / files.INFO_NAME).is_file() and files.read_info(self.path).ended is None
        return whole_if_kept(self._reading) or native.folder_blocks(self.path, is_growing, self.note)

    def through(self, work: Work[T]) -> T:
        """What `work` makes of the starting calibration, the starting offset to UTC and all the blocks.

        It may be started twice. In return, a plain file that was not yet read is read only once.
        """
        is_unread = not self._reading and may_be_plain(self.path, self.options)
        if is_unread and (outcome := in_one_pass(self.path, work)):
            self._reading, done = outcome
            return done
        return work(self.calibration, self.starting_utc_offset_s, self.blocks())

    def samples(self) -> Samples:
        if not (blocks := list(self.blocks())):
            raise RoadpulseError(
                f"{self.path}: the drive holds no samples. Leave it out, or wait until it does."
            )
        return Samples.join(blocks)

    def stretches(self) -> list[Motion]:
        """The whole drive as detectors see it."""
        return stretches(self.blocks(), Frontend(self.calibration, self.starting_utc_offset_s))

    def labels(self) -> list[Span]:
        """From the label file, else from the file's own codes or events, else from the button columns."""
        path, found = labels_path(self.path), self.reading
        if path.exists():
            return self._within(read_labels(path), path, found)
        if found.format == "Blind Motion":
            from trainer.importers.blind_motion import find_events, read_events

            if events := self.options.events or find_events(self.path):
                self.note(f"Labels are from {events.name}.")
                return self._within(read_events(events, found.first_s, found.shift_s), events, found)
        if found.coded_labels or not found.has_presses:
            return list(found.coded_labels)
        from roadpulse.buttons import spans_from_buttons

        return spans_from_buttons(self.samples(), self.info.buttons)

    def has_trained(self, model: Model) -> bool:
        """Also under another id, as when a logger's folder was made into one file."""
        inputs = model.made.get("inputs", ())
        known = {it.get(name) for it in inputs for name in ("drive", "samples")}
        return bool(inputs) and (self.info.id in known or self.reading.id in known)

    def _within(self, spans: list[Span], path: Path, found: Reading) -> list[Span]:
        """A few spans outside the drive are kept, lest saving the labels lose them. They label nothing."""
        outside = [it for it in spans if it.end < found.first_s or it.start > found.last_s + LATEST_PRESS_S]
        if spans and len(outside) == len(spans):
            raise RoadpulseError(
                f"{path}: every label lies outside the drive, which runs from {found.first_s:.3f} to "
                f"{found.last_s:.3f}, while the first starts at {spans[0].start:.3f}. "
                "Use the drive's own timestamps."
            )
        if outside:
            self.note(
                f"Labels in {path.name} lie outside the drive: {len(outside)}, "
                f"the first at {outside[0].start:.3f}."
            )
        return spans

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)
            if self._tell:
                self._tell(f"{self.path}: {note}")


def open_drives(
    paths: Iterable[Path], options: ReadOptions = NO_OPTIONS, tell: Tell | None = None
) -> list[Drive]:
    """Each path is a drive, or a folder of them. A path that is given twice counts once."""
    paths = [Path(path) for path in paths]
    found: dict[Path, Path] = {}
    for path in paths:
        for drive in find_drives(path, options, tell or (lambda _: None)):
            found.setdefault(drive.resolve(), drive)
    if paths and not found:
        raise RoadpulseError(f"{paths[0]}: this is a label file. Give the drive beside it.")
    return [Drive(path, options, tell) for path in found.values()]


def labelled_first(drives: Iterable[Drive]) -> list[Drive]:
    """Of copies only the first counts, so it should be the one with a label file."""
    return sorted(drives, key=lambda drive: not labels_path(drive.path).exists())
