"""What the pipeline asks of each kind's detector."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, runtime_checkable

from edge_infer.motion import Motion
from edge_infer.windows import Windows
from roadpulse.arrays import Bools
from roadpulse.findings import Kind


class Detection(NamedTuple):
    """A finding, before the pipeline gives it an id and a place."""

    ready_s: float  # the time of the sample that settled it; findings are numbered in this order
    kind: Kind
    label: str | None
    confidence: float | None
    start_s: float
    end_s: float
    extras: Mapping[str, Any] = MappingProxyType({})  # further fields of the Finding, rounded


class Detector(Protocol):
    """Serves one gapless stretch. How the stretch is cut into blocks must change nothing."""

    def feed(self, motion: Motion) -> list[Detection]:
        """Exactly the detections whose `ready_s` lies in this block, which is never empty."""

    def flush(self) -> list[Detection]:
        """Closes what is open at the stretch's end. The pipeline ignores these `ready_s`."""

    def assesses(self, motion: Motion) -> Bools:
        """For each row, from that row alone: would something there be found?"""


@runtime_checkable
class WindowDetector(Protocol):
    """The second half of a detector that works on windows. Fitting feeds it those that it already has."""

    def judge(self, windows: Windows) -> list[Detection]: ...

    def close(self) -> list[Detection]: ...
