"""Reads the drives once for their labels and sensors, and once for each kind's examples."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from edge_infer.motion import Sensors
from edge_infer.windows import Windows
from roadpulse.errors import RoadpulseError
from roadpulse.findings import Kind
from roadpulse.labels import IGNORE, NOTHING, Span, labels_at
from trainer.batch import Batch, Progress, is_large
from trainer.drives import Drive, labelled_first
from trainer.fitting.learner import Examples, Learner, learner_class
from trainer.fitting.options import Options, Selection
from trainer.fitting.recording import TRACK_STEP_S, Track, read_recording, sensors_of
from trainer.relabel import BUTTONS, labels_source

LABELLED_KINDS: tuple[Kind, ...] = ("surface", "event", "manoeuvre")
NOTHING_CHOSEN = (
    "--vehicle, --since, --until and --area leave no labelled driving. Compare them with `trainer inspect`."
)


@dataclass(frozen=True, eq=False)
class Source:
    """What one drive gives to one kind."""

    name: str
    drive_id: str
    track: Track
    examples: Examples
    labels: list[Span] | None = None  # None if it is known only from a feature table
    windows: list[Windows] | None = None  # None if its detector must be run on the drive itself
    origin: str = ""  # all that the drive itself brings to the above


@dataclass
class Material:
    """All that one kind is fitted from."""

    kind: Kind
    sensors: Sensors
    learner: Learner
    sources: list[Source] = field(default_factory=list)
    drives: dict[int, Drive] = field(default_factory=dict)  # by the index of their source


@dataclass
class Gathered:
    materials: dict[Kind, Material] = field(default_factory=dict)
    inputs: list[dict[str, str]] = field(default_factory=list)  # names and hashes
    notes: list[str] = field(default_factory=list)
    cached: bool = False  # whether the work is large enough to keep for the next fit


class _Survey(NamedTuple):
    sensors: Sensors
    classes: set[tuple[str, str]]  # each kind and label that it has
    is_chosen: bool
    by_buttons: bool


def gather(drives: Sequence[Drive], options: Options, batch: Batch, progress: Progress) -> Gathered:
    gathered = Gathered()
    drives = labelled_first(drives)
    gathered.cached = cached = is_large(drives) and not options.user_features  # their code may have changed
    surveys = dict(
        batch.each([(drive, partial(_survey, vehicles=options.vehicles)) for drive in drives], cached)
    )
    if labels := {label for survey in surveys.values() for _, label in survey.classes}:
        gathered.notes += idle_drops(options.drop, labels, "The drives")
        if bare := [
            drive.name for drive, survey in surveys.items() if survey.is_chosen and not survey.classes
        ]:
            gathered.notes.append(f"Left out, with no labels: {', '.join(bare)}.")
    learners: dict[Drive, dict[Kind, Learner]] = {}
    for kind in LABELLED_KINDS:
        labelled = {drive: it.sensors for drive, it in surveys.items() if kind in dict(it.classes)}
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
    good_s = 0.0
    for done, (drive, (hashes, sources)) in enumerate(batch.each(jobs, cached), 1):
        progress("Reading drives", done, len(jobs))
        gathered.inputs.append(hashes)
        for kind, source in sources.items():
            if len(source.track):
                material = gathered.materials[kind]
                material.drives[len(material.sources)] = drive
                material.sources.append(source)
        if (events := sources.get("event")) and surveys[drive].by_buttons:
            good_s += TRACK_STEP_S * np.sum(
                labels_at(events.labels or [], "event", events.track.time_s) == NOTHING["event"]
            )
    is_empty = not any(material.sources for material in gathered.materials.values())
    if is_empty and is_narrowed(options) and drives and not batch.failures:
        raise RoadpulseError(" ".join([*gathered.notes, NOTHING_CHOSEN]))
    if good_s:
        gathered.notes.append(f"Took {good_s / 60:.1f} minutes between button presses as good road.")
    return gathered


def is_narrowed(selection: Selection) -> bool:
    return bool(selection.vehicles or selection.area) or (selection.since, selection.until) != (None, None)


def idle_drops(drop: Sequence[str], labels: Collection[str], whose: str) -> list[str]:
    """A note for each misspelt class, lest it be thought gone."""
    known = ", ".join(sorted(set(labels) - {IGNORE}))
    return [f"--drop {it} left nothing out. {whose} have {known}." for it in drop if it not in labels]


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


def _survey(drive: Drive, vehicles: Sequence[str]) -> _Survey:
    chosen = not vehicles or drive.info.vehicle in vehicles
    classes = {(span.kind, span.label) for span in drive.labels() if chosen and span.label != IGNORE}
    return _Survey(sensors_of(drive), classes, chosen, labels_source(drive) == BUTTONS)


def _extract(
    drive: Drive, options: Options, learners: Mapping[Kind, Learner]
) -> tuple[dict[str, str], dict[Kind, Source]]:
    recording, sources = read_recording(drive, options), {}
    for kind, learner in learners.items():
        examples = learner.examples(recording)
        labels = [span for span in recording.labels if span.kind == kind]
        origin = repr((drive.name, drive.info.id, drive.calibration, len(recording.track), labels))
        sources[kind] = Source(
            drive.name, drive.info.id, recording.track, examples, labels, recording.windows.get(kind), origin
        )
    labels_hash = hashlib.sha256(repr(sorted(recording.labels)).encode()).hexdigest()[:16]
    hashes = {"drive": drive.info.id, "samples": drive.reading.id, "labels": labels_hash}
    return {"name": drive.name, **hashes}, sources
