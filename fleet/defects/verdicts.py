"""What people's verdicts are good for: the list's precision, and labels to train on."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from fleet.defects.records import Defect, Verdict, Visit, likeliest_label
from roadpulse.labels import IGNORE, NOTHING, Span

STRUCTURES = ("speed_bump", "manhole", "railway_crossing")
SHORTEST_SPAN_S = 0.1  # one of no length would be read as a button press


class Precision(NamedTuple):
    """Of the entries that a person has checked, `repaired` needed a repair and the others did not."""

    repaired: int
    false: int
    known_structure: int


def standing(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """One place's verdicts, oldest first, without those that were withdrawn."""
    valid: list[Verdict] = []
    for verdict in sorted(verdicts, key=lambda verdict: verdict.utc):
        valid = valid[:-1] if verdict.state == "open" else [*valid, verdict]
    return valid


def precision(defects: Iterable[Defect]) -> Precision:
    counts = Counter(defect.verdict for defect in defects)
    return Precision(*(counts[state] for state in Precision._fields))


def verdict_labels(visits: Iterable[Visit], verdicts: Iterable[Verdict]) -> dict[str, list[Span]]:
    """By drive, a span for each hit at a place that has a verdict."""
    verdicts_at, hits_at, spans = defaultdict(list), defaultdict(list), defaultdict(list)
    for verdict in verdicts:
        verdicts_at[verdict.place].append(verdict)
    for visit in visits:
        if visit.label is not None:
            hits_at[visit.place].append(visit)
    for place, given in verdicts_at.items():
        if not (valid := standing(given)):
            continue
        verdict = valid[-1]
        hits = [hit for hit in hits_at[place] if verdict.state != "repaired" or hit.utc <= verdict.utc]
        found = likeliest_label(hits) if hits else ""
        for hit in hits:
            if found.startswith("avoidance"):
                continue  # a verdict on the road does not say whether the car swerved
            end = max(hit.end, hit.start + SHORTEST_SPAN_S)
            spans[hit.drive].append(Span(hit.start, end, "event", _true_label(verdict.state, found)))
    return {drive: sorted(each) for drive, each in spans.items()}


def _true_label(state: str, found: str) -> str:
    if state == "false":
        return NOTHING["event"]
    if state == "known_structure" and found not in STRUCTURES:
        return IGNORE  # the class found was wrong, and the verdict does not give the right one
    return found
