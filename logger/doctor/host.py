"""Judges what the operating system shows: who holds the GPS port, and the card."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from logger.doctor.verdicts import Verdict
from logger.paths import Paths
from logger.recorder.folder import RESERVE_BYTES
from roadpulse.settings import Settings

BYTES_PER_SAMPLE = 16e6 / 3600 / 238
FEW_HOURS = 20
GETTY = "Run scripts/install, which turns the serial console off, and reboot."
CURES = {"gpsd": "Run `sudo systemctl mask --now gpsd.socket gpsd`.", "agetty": GETTY, "login": GETTY}


def judge_port(port: str, paths: Paths, proc: Path = Path("/proc")) -> Iterator[Verdict]:
    """A second reader takes bytes from the recorder, and no lock keeps it out."""
    device = os.path.realpath(port)
    if not os.path.exists(device):  # noqa: PTH110 (Path.exists raises where it may not look)
        return
    rivals = [
        Verdict("FAIL", "GPS port", f"{name} (process {pid}) holds {port}. {CURES.get(name, 'Stop it.')}")
        for pid, name, files in _processes(proc)
        if device in files and os.path.realpath(paths.recorder_lock) not in files
    ]
    with contextlib.suppress(OSError):
        if Path(device).name in (proc / "consoles").read_text().split():
            rivals.append(Verdict("FAIL", "GPS port", f"The kernel's console is on {port}. {GETTY}"))
    blind = " Only with sudo can other users' programs be seen." if os.geteuid() else ""
    yield from rivals or [Verdict("ok", "GPS port", f"No other program holds {port}.{blind}")]


def _processes(proc: Path) -> Iterator[tuple[str, str, set[str]]]:
    for process in proc.glob("[0-9]*"):
        files = set()
        with contextlib.suppress(OSError):  # it has ended, or is not ours to see
            for link in (process / "fd").iterdir():
                with contextlib.suppress(OSError):
                    files.add(str(link.readlink()))
            yield process.name, (process / "comm").read_text(errors="replace").strip(), files


def judge_card(paths: Paths, settings: Settings) -> Verdict:
    if not paths.state.exists():
        return Verdict(
            "FAIL", "Card", f"{paths.state} is missing. Run scripts/install on the Pi, or give --state."
        )
    if not os.access(paths.state, os.W_OK | os.X_OK, effective_ids=True):
        cure = "The card or its data partition has failed: flash a new one."
        return Verdict("FAIL", "Card", f"{paths.state} cannot be written. {cure}")
    free_bytes = shutil.disk_usage(paths.state).free
    hours = max(0, free_bytes - RESERVE_BYTES) / (BYTES_PER_SAMPLE * settings.imu.rate_hz * 3600)
    found = f"{free_bytes / 1e9:.1f} GB free, for about {hours:.0f} hours of driving."
    if hours < FEW_HOURS:
        cure = "Fetch the drives with `trainer pull`, so that their room can be used again."
        return Verdict("WARN" if hours else "FAIL", "Card", f"{found} {cure}")
    return Verdict("ok", "Card", found)
