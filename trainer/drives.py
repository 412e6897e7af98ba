"""Any DRIVE argument, opened the same way for every command."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import polars as pl

from edge_infer.frontend import Frontend, estimate_calibration, stretches
from edge_infer.motion import Motion
from roadpulse import drive as files
from roadpulse.calibration import Calibration
from roadpulse.label_files import drive_name, labels_path, read_labels
from roadpulse.labels import Span
from roadpulse.samples import Samples


class Drive:
    """Reads nothing until asked."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, drive_name(path)
        self.notes: list[str] = []

    @cached_property
    def info(self) -> files.DriveInfo:
        """The `drive.json`; for a plain file, one whose id is a hash of the samples."""
        if self.path.is_dir():
            return files.read_info(self.path)
        samples = self.samples()
        digest = hashlib.sha256(samples.time_s.tobytes() + samples.accel_mps2.tobytes())
        return files.DriveInfo(id=digest.hexdigest()[:16], utc_offset_s=0.0)

    @cached_property
    def calibration(self) -> Calibration:
        """What the pipeline starts from."""
        return self.info.calibration or estimate_calibration(self.blocks())

    @property
    def starting_utc_offset_s(self) -> float | None:
        """What the pipeline starts from. The car did not know it yet, and a run here must equal the car's."""
        return None if self.info.calibration else self.info.utc_offset_s

    def blocks(self) -> Iterator[Samples]:
        """Minutes at a time, in rising time."""
        for path in files.chunk_paths(self.path) if self.path.is_dir() else [self.path]:
            data = path.read_bytes()
            if self.path.is_dir():
                data = b"".join(text for text, _ in files.whole_members(data))
            if data:
                table = pl.read_csv(data, schema_overrides=dict.fromkeys(files.COLUMNS, pl.Float64))
                yield Samples.from_columns({column.name: column.to_numpy() for column in table})

    def samples(self) -> Samples:
        return Samples.join(list(self.blocks()))

    def stretches(self) -> list[Motion]:
        """The whole drive as detectors see it."""
        return stretches(self.blocks(), Frontend(self.calibration, self.starting_utc_offset_s))

    def labels(self) -> list[Span]:
        """From the label file, or else from the button columns."""
        path = labels_path(self.path)
        return read_labels(path) if path.exists() else []


def open_drives(paths: Iterable[Path], options: object = None, tell: object = None) -> list[Drive]:
    """Each path is a drive, or a folder of them."""
    drives = []
    for path in paths:
        if path.is_dir() and not (path / files.INFO_NAME).exists():
            drives += open_drives(
                p for p in sorted(path.iterdir()) if p.is_dir() or p.name.endswith(".csv.gz")
            )
        else:
            drives.append(Drive(path))
    return drives


def write_drive_file(path: Path, samples: Samples) -> None:
    """One `.csv.gz`."""
    pl.DataFrame(samples.to_columns()).fill_nan(None).write_csv(path, compression="gzip")
