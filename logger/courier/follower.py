"""Classifies one drive as it is written. After a crash the run starts again and gives the same ids."""

import os
import re
from collections import Counter
from pathlib import Path

from edge_infer import Finding, Model, Pipeline
from edge_infer.passes import PASS_M
from logger.courier.ledger import Entry
from logger.courier.privacy import Privacy
from roadpulse.drive import chunk_path, chunk_paths, read_info, whole_members
from roadpulse.findings import encode_lines
from roadpulse.messages import DriveTotals
from roadpulse.samples import Samples, parse_recorded_rows

STEP_BYTES = 500_000  # of text: about 30 s of driving, so that old drives never hold up the live one
LEAST_BLOCK_S = 0.75  # two of the recorder's writes: the pipeline's cost is by the call


class Tail:
    """The rows of a drive folder, as they appear."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._chunk: Path | None = None
        self._offset = 0

    def read(self, ended: bool) -> bytes:
        """Less than STEP_BYTES only if that is all there is."""
        text = self._read_on()
        while len(text) < STEP_BYTES and (following := self._following(ended)):
            # The chunk is final only now that another follows it.
            if not (more := self._read_on()):
                self._chunk, self._offset = following, 0
                more = self._read_on()
            text += more
        return text

    def _following(self, ended: bool) -> Path | None:
        if self._chunk and not ended:  # listing a long drive at every turn would cost more than classifying
            following = chunk_path(self._folder, int(self._chunk.name.partition(".")[0]) + 1)
            return following if following.exists() else None
        return next((p for p in chunk_paths(self._folder) if self._chunk is None or p > self._chunk), None)

    def _read_on(self) -> bytes:
        if self._chunk is None:
            return b""
        try:
            with self._chunk.open("rb") as file:
                file.seek(self._offset)
                if data := file.read():
                    # Else a power cut could take back samples whose findings are out, and their ids
                    # would go to other findings in the repeated run.
                    os.fsync(file.fileno())
        except FileNotFoundError:  # the recorder cleared away what a power cut left
            return b""
        texts, size, start = [], 0, self._offset
        for text, end in whole_members(data):
            texts.append(text)
            size, self._offset = size + len(text), start + end
            if size >= STEP_BYTES:
                break
        return b"".join(texts)


class Follower:
    def __init__(self, entry: Entry, model: Model, privacy: Privacy) -> None:
        self.entry, self._model, self._privacy = entry, model, privacy
        self._begin()

    def _begin(self) -> None:
        entry = self.entry
        self.info = read_info(entry.folder)
        self.pipeline = Pipeline(
            self._model,
            drive=self.info.id,
            vehicle=self.info.vehicle,
            calibration=self.info.calibration,
            utc_offset_s=None,
        )
        self._tail = Tail(entry.folder)
        self._counts: Counter[str] = Counter()
        self._seconds = 0.0
        self._pressed = False
        self._unfed: list[Samples] = []
        if entry.ledger.zones_tag != self._privacy.tag:
            entry.ledger.zones_tag, entry.ledger.sent = self._privacy.tag, 0
        entry.ledger.findings, entry.ledger.totals = 0, DriveTotals(self.info.id, 0, 0, {})
        entry.findings_path.write_bytes(b"")

    def step(self) -> bool:
        """Says whether there is more to do at once. Chasing the recorder would give many small blocks."""
        text = self._tail.read(self.info.ended is not None)
        self._feed(text)
        if len(text) >= STEP_BYTES:
            return True
        if self.info.ended:
            self._finish()
            return True
        self.info = read_info(self.entry.folder)  # if it has ended, the tail is read once more
        if self.info.ended == "power_cut":  # the recorder may have mended what was already read
            self._begin()
        return self.info.ended is not None

    def _feed(self, text: bytes) -> None:
        if not re.search(rb"(?m)^[^t]", text):  # nothing, or only headers
            return
        samples = parse_recorded_rows(text)
        self._pressed |= bool(samples.buttons.any())
        self._unfed.append(samples)
        if samples.time_s[-1] - self._unfed[0].time_s[0] >= LEAST_BLOCK_S:
            self._classify()

    def _classify(self) -> None:
        if self._unfed:
            samples, self._unfed = Samples.join(self._unfed), []
            self._keep(self.pipeline.feed(samples))

    def _finish(self) -> None:
        self._classify()
        self._keep(self.pipeline.finish())
        with self.entry.findings_path.open("ab") as file:
            os.fsync(file.fileno())
        ledger = self.entry.ledger
        ledger.classified, ledger.labelled = True, self._pressed
        ledger.sent = min(ledger.sent, ledger.findings)
        self.entry.save()

    def _keep(self, findings: list[Finding]) -> None:
        if not findings:
            return
        with self.entry.findings_path.open("ab") as file:
            file.write(encode_lines(findings))
        # The totals are published, and must not tell how far a zone's edge is from home.
        for finding in filter(None, map(self._privacy.finding, findings)):
            self._counts[finding.kind] += 1
            if finding.kind == "pass":
                self._seconds += finding.end - finding.start
        shown_m = PASS_M * (self._counts["pass"] - findings[-1].last)
        km = (shown_m if self._privacy.tag else self.pipeline.frontend.distance_m) / 1000
        ledger = self.entry.ledger
        ledger.findings = self._counts.total()
        ledger.totals = DriveTotals(self.info.id, round(self._seconds), round(km, 2), dict(self._counts))
