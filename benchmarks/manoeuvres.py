"""Manoeuvres: the scorer's `strict` on real and simulated drives, false findings, delay and CPU time.

The starter is used as shipped. The paper's preset is fitted on two simulated hours of other roads and cars.
The plain matched filter correlates the yaw rate with one period of a sine, and gets the length and the
threshold that suit the test drives best. The turns of `mounting` are set against the places where the GPS
track swings by 60° or more within 40 m. Delay runs from a label's end to the sample that brings the finding.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.signal import find_peaks

from benchmarks.harness import Figure, data_folder, score
from edge_infer import Finding, Frontend, Model, Pipeline, manoeuvres, starter_model
from edge_infer.frontend import stretches
from edge_infer.motion import Sensors
from roadpulse.geo import METRES_PER_DEGREE
from roadpulse.label_files import labels_path, write_labels
from simulator.drive import SimulatedDrive, simulate
from trainer.drives import Drive, open_drives
from trainer.fitting.fit import fit
from trainer.fitting.options import Options

MINUTES = 20
DULL_SHARE = 0.6
TRACK_STEP_M, TRACK_SWING_M, TRACK_SWING_DEG = 2.0, 40.0, 60.0


def only_manoeuvres(model: Model) -> Model:
    return Model([part for part in model.parts if part.kind == "manoeuvre"])


@cache
def starter() -> Model:
    return only_manoeuvres(starter_model())


def found_in(drives: Iterable[Drive | SimulatedDrive], model: Model) -> list[Finding]:
    findings = []
    for drive in drives:
        real = isinstance(drive, Drive)
        pipeline = Pipeline(model, calibration=drive.calibration if real else None)
        findings += pipeline.feed(drive.samples() if real else drive.samples) + pipeline.finish()
    return [finding for finding in findings if finding.kind == "manoeuvre"]


def simulated(first_seed: int, scenes: Sequence[str], **options: object) -> list[SimulatedDrive]:
    options = {"vehicle": "random", "rate_hz": 50} | options
    return [simulate(seed, MINUTES, scene=scene, **options) for seed, scene in enumerate(scenes, first_seed)]


def verdict(findings: list[Finding], drives: list[SimulatedDrive], folder: Path) -> dict:
    write_labels(folder / "all.labels.csv", [span for drive in drives for span in drive.labels])
    return score(findings, [folder / "all.labels.csv"], "manoeuvre")


def told(result: dict) -> str:
    return "{strict:.2f} ({correct} right, {wrong} wrong, {false} false, {missed} missed)".format(**result)


def fitted(lessons: Iterable[SimulatedDrive], preset: str, folder: Path) -> Model:
    paths = [
        replace(drive, labels=[span for span in drive.labels if span.kind == "manoeuvre"]).save(
            folder / preset
        )
        for drive in lessons
    ]
    return only_manoeuvres(fit(open_drives(paths), Options(preset=preset, folds=2)).model)


def dulled(drive: SimulatedDrive) -> SimulatedDrive:
    """Something that the starter has never met."""
    return replace(drive, samples=replace(drive.samples, gyro_radps=DULL_SHARE * drive.samples.gyro_radps))


def matched_filter(drives: list[SimulatedDrive], length_s: float, least_deg_per_s: float) -> list[Finding]:
    findings, blank = [], Finding("a/a/1", None, "a", "manoeuvre", None, None, 0, 0, None, None, None, None)
    for drive in drives:
        time_s, count = drive.samples.time_s, round(length_s * 10)
        yaw_deg_per_s = np.degrees(drive.samples.gyro_radps @ drive.mounting[2])
        fits = np.correlate(yaw_deg_per_s, np.sin(np.linspace(0, 2 * np.pi, count)) * 2 / count, "same")
        for row in find_peaks(np.abs(fits), height=least_deg_per_s, distance=count)[0]:
            label, middle_s = f"lane_change_{'left' if fits[row] > 0 else 'right'}", float(time_s[row])
            findings.append(msgspec.structs.replace(blank, label=label, start=middle_s, end=middle_s))
    return findings


class Agreement(NamedTuple):
    swings: int  # of the GPS track
    swings_found: int
    errors_deg: list[float]  # for each turn that was found: its angle less the track's over the same time


def against_the_track(drive: Drive, turns: list[Finding]) -> Agreement:
    samples = drive.samples()
    fixes = samples[samples.speed_mps > 1]
    east_north_m = np.array([fixes.lon * np.cos(np.radians(fixes.lat[0])), fixes.lat]) * METRES_PER_DEGREE
    along_m = np.append(0, np.cumsum(np.hypot(*np.diff(east_north_m))))
    marks_m = np.arange(0, along_m[-1], TRACK_STEP_M)
    east_m, north_m, time_s = (
        np.interp(marks_m, along_m, values) for values in (*east_north_m, fixes.time_s)
    )
    heading_deg = np.degrees(np.unwrap(np.arctan2(np.gradient(north_m), np.gradient(east_m))))
    reach = round(TRACK_SWING_M / TRACK_STEP_M)
    padded_deg = np.pad(heading_deg, reach // 2, "edge")
    swings_deg = padded_deg[reach:] - padded_deg[:-reach]
    found = [
        any(turn.start - 2 < time_s[row] < turn.end + 2 and side * turn.angle_deg > 0 for turn in turns)
        for side in (1, -1)
        for row in find_peaks(side * swings_deg, TRACK_SWING_DEG, prominence=30, distance=reach)[0]
    ]
    errors_deg = [
        turn.angle_deg - np.diff(np.interp((turn.start, turn.end), time_s, heading_deg))[0] for turn in turns
    ]
    return Agreement(len(found), sum(found), errors_deg)


def real_figures() -> Iterator[Figure]:
    drives = open_drives([data_folder() / "manoeuvres"])
    result = score(found_in(drives, starter()), [labels_path(drive.path) for drive in drives], "manoeuvre")
    yield Figure("`manoeuvres`, no training: strict", told(result), "0.94")
    (drive,) = open_drives([data_folder() / "mounting"])
    turns = [one for one in found_in([drive], starter()) if "turn" in one.label]
    swings, found, errors_deg = against_the_track(drive, turns)
    yield Figure(
        "`mounting`: turns against the GPS track",
        f"{found} of the track's {swings} swings lie in the {len(turns)} turns found; their angles differ "
        f"by a median {np.median(np.abs(errors_deg)):.0f}° and at most {np.abs(errors_deg).max():.0f}°",
        "agree",
    )


def delays_s(drive: SimulatedDrive) -> list[float]:
    pipeline, delays = Pipeline(starter()), []
    for first in range(0, len(drive.samples), 10):
        block = drive.samples[first : first + 10]
        for found, span in product(pipeline.feed(block), drive.labels):
            if found.label == span.label and span.start < (found.start + found.end) / 2 < span.end:
                delays.append(block.time_s[-1] - span.end)
    return delays


def cpu_figures() -> Iterator[Figure]:
    motion = max(stretches([simulate(990, 60, scene="town").samples], Frontend()), key=len)
    for what, rows, target in (("5 min", 300 * 238, "0.15 s"), ("1 s", 238, "")):
        blocks = [motion[first : first + rows] for first in range(0, len(motion), rows)]
        started_s, detector = time.process_time(), manoeuvres.detector(starter().parts[0], Sensors(238, True))
        for block in blocks:
            detector.feed(block)
        spent = f"{time.process_time() - started_s:.2f} s"
        yield Figure(f"The detector's CPU time for an hour at 238 Hz, in blocks of {what}", spent, target)


def measure(folder: Path) -> Iterator[Figure]:
    yield from real_figures()

    drives = simulated(900, ("town", "motorway") * 4)
    ours = told(verdict(found_in(drives, starter()), drives, folder))
    yield Figure("Simulated town and motorway, no training: strict", ours, "0.85, and half the paper's error")
    lessons = simulated(920, ("town", "motorway") * 3)
    paper = told(verdict(found_in(drives, fitted(lessons, "paper", folder)), drives, folder))
    yield Figure("The same, the paper's preset", paper)
    odd, model = [dulled(drive) for drive in drives[:4]], fitted(map(dulled, lessons[:2]), "default", folder)
    before, after = (verdict(found_in(odd, one), odd, folder)["strict"] for one in (starter(), model))
    yield Figure(
        f"Simulated, a gyroscope that shows {DULL_SHARE:.0%}: strict",
        f"{before:.2f} with no training, {after:.2f} after fitting {2 * MINUTES} labelled minutes",
    )
    delays = np.concatenate([delays_s(drive) for drive in drives[:4]])
    within = f"median {np.median(delays):.1f} s, longest {delays.max():.1f} s; "
    within += f"{np.sum(delays > 3)} of {len(delays)} over 3 s"
    yield Figure("Simulated delay after a manoeuvre's end", within, "3 s")

    drives = simulated(940, ("gentle",) * 60, rate_hz=10, gps="phone", filtered_yaw=True)
    ours = told(verdict(found_in(drives, starter()), drives, folder))
    yield Figure("Simulated gentle lane changes, phone at 10 Hz, no training: strict", ours, "0.68")
    settings = product((4, 5.5, 7), (0.7, 0.85, 1.0))
    results = [verdict(matched_filter(drives, *setting), drives, folder) for setting in settings]
    yield Figure(
        "The same, best plain matched filter", told(max(results, key=lambda r: r["strict"])), "at most 0.35"
    )

    drives = simulated(960, ("plain",) * 12, rate_hz=20)
    false = f"{len(found_in(drives, starter())) / (len(drives) * MINUTES / 60):.2f}"
    yield Figure("Simulated plain driving: false findings an hour", false, "under 2")
    yield from cpu_figures()
