"""What the benchmarks share: timing, the public recordings, the scorer and the peers."""

import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from roadpulse.findings import Finding, encode_lines

HERE = Path(__file__).parent
PEERS_ENVIRONMENT = HERE.parent / ".venv-peers"
# onnxruntime has no build for 3.15, tsflex stops at 3.12, and seglearn fails on the numpy that 3.12 gets.
PEERS_PYTHON = os.environ.get("PEERS_PYTHON", "python3.11")


class Figure(NamedTuple):
    what: str
    measured: str
    target: str = ""


class Cost(NamedTuple):
    seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_mb:.0f} MB"


def best_s(work: Callable[[], object], repeats: int = 3) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def process_cost(*command: object, repeats: int = 1) -> Cost:
    """The fastest run of a whole process. GNU time starts it, so that our own memory is not counted."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    costs = []
    for _ in range(repeats):
        started_s = time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", *map(str, command)],
            capture_output=True,
            text=True,
            env=os.environ | {"PATH": path},
        )
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stderr}")
        costs.append(Cost(time.perf_counter() - started_s, int(done.stderr.split()[-1]) / 1000))
    return min(costs)


def data_folder() -> Path:
    if not os.environ.get("ROADPULSE_DATA"):
        raise SystemExit("Skipped: ROADPULSE_DATA is not set.")
    return Path(os.environ["ROADPULSE_DATA"]).resolve()


def score(findings: Iterable[Finding], label_files: Iterable[Path], kind: str, classes: str = "") -> dict:
    """The verdict of the scorer that lies beside the recordings."""
    scorer = data_folder().parent / "tools" / "score.py"
    with tempfile.TemporaryDirectory() as folder:
        found = Path(folder) / "found.jsonl"
        found.write_bytes(encode_lines(findings))
        command = [sys.executable, scorer, "--kind", kind, "--classes", classes, found, *label_files]
        return json.loads(subprocess.check_output(command))


def peer(script: str, *arguments: object) -> dict:
    """Runs `peers/SCRIPT` in the peers' own environment, made on first use. It prints one JSON object."""
    python, ready = PEERS_ENVIRONMENT / "bin" / "python", PEERS_ENVIRONMENT / "ready"
    if not ready.exists():
        subprocess.run([PEERS_PYTHON, "-m", "venv", PEERS_ENVIRONMENT], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "-r", HERE / "peers" / "packages.txt"], check=True
        )
        ready.touch()
    return json.loads(subprocess.check_output([python, HERE / "peers" / script, *map(str, arguments)]))
