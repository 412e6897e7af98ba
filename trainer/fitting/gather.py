"""Reads the drives once for their labels and sensors, and once for each kind's examples."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from edge_infer.motion import Sensors
from roadpulse.findings import Kind
from roadpulse.label_files import labels_path
from roadpulse.labels import IGNORE, NOTHING, Span, labels_at
from trainer.batch import Batch, Progress
from trainer.drives import Drive
from trainer.fitting.learner import Examples, Learner, learner_class
from trainer.fitting.options import Options
from trainer.fitting.recording import TRACK_STEP_S, Track, read_recording, sensors_of

LABELLED_KINDS: tuple[Kind, ...] = ("surface", "event", "manoeuvre")


@dataclass
class Material:
    """All that one kind is fitted from. The lists run in step, one entry for each drive."""

    kind: Kind
    sensors: Sensors
    learner: Learner
    names: list[str] = field(default_factory=list)
    drives: list[Drive | None] = field(default_factory=list)  # None for one known only from a feature table
    tracks: list[Track] = field(default_factory=list)
    examples: list[Examples] = field(default_factory=list)

    def add(self, name: str, drive: Drive | None, track: Track, examples: Examples) -> None:
        if len(examples):
            self.names.append(name)
            self.drives.append(drive)
            self.tracks.append(track)
            self.examples.append(examples)


@dataclass
class Gathered:
    materials: dict[Kind, Material] = field(default_factory=dict)
    inputs: list[dict[str, str]] = field(default_factory=list)  # names and hashes
    notes: list[str] = field(default_factory=list)


def gather(drives: Sequence[Drive], options: Options, batch: Batch, progress: Progress) -> Gathered:
    gathered = Gathered()
    drives = sorted(drives, key=lambda drive: not labels_path(drive.path).exists())  # of copies, the labelled
    surveys = list(batch.each([(drive, partial(_survey, options=options)) for drive in drives]))
    learners: dict[Drive, dict[Kind, Learner]] = {}
    for kind in LABELLED_KINDS:
        labelled = {drive: sensors for drive, (sensors, kinds) in surveys if kind in kinds}
        if labelled and (usable := _usable(kind, labelled, options, gathered.notes)):
            least = Sensors(min(s.rate_hz for s in usable.values()), all(s.has_gyro for s in usable.values()))
            material = Material(kind, least, learner_class(options.preset, kind)(kind, options, least))
            gathered.materials[kind] = material
            for drive in usable:
                learners.setdefault(drive, {})[kind] = material.learner
    jobs = [
        (drive, partial(_extract, options=options, learners=learners[drive]))
        for drive in drives
        if drive in learners
    ]
    good_s: Counter[bool] = Counter()
    for done, (drive, (source, track, examples, spans)) in enumerate(batch.each(jobs), 1):
        progress("Reading drives", done, len(jobs))
        gathered.inputs.append(source)
        for kind, some in examples.items():
            gathered.materials[kind].add(drive.name, drive, track, some)
        good_rows = np.sum(labels_at(spans, "event", track.time_s) == NOTHING["event"])
        good_s[labels_path(drive.path).exists()] += round(good_rows * TRACK_STEP_S)
    if good_s[False]:
        gathered.notes.append(f"Took {good_s[False] / 60:.1f} minutes between button presses as good road.")
    return gathered


def _usable(
    kind: Kind, labelled: Mapping[Drive, Sensors], options: Options, notes: list[str]
) -> dict[Drive, Sensors]:
    least_hz = learner_class(options.preset, kind).least_rate_hz
    usable = {drive: sensors for drive, sensors in labelled.items() if sensors.rate_hz >= least_hz}
    if slow := [drive.name for drive in labelled if drive not in usable]:
        notes.append(f"Left out of {kind}, with under {least_hz:.0f} samples a second: {', '.join(slow)}.")
    lacking = [drive.name for drive, sensors in usable.items() if not sensors.has_gyro]
    if lacking and kind == "manoeuvre":
        notes.append(f"Left out of {kind}, with no gyroscope: {', '.join(lacking)}.")
        return {drive: sensors for drive, sensors in usable.items() if sensors.has_gyro}
    if 0 < len(lacking) < len(usable):
        notes.append(f"Fitted {kind} without the gyroscope, which these lack: {', '.join(lacking)}.")
    return usable


def _survey(drive: Drive, options: Options) -> tuple[Sensors, set[str]]:
    chosen = not options.vehicles or drive.info.vehicle in options.vehicles
    return sensors_of(drive), {span.kind for span in drive.labels() if chosen and span.label != IGNORE}


def _extract(
    drive: Drive, options: Options, learners: Mapping[Kind, Learner]
) -> tuple[dict[str, str], Track, dict[Kind, Examples], list[Span]]:
    recording = read_recording(drive, options)
    labels_hash = hashlib.sha256(repr(sorted(recording.labels)).encode()).hexdigest()[:16]
    source = {"name": drive.name, "drive": drive.info.id, "labels": labels_hash}
    examples = {kind: learner.examples(recording) for kind, learner in learners.items()}
    return source, recording.track, examples, recording.labels
