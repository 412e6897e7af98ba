"""`classify` and `fit` as whole processes, on simulated drives at 238 Hz, at one size and at ten times it."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from joblib import Parallel, delayed

from benchmarks.harness import Figure, process_cost
from roadpulse.label_files import read_labels, write_labels
from roadpulse.samples import Samples
from simulator.drive import simulate
from trainer.drives import Drive, write_drive_file

DRIVE_MINUTES = 30
DRIVES_IN_200_KM = 14


def save(seed: int, folder: Path) -> float:
    """Surface and event labels, as the paper had. Gives the length in km."""
    drive = simulate(seed, DRIVE_MINUTES)
    replace(drive, labels=[span for span in drive.labels if span.kind != "manoeuvre"]).save(folder)
    return drive.road.length_m / 1000


def joined(paths: list[Path]) -> Iterator[Samples]:
    start_s = 1.75e9
    for path in paths:
        samples = Drive(path).samples()
        shift_s = start_s - samples.time_s[0]
        yield replace(
            samples,
            time_s=(samples.time_s + shift_s).round(5),
            gps_time_s=(samples.gps_time_s + shift_s).round(3),
        )
        start_s += DRIVE_MINUTES * 60


def measure(folder: Path) -> Iterator[Figure]:
    seeds = range(100, 100 + 10 * DRIVES_IN_200_KM)
    km = Parallel(n_jobs=-1)(delayed(save)(seed, folder) for seed in seeds)
    drives, out = [folder / f"drive-{seed}.csv.gz" for seed in seeds], folder / "out.jsonl"

    for hours, repeats in ((1, 5), (10, 1)):
        write_drive_file(path := folder / "long.csv.gz", joined(drives[: hours * 60 // DRIVE_MINUTES]))
        theirs = process_cost(
            sys.executable, "-c", f"import pandas; pandas.read_csv({str(path)!r})", repeats=repeats
        )
        ours = process_cost("trainer", "classify", path, "--out", out, repeats=repeats)
        measured = f"{ours}: {ours.seconds / theirs.seconds:.1f} times pandas ({theirs})"
        yield Figure(
            f"`trainer classify`, one file of {hours} h, all kinds", measured, "2 times; flat memory"
        )

    some, fit = (
        drives[:DRIVES_IN_200_KM],
        ("env", f"ROADPULSE_HOME={folder / 'home'}", "trainer", "fit", "--out", folder / "car.model"),
    )
    what = f"{sum(km[: len(some)]):.0f} km"
    yield Figure(
        f"`trainer classify`, {len(some)} drives, {what}",
        str(process_cost("trainer", "classify", *some, "--out", out)),
    )
    yield Figure(f"`trainer fit`, {what}", str(process_cost(*fit, *some)), "60 s")
    labels = folder / f"drive-{seeds[0]}.labels.csv"
    for kind, label in (("event", "pothole"), ("surface", "smooth")):
        spans = read_labels(labels)
        spans.remove(next(span for span in spans if span.label == label))
        write_labels(labels, spans)
        yield Figure(f"The same after editing one {kind} label", str(process_cost(*fit, *some)), "10 s")
    yield Figure(
        f"`trainer fit --preset paper`, {what}", str(process_cost(*fit, *some, "--preset", "paper")), "60 s"
    )
    yield Figure(f"`trainer fit`, {sum(km):.0f} km", str(process_cost(*fit, *drives)), "ten times")
