"""Scores a finished model on labelled drives."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from edge_infer.methods import choose_parts
from roadpulse.errors import RoadpulseError
from roadpulse.findings import Kind
from roadpulse.labels import NOTHING
from roadpulse.model import Model
from trainer.batch import Batch, Progress
from trainer.drives import Drive, labelled_first
from trainer.fitting.gather import LABELLED_KINDS, NOTHING_CHOSEN, idle_drops, is_narrowed
from trainer.fitting.held_out import held_out_cases
from trainer.fitting.options import Selection
from trainer.fitting.recording import read_recording
from trainer.fitting.result import KindResult, Result
from trainer.fitting.scores import Scores


class _Scored(NamedTuple):
    cases: dict[Kind, pl.DataFrame]
    notes: list[str]
    labels: set[str]


def evaluate(
    model: Model,
    drives: Sequence[Drive],
    selection: Selection,
    *,
    progress: Progress = lambda step, done, total: None,
    cluster: str | None = None,
) -> Result:
    """Drives that the model was fitted on are left out, since they would flatter it."""
    batch = Batch(cluster)
    tables: dict[Kind, list[pl.DataFrame]] = {}
    notes: list[str] = []
    labels: set[str] = set()
    jobs = [(drive, partial(_score, model=model, selection=selection)) for drive in labelled_first(drives)]
    for done, (_, scored) in enumerate(batch.each(jobs), 1):
        progress("Scoring", done, len(jobs))
        notes += scored.notes
        labels |= scored.labels
        for kind, table in scored.cases.items():
            tables.setdefault(kind, []).append(table)
    if not tables:
        unlabelled = "The drives have no labels to score against. Add NAME.labels.csv."
        raise RoadpulseError(
            [*batch.failures, *notes, NOTHING_CHOSEN if is_narrowed(selection) else unlabelled][0]
        )
    kinds = {}
    for kind, some in tables.items():
        scores = Scores(kind, f"on {len(some)} other drive{'s' * (len(some) > 1)}", pl.concat(some))
        kinds[kind] = KindResult(scores, advice=_foreign_classes(model, scores))
    return Result(model, kinds, notes + idle_drops(selection.drop, labels, "The drives"), batch.failures)


def _foreign_classes(model: Model, scores: Scores) -> list[str]:
    known = {name for part in model.parts if part.kind == scores.kind for name in part.classes}
    foreign = sorted(set(scores.cases["true"]) - known - {NOTHING.get(scores.kind)})
    cure = (
        "Rename labels with `trainer label --reassign`, leave them out with --drop, or fit a model on them."
    )
    return (
        [f"The model can never be right about {', '.join(foreign)}: it has no such class. {cure}"]
        if foreign
        else []
    )


def _score(drive: Drive, model: Model, selection: Selection) -> _Scored:
    if selection.vehicles and drive.info.vehicle not in selection.vehicles:
        return _Scored({}, [], set())
    if drive.has_trained(model):
        note = f"{drive.name}: the model was fitted on it, so it is not scored. Give other drives."
        return _Scored({}, [note], set())
    recording = read_recording(drive, selection)
    has_speed = any(stretch.has_speed for stretch in recording.stretches)
    reasons = choose_parts(model, recording.sensors, has_speed)[1]
    cases, notes = {}, []
    for kind in LABELLED_KINDS:
        if not recording.stretches or all(span.kind != kind for span in recording.labels):
            continue
        if kind in reasons:
            notes.append(f"{drive.name}: {kind} is not scored, as {reasons[kind]}.")
        else:
            parts = [part for part in model.parts if part.kind == kind]
            table = held_out_cases(recording, kind, np.zeros(len(recording.track), dtype=int), [parts])
            cases[kind] = table.with_columns(drive=pl.lit(drive.name))
    return _Scored(cases, notes, {span.label for span in drive.labels()})
