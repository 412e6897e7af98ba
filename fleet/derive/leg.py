"""A leg: a stretch of a drive's counted run, dated and fit to be placed on the map."""

import math
from dataclasses import dataclass
from statistics import median

import sqlalchemy as sa
from msgspec.structs import replace

from fleet.fusion.votes import DAY_S
from fleet.store.runs import LEG_FINDINGS, OVERLAP_FINDINGS, read_findings
from fleet.store.tables import counted_runs, drives, runs
from roadpulse.findings import Finding

EARLIEST_UTC = 1_262_304_000.0  # 2010: an unset clock, or a GPS week that rolled over, gives less
CLOCK_SLACK_S = 600.0  # a finding's time may differ this much from what those around it imply
LARGEST_MEASURE = 1000.0  # no jolt in m/s² and no roughness in m/km comes near it
EDGE_S = 0.25  # moves a leg's ends off those of its passes, where rounding would decide


@dataclass(frozen=True)
class Leg:
    drive: int
    number: int
    vehicle: str
    starter: bool  # whether the starter model found its events
    findings: list[Finding]  # with the overlap on either side
    own: list[Finding]
    undated: int  # own findings that have a position and no believable time

    @property
    def span_s(self) -> tuple[float, float]:
        """In the drive's timestamps. What begins in it is this leg's, and the rest a neighbour's."""
        passes = [finding for finding in self.own if finding.kind == "pass"]
        first_s = min((each.start for each in passes), default=math.inf)
        return first_s - EDGE_S, max((each.end for each in passes), default=-math.inf) - EDGE_S


def read_leg(connection: sa.Connection, drive: int, number: int) -> Leg | None:
    """None if the drive has been deleted."""
    counted = sa.select(drives.c.vehicle, runs).select_from(counted_runs)
    if (run := connection.execute(counted.where(drives.c.id == drive)).first()) is None:
        return None
    first, last = number * LEG_FINDINGS + 1, (number + 1) * LEG_FINDINGS
    end = min(last + OVERLAP_FINDINGS, run.last or last + OVERLAP_FINDINGS)
    stored = read_findings(connection, run.id, first - OVERLAP_FINDINGS, end)
    placed = [finding for finding in stored if finding.path or None not in (finding.lat, finding.lon)]
    findings = believable(placed, run.vehicle, run.heard_utc + DAY_S)
    own = [finding for finding in findings if first <= finding.sequence <= last]
    undated = sum(first <= finding.sequence <= last for finding in placed) - len(own)
    starter = any(finding.starter for finding in findings if finding.kind == "event")
    return Leg(drive, number, run.vehicle, starter, findings, own, undated)


def believable(findings: list[Finding], vehicle: str, latest_utc: float) -> list[Finding]:
    """A missing or absurd time is taken from the others. What cannot be dated so is left out."""
    offsets_s = [
        f.utc - f.start for f in findings if f.utc is not None and EARLIEST_UTC <= f.utc <= latest_utc
    ]
    if not offsets_s:
        return []
    offset_s, kept = median(offsets_s), []
    for finding in findings:
        utc, start, end = finding.utc, finding.start, finding.end
        if utc is None or not abs(utc - start - offset_s) <= CLOCK_SLACK_S:
            utc = start + offset_s
        if EARLIEST_UTC <= utc <= latest_utc and 0 <= end - start <= DAY_S:
            path = finding.path and [point for point in finding.path if start - 1 <= point[0] <= end + 1]
            measures = {"value": _measure(finding.value), "severity": _measure(finding.severity)}
            kept.append(replace(finding, vehicle=vehicle, utc=utc, path=path, **measures))
    return kept


def _measure(value: float | None) -> float | None:
    return value if value is not None and 0 <= value <= LARGEST_MEASURE else None
