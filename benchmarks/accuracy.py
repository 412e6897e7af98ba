"""Events and surfaces on the public recordings, judged by their scorer.

Each preset is fitted as `trainer fit` does it, leaving one file out (`repeat-passes`: one pass out, fast
against slow), and classifies what was left out. The counts of all folds are pooled. The starter is used as
shipped. `quality` has one grade to a road, so it is folded by stretches of road. Its good road was driven
faster, so the control takes only 30 to 50 km/h, where all three grades occur, and sets the classifier
against the best two thresholds on speed alone. Both are counted there as the mean of the grades' recalls.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Figure, data_folder, score
from edge_infer import Finding, Model
from roadpulse.label_files import labels_path
from trainer.classify import Run
from trainer.drives import Drive, open_drives
from trainer.fitting.fit import fit
from trainer.fitting.options import Options

PRESETS = ("default", "paper")
COUNTS = ("correct", "wrong", "false", "missed")
SETS = {  # the scored classes, the target, and what names each fold's files
    "bumps": ("pothole,speed_bump", "0.54", None),
    "repeat-passes": ("pothole,speed_bump", "0.89", ("fast", "slow")),
    "vehicles": ("pothole,speed_bump,studs", "0.74", None),
    "button-presses": ("pothole", "0.80", None),
}
STARTER_SETS = (
    ("bumps", "speed_bump", "0.85"),
    ("button-presses", "pothole", "0.65"),
    ("bumps", "pothole", ""),
    ("vehicles", "pothole,speed_bump", ""),
    ("repeat-passes", "pothole,speed_bump", ""),
)
SHARED_SPEEDS_MPS = (30 / 3.6, 50 / 3.6)


def event_f1(findings: Sequence[Finding], drives: Sequence[Drive], classes: str) -> str:
    verdict = score(findings, [labels_path(drive.path) for drive in drives], "event", classes)
    return f"{verdict['f1']:.2f} ({', '.join(f'{verdict[name]} {name}' for name in COUNTS)})"


def left_out_findings(
    drives: Sequence[Drive], marks: Sequence[str] | None, options: Options
) -> list[Finding]:
    findings = []
    for mark in marks or [drive.name for drive in drives]:
        rest = [drive for drive in drives if mark not in drive.name]
        parts = fit(rest, options).model.parts
        model = Model([part for part in parts if part.kind == "event"])
        findings += [finding for drive in drives if drive not in rest for finding in Run(drive, model)]
    return findings


def mean_recall(true: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean([np.mean(predicted[true == name] == name) for name in set(true)]))


def shared_speed_recalls(cases: pl.DataFrame) -> tuple[float, float]:
    """The classifier's, and that of the best two thresholds on speed."""
    shared = cases.filter(pl.col("speed").is_between(*SHARED_SPEEDS_MPS))
    true, predicted, speed_mps = (shared[name].to_numpy() for name in ("true", "predicted", "speed"))
    return mean_recall(true, predicted), max(
        mean_recall(true, np.array(order)[np.digitize(speed_mps, edges_mps)])
        for edges_mps in combinations(np.linspace(*SHARED_SPEEDS_MPS, 15), 2)
        for order in permutations(set(true))
    )


def quality(drives: Sequence[Drive], preset: str) -> Iterator[Figure]:
    cases = fit(drives, Options(preset=preset)).kinds["surface"].scores.cases
    findings = [
        Finding("held/out/1", None, "folds", "surface", label, None, start, end, None, None, None, None)
        for start, end, label in cases.select("start", "end", "predicted").iter_rows()
    ]
    verdict = score(findings, [labels_path(drive.path) for drive in drives], "surface")
    yield Figure(f"`quality`, {preset} preset: share of time right", f"{verdict['accuracy']:.1%}")
    recall, by_speed = shared_speed_recalls(cases)
    yield Figure(
        "The same at 30 to 50 km/h: mean recall",
        f"{recall:.1%}; by speed alone {by_speed:.1%}",
        "not owed to speed" if preset == "default" else "",
    )


def measure(folder: Path) -> Iterator[Figure]:
    drives = {name: open_drives([data_folder() / name]) for name in (*SETS, "quality")}
    for name, (classes, target, marks) in SETS.items():
        for preset in PRESETS:
            f1 = event_f1(
                left_out_findings(drives[name], marks, Options(preset=preset)), drives[name], classes
            )
            yield Figure(f"`{name}`, {preset} preset: event F1", f1, target if preset == "default" else "")
    for name, classes, target in STARTER_SETS:
        findings = [finding for drive in drives[name] for finding in Run(drive)]
        what = f"`{name}`, starter with no training: F1 of {classes.replace(',', ' and ')}"
        yield Figure(what, event_f1(findings, drives[name], classes), target)
    for preset in PRESETS:
        yield from quality(drives["quality"], preset)
