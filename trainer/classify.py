"""Runs the pipeline over a drive on disk."""

from collections.abc import Iterator

from edge_infer import Finding, Model, Pipeline
from trainer.drives import Drive


class Run:
    """Iterate it for the findings. After that, `left_out` says which kinds the drive could not feed."""

    def __init__(self, drive: Drive, model: Model | None = None, vehicle: str | None = None) -> None:
        self.drive, self.model, self.vehicle = drive, model, vehicle
        self.left_out: dict[str, str] = {}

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
        self.left_out = dict(pipeline.left_out.items())
