"""The one pipeline: samples in blocks of any size, numbered findings out."""

from concurrent.futures import ThreadPoolExecutor

from edge_infer.detector import Detection, Detector
from edge_infer.frontend import Frontend
from edge_infer.methods import choose_parts, method_of
from edge_infer.motion import Motion
from edge_infer.passes import Passes
from edge_infer.starter import starter_model
from edge_infer.trail import Trail
from roadpulse.calibration import Calibration
from roadpulse.findings import Finding, Kind
from roadpulse.model import Model
from roadpulse.samples import Samples

WORTH_THREADS_ROWS = 20_000


class Pipeline:
    """One run: `feed` it a drive in order, then `finish`. The run's name is the model's id.

    Findings depend only on the samples, the model and the starting calibration. Memory does not grow
    with the drive. `utc_offset_s` is as in `Frontend`.
    """

    def __init__(
        self,
        model: Model | None = None,
        *,
        drive: str = "live",
        vehicle: str | None = None,
        calibration: Calibration | None = None,
        utc_offset_s: float | None = 0.0,
    ) -> None:
        self.model = model or starter_model()
        self.frontend = Frontend(calibration, utc_offset_s)
        self._drive, self._vehicle = drive, vehicle
        self._trail = Trail()
        self._detectors: dict[Kind, Detector] = {}
        self._starters: set[Kind] = set()
        self._passes: Passes | None = None
        self._stretch, self._sequence, self._now_s = -1, 0, 0.0
        self._had_speed = False

    @property
    def left_out(self) -> dict[Kind, str]:
        """The model's kinds that this drive has not been able to feed, each with the reason."""
        if self.frontend.sensors is None:
            return {}
        return choose_parts(self.model, self.frontend.sensors, self._had_speed)[1]

    def feed(self, samples: Samples) -> list[Finding]:
        return [finding for motion in self.frontend.feed(samples) for finding in self._detect(motion)]

    def finish(self) -> list[Finding]:
        """Flushes what is open. The last finding is a `pass` marked `last`."""
        findings = [finding for motion in self.frontend.flush() for finding in self._detect(motion)]
        return findings + self._close_stretch(last=True)

    def _detect(self, motion: Motion) -> list[Finding]:
        findings = []
        if motion.stretch != self._stretch or self._passes is None:
            findings = self._close_stretch(last=False)
            sensors = self.frontend.sensors
            assert sensors is not None
            parts, _ = choose_parts(self.model, sensors, motion.has_speed)
            self._had_speed |= motion.has_speed
            self._detectors = {part.kind: method_of(part).detector(part, sensors) for part in parts}
            self._starters = {part.kind for part in parts if part.origin == "starter"}
            self._passes, self._stretch = Passes(self._detectors, motion), motion.stretch
        self._trail.extend(motion)
        self._now_s = float(motion.time_s[-1])
        detections = [found for some in self._feed_detectors(motion) for found in some]
        return findings + self._number(
            sorted(detections + self._passes.feed(motion), key=lambda d: d.ready_s)
        )

    def _feed_detectors(self, motion: Motion) -> list[list[Detection]]:
        if len(motion) < WORTH_THREADS_ROWS:
            return [detector.feed(motion) for detector in self._detectors.values()]
        with ThreadPoolExecutor() as threads:  # on long arrays, numpy lets go of the interpreter
            return list(threads.map(lambda detector: detector.feed(motion), self._detectors.values()))

    def _close_stretch(self, last: bool) -> list[Finding]:
        if self._passes is None:
            return []
        detections = [found for detector in self._detectors.values() for found in detector.flush()]
        detections += self._passes.flush(last)
        self._passes = None
        return self._number([detection._replace(ready_s=self._now_s) for detection in detections])

    def _number(self, detections: list[Detection]) -> list[Finding]:
        if not detections:
            return []
        first = self._sequence + 1
        self._sequence += len(detections)
        return [
            Finding(
                id=f"{self._drive}/{self.model.id}/{sequence}",
                vehicle=self._vehicle,
                model=self.model.id,
                kind=found.kind,
                label=found.label,
                confidence=None if found.confidence is None else round(float(found.confidence), 3),
                start=round(float(found.start_s), 3),
                end=round(float(found.end_s), 3),
                starter=found.kind in self._starters,
                **place,
                **found.extras,
            )
            for sequence, (found, place) in enumerate(
                zip(detections, self._trail.place(detections), strict=True), first
            )
        ]
