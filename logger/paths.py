"""Where the daemon's processes keep and exchange things. They share nothing but these files."""

import os
from dataclasses import dataclass
from pathlib import Path

from roadpulse.errors import RoadpulseError


@dataclass(frozen=True)
class Paths:
    """All absolute, because importing lgpio changes the working directory."""

    settings: Path = Path("/boot/firmware/roadpulse.toml")
    state: Path = Path("/var/lib/roadpulse")
    runtime: Path = Path("/run/roadpulse")  # in memory, so that rewriting it wears no card

    @classmethod
    def under(cls, folder: Path) -> "Paths":
        """Everything in one folder, for a replay or a trial at a desk."""
        folder = folder.resolve()
        return cls(folder / "roadpulse.toml", folder, folder / "run")

    @property
    def drives(self) -> Path:
        """Holds a folder `NNNNNN-ID` for each drive. The number rises, since the clock may not."""
        return self.state / "drives"

    def drive_names(self) -> list[str]:
        """Oldest first."""
        if not self.drives.is_dir():
            return []
        with os.scandir(self.drives) as listing:
            return sorted(item.name for item in listing if item.name[0].isdigit() and item.is_dir())

    def check_readable(self) -> None:
        """For the commands that a person runs beside the daemon."""
        if not self.state.is_dir():
            raise RoadpulseError(
                f"{self.state}: no logger has run here. Run this on the Pi, or give --state."
            )
        if not os.access(self.state, os.R_OK):
            raise RoadpulseError(f"{self.state}: only the daemon may read it. Run this with sudo.")

    @property
    def copied(self) -> Path:
        """`trainer pull` leaves the hash of its copy here, under the drive's name."""
        return self.state / "copied"

    @property
    def resend(self) -> Path:
        """A file of a drive's name asks the courier to send it again. On the card, to outlast the power."""
        return self.state / "resend"

    @property
    def calibration(self) -> Path:
        """Kept by the courier; the recorder copies it into each new `drive.json`."""
        return self.state / "calibration.json"

    @property
    def models(self) -> Path:
        return self.state / "models"

    @property
    def recorder_health(self) -> Path:
        return self.runtime / "recorder.json"

    @property
    def courier_health(self) -> Path:
        return self.runtime / "courier.json"

    @property
    def recorder_lock(self) -> Path:
        return self.runtime / "recorder.lock"

    @property
    def requests(self) -> Path:
        """The daemon is not root. It creates `poweroff`, `reboot`, `wifi-scan` or `clock` here to ask."""
        return self.runtime / "requests"
