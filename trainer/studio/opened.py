"""The drive that is being labelled, kept in memory with what models found in it."""

import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

from edge_infer.frontend import Frontend, gap_s, stretches
from roadpulse.findings import Finding
from roadpulse.model import Model
from trainer.classify import Run
from trainer.drives import Drive
from trainer.fitting.recording import Recording, sensors_of
from trainer.studio.channels import channels_of
from trainer.studio.folder import Folder, drive_stamp

KEPT_DRIVES = 2


def known_drive(path: Path) -> Drive:
    """The same one until its files change, since it remembers its first passes."""
    return _drive(path, drive_stamp(path))


@lru_cache(256)
def _drive(path: Path, stamp: str) -> Drive:
    return Drive(path)


class Opened:
    def __init__(self, drive: Drive) -> None:
        frontend = Frontend(drive.calibration, drive.starting_utc_offset_s)
        motions = stretches(drive.blocks(), frontend)
        # Without labels: they change, and a damaged label file must not hide the signals.
        self.drive, self.recording = drive, Recording(frontend.sensors or sensors_of(drive), motions, [])
        self.first_s, self.last_s = float(motions[0].time_s[0]), float(motions[-1].time_s[-1])
        self.stamp = drive_stamp(drive.path)
        self._runs: dict[str, tuple[list[Finding], dict[Any, str]]] = {}
        self._classifying = threading.Lock()

    def outline(self) -> dict[str, Any]:
        track = self.recording.track
        return {
            "stamp": self.stamp,
            "first": self.first_s,
            "last": self.last_s,
            "gap_s": gap_s(self.recording.sensors.rate_hz),
            "channels": [
                {"name": name, "title": it.title, "unit": it.unit, "least_range": it.least_range}
                for name, it in channels_of(self.recording).items()
            ],
            "track": {
                "time": track.time_s.tolist(),
                "lat": track.lat.round(6).tolist(),
                "lon": track.lon.round(6).tolist(),
            },
        }

    def findings(self, model: Model) -> tuple[list[Finding], dict[Any, str]]:
        """With the kinds that were left out, and why."""
        with self._classifying:
            if model.id not in self._runs:
                run = Run(self.drive, model)
                self._runs[model.id] = list(run), run.left_out
            return self._runs[model.id]


class Shelf:
    """Holds the last few drives that were opened."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._kept: dict[str, Opened] = {}

    def open(self, key: str, fresh: bool = False) -> Opened:
        """Only `fresh` rereads a drive that has grown, so that all curves of one view have the same rows."""
        path = self._folder.drive(key)
        with self._lock:
            opened = self._kept.pop(key, None)
            if opened is None or (fresh and opened.stamp != drive_stamp(path)):
                opened = Opened(known_drive(path))
            self._kept = dict([*self._kept.items(), (key, opened)][-KEPT_DRIVES:])
            return opened
