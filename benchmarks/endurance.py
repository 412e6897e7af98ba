"""Whether the daemon's memory stays flat over a 10-hour replay. Takes about five minutes.

One unbroken drive, a simulated 10-minute round played 60 times. The courier is a process of its own, with the
starter model and a broker on loopback. The recorder's process also holds the emulators and the round, which
are of a fixed size, so only its growth is given; `daemon` has its real size.
"""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.daemon import memory_mb, running
from benchmarks.harness import Figure
from logger.health import CourierHealth, RecorderHealth, read_health
from logger.paths import Paths
from roadpulse.drive import chunk_paths
from roadpulse.embedded_broker import embedded_broker
from roadpulse.findings import read_findings

HOURS = 10


def measure(folder: Path) -> Iterator[Figure]:
    paths = Paths.under(folder)
    with embedded_broker() as url:
        paths.settings.write_text(f'vehicle = "bench"\n[broker]\nurl = "{url}"\n')
        with (
            running("logger", "run", "--only", "courier", "--state", folder) as courier,
            running("benchmarks.rigs.looping_recorder", folder, HOURS, stdout=subprocess.PIPE) as recorder,
        ):
            sizes_mb = [(memory_mb(recorder), memory_mb(courier)) for _ in recorder.stdout]
            faults = read_health(paths.courier_health, CourierHealth).faults
    recorder_mb, courier_mb = zip(*sizes_mb, strict=True)
    (drive,) = paths.drives.iterdir()
    faults += read_health(paths.recorder_health, RecorderHealth).faults
    yield Figure(
        f"Recorder's growth from hour 1 to {HOURS}", f"{recorder_mb[-1] - recorder_mb[0]:+.1f} MB", "flat"
    )
    yield Figure(
        "Courier's memory at each hour", ", ".join(f"{size:.0f}" for size in courier_mb) + " MB", "flat"
    )
    ends_s = [finding.end for finding in read_findings(drive / "findings.jsonl")] or [0.0]
    yield Figure("Classified as it was recorded", f"{(max(ends_s) - ends_s[0]) / 3600:.1f} h", f"{HOURS} h")
    size_mb = sum(path.stat().st_size for path in chunk_paths(drive)) / 1e6
    yield Figure("Card space", f"{size_mb / HOURS:.1f} MB an hour", "at most 16")
    yield Figure("Faults at the end", "; ".join(faults) or "none", "none")
