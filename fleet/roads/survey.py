"""What one drive says about each segment that it crossed."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fleet.roads.matching import Matcher, Traversals
from roadpulse.arrays import Floats
from roadpulse.findings import Finding

ENOUGH = 0.5  # of a segment must be driven, and of that time be covered by findings


class Reading(NamedTuple):
    segment: str
    utc: float
    surface: str | None
    roughness: float | None
    events_assessed: bool


def survey(matcher: Matcher, findings: Iterable[Finding]) -> list[Reading]:
    """One reading for each traversal. The findings are of one run, in any order."""
    findings = sorted(findings, key=lambda finding: finding.start)
    passes = [finding for finding in findings if finding.kind == "pass"]
    offsets_s = [finding.utc - finding.start for finding in findings if finding.utc is not None]
    path = [point for finding in passes for point in finding.path or ()]
    if not offsets_s or not path:
        return []
    traversals = matcher.match(np.array(path))
    traversals = traversals[(traversals.share >= ENOUGH) & (traversals.end_s > traversals.start_s)]
    traversals = traversals[_share(traversals, passes) >= ENOUGH]
    assessed = _share(traversals, [each for each in passes if "event" in (each.assessed or ())]) >= ENOUGH
    return list(
        map(
            Reading,
            [matcher.network.ids[row] for row in traversals.segment.tolist()],
            (traversals.start_s + np.median(offsets_s)).tolist(),
            _surfaces(traversals, [each for each in findings if each.kind == "surface" and each.label]),
            _roughness(traversals, [each for each in findings if each.kind == "roughness" and each.value]),
            assessed.tolist(),
        )
    )


def _share(traversals: Traversals, findings: list[Finding], weights: Floats | float = 1.0) -> Floats:
    """The part of each traversal's time that the findings cover, each counting with its weight."""
    if not findings:
        return np.zeros(len(traversals))
    spans_s = np.maximum.accumulate([time_s for each in findings for time_s in (each.start, each.end)])
    gained = np.zeros(len(spans_s))
    gained[1::2] = (spans_s[1::2] - spans_s[::2]) * weights
    before, after = np.interp([traversals.start_s, traversals.end_s], spans_s, np.cumsum(gained))
    return np.asarray((after - before) / (traversals.end_s - traversals.start_s))


def _surfaces(traversals: Traversals, findings: list[Finding]) -> list[str | None]:
    labels = sorted({str(finding.label) for finding in findings})
    if not labels:
        return [None] * len(traversals)
    shares = np.array([_share(traversals, [f for f in findings if f.label == label]) for label in labels])
    covered = shares.sum(axis=0) >= ENOUGH
    return [
        labels[best] if enough else None for best, enough in zip(shares.argmax(axis=0), covered, strict=True)
    ]


def _roughness(traversals: Traversals, findings: list[Finding]) -> list[float | None]:
    covered = _share(traversals, findings).tolist()
    totals = _share(traversals, findings, np.array([finding.value for finding in findings])).tolist()
    return [total / share if share >= ENOUGH else None for total, share in zip(totals, covered, strict=True)]
