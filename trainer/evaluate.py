"""Scores a finished model on labelled drives."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from edge_infer.methods import choose_parts
from roadpulse.errors import RoadpulseError
from roadpulse.findings import Kind
from roadpulse.model import Model
from trainer.batch import Batch, Progress
from trainer.drives import Drive, labelled_first
from trainer.fitting.gather import LABELLED_KINDS
from trainer.fitting.held_out import held_out_cases
from trainer.fitting.options import Selection
from trainer.fitting.recording import read_recording
from trainer.fitting.result import KindResult, Result
from trainer.fitting.scores import Scores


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
    drives = labelled_first(drives)
    jobs = [(drive, partial(_score, model=model, selection=selection)) for drive in drives]
    for done, (_, (cases, remarks)) in enumerate(batch.each(jobs), 1):
        progress("Scoring", done, len(jobs))
        notes += remarks
        for kind, table in cases.items():
            tables.setdefault(kind, []).append(table)
    if not tables:
        unlabelled = "The chosen drives have no labels to score against. Add NAME.labels.csv."
        raise RoadpulseError([*batch.failures, *notes, unlabelled][0])
    kinds = {
        kind: KindResult(Scores(kind, f"on {len(some)} other drive{'s' * (len(some) > 1)}", pl.concat(some)))
        for kind, some in tables.items()
    }
    return Result(model, kinds, notes, batch.failures)


def _score(drive: Drive, model: Model, selection: Selection) -> tuple[dict[Kind, pl.DataFrame], list[str]]:
    if selection.vehicles and drive.info.vehicle not in selection.vehicles:
        return {}, []
    if any(source.get("drive") == drive.info.id for source in model.made.get("inputs", ())):
        return {}, [f"{drive.name}: the model was fitted on it, so it is not scored. Give other drives."]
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
    return cases, notes
