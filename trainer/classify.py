"""Runs the pipeline over drives on disk."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from edge_infer import Finding, Model, Pipeline, Samples, check_model, starter_model
from roadpulse.calibration import Calibration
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


class _Packed(NamedTuple):
    lines: list[bytes]  # a fifth of the findings' own size; their ids do not name the drive yet
    left_out: dict[Kind, str]
    drive_id: str = ""

    def findings(self) -> Iterator[Finding]:
        for finding in map(decode_finding, self.lines):
            yield replace(finding, id=f"{self.drive_id}/{finding.id.partition('/')[2]}")


def _classify(drive: Drive, model: Model | None, vehicle: str | None) -> _Packed:
    vehicle = vehicle or (drive.info.vehicle if drive.is_recorded else None)

    def run(calibration: Calibration, utc_offset_s: float | None, blocks: Iterator[Samples]) -> _Packed:
        pipeline = Pipeline(model, vehicle=vehicle, calibration=calibration, utc_offset_s=utc_offset_s)
        lines = [encode_finding(finding) for block in blocks for finding in pipeline.feed(block)]
        return _Packed(lines + [encode_finding(finding) for finding in pipeline.finish()], pipeline.left_out)

    return drive.through(run)._replace(drive_id=drive.info.id)


class Run:
    """Iterate it for the findings. After that, `left_out` says which kinds the drive could not feed."""

    def __init__(self, drive: Drive, model: Model | None = None, vehicle: str | None = None) -> None:
        self.drive, self.model, self.vehicle = drive, model, vehicle
        self.left_out: dict[Kind, str] = {}

    def __iter__(self) -> Iterator[Finding]:
        packed = _classify(self.drive, self.model, self.vehicle)
        self.left_out = packed.left_out
        return packed.findings()


class Runs:
    """Iterate it for the findings of many drives. One that fails gives none; see `failures`."""

    def __init__(
        self,
        drives: Sequence[Drive],
        model: Model | None = None,
        *,
        vehicle_of: Callable[[Drive], str | None] = lambda drive: None,
        cluster: str | None = None,
        progress: Progress = lambda step, done, total: None,
    ) -> None:
        self._jobs = [(drive, partial(_classify, model=model, vehicle=vehicle_of(drive))) for drive in drives]
        self._batch, self._progress = Batch(cluster), progress
        self.failures = self._batch.failures
        self.notes: list[str] = []
        self.counts: Counter[Kind] = Counter()

    def __iter__(self) -> Iterator[Finding]:
        for done, (drive, packed) in enumerate(self._batch.each(self._jobs), 1):
            self._progress("Classifying", done, len(self._jobs))
            for why in dict.fromkeys(packed.left_out.values()):
                kinds = " or ".join(kind for kind, its in packed.left_out.items() if its == why)
                self.notes.append(f"{drive.name}: no {kinds} findings, as {why}.")
            for finding in packed.findings():
                self.counts[finding.kind] += 1
                yield finding
        if self.failures and len(self.failures) == len(self._jobs):
            raise RoadpulseError(self.failures[0])
