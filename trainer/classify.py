"""Runs the pipeline over drives on disk."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from edge_infer import Finding, Model, Pipeline, check_model, starter_model
from roadpulse.errors import RoadpulseError
from roadpulse.findings import Kind, decode_finding, encode_finding
from trainer.batch import Batch, Progress
from trainer.drives import Drive


def load_model(path: Path | None) -> Model:
    """Checked, so that no work starts with one that cannot run here. None gives the starter."""
    if path is None:
        return starter_model()
    model = Model.load(path)
    try:
        check_model(model)
    except RoadpulseError as error:
        raise RoadpulseError(f"{path}: {error}") from error
    return model


class Run:
    """Iterate it for the findings. After that, `left_out` says which kinds the drive could not feed."""

    def __init__(self, drive: Drive, model: Model | None = None, vehicle: str | None = None) -> None:
        self.drive, self.model, self.vehicle = drive, model, vehicle
        self.left_out: dict[Kind, str] = {}

    def __iter__(self) -> Iterator[Finding]:
        pipeline = Pipeline(
            self.model,
            drive=self.drive.info.id,
            vehicle=self.vehicle or self.drive.info.vehicle,
            calibration=self.drive.calibration,
            utc_offset_s=self.drive.starting_utc_offset_s,
        )
        for block in self.drive.blocks():
            yield from pipeline.feed(block)
        yield from pipeline.finish()
        self.left_out = pipeline.left_out


class _Packed(NamedTuple):
    lines: list[bytes]  # a fifth of the findings' own size
    left_out: dict[Kind, str]


class Runs:
    """Iterate it for the findings of many drives. One that fails gives none; see `failures`."""

    def __init__(
        self,
        drives: Sequence[Drive],
        model: Model | None = None,
        *,
        vehicle: str | None = None,
        cluster: str | None = None,
        progress: Progress = lambda step, done, total: None,
    ) -> None:
        self._jobs = [(drive, partial(_pack, model=model, vehicle=vehicle)) for drive in drives]
        self._batch, self._progress = Batch(cluster), progress
        self.failures = self._batch.failures
        self.notes: list[str] = []
        self.counts: Counter[Kind] = Counter()

    def __iter__(self) -> Iterator[Finding]:
        for done, (drive, packed) in enumerate(self._batch.each(self._jobs), 1):
            self._progress("Classifying", done, len(self._jobs))
            self.notes += [
                f"{drive.name}: no {kind} findings, as {why}." for kind, why in packed.left_out.items()
            ]
            for finding in map(decode_finding, packed.lines):
                self.counts[finding.kind] += 1
                yield finding
        if self.failures and len(self.failures) == len(self._jobs):
            raise RoadpulseError(self.failures[0])


def _pack(drive: Drive, model: Model | None, vehicle: str | None) -> _Packed:
    run = Run(drive, model, vehicle)
    return _Packed([encode_finding(finding) for finding in run], run.left_out)
