"""Where the daemon's processes keep and exchange things. They share nothing but these files."""

from dataclasses import dataclass
from pathlib import Path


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
    def requests(self) -> Path:
        """The daemon is not root. It creates `poweroff`, `reboot`, `wifi-scan` or `clock` here to ask."""
        return self.runtime / "requests"
