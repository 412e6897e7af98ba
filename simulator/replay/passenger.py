"""A passenger who knows a drive's labels and presses the buttons, always a little late."""

import random
from bisect import insort
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from roadpulse.drive import ButtonClasses
from roadpulse.gestures import QUIET_S, SPAN_HOLD_S, STOP_HOLD_S
from roadpulse.labels import IGNORE, NOTHING, UNKNOWN, Span, labels_at
from roadpulse.samples import Samples

LATE_S = (0.7, 1.1)
DOWN_S, UP_S = 0.11, 0.12
BETWEEN_S = QUIET_S + 0.15
LONG_EVENT_S = 4.0  # held, not tapped
TOO_LATE_S = 2.5  # with both hands busy for so long, an event goes unmarked
WORTH_STOPPING_S = 6.0


class Press(NamedTuple):
    down_s: float
    up_s: float
    button: str


def classes_for(labels: Sequence[Span], configured: ButtonClasses) -> ButtonClasses:
    """A configured list that lacks one of the drive's names gives way to them, commonest first."""
    lists = {}
    for kind in ("surface", "event"):
        used = [span.label for span in labels if span.kind == kind and _pressable(span)]
        names = getattr(configured, kind)
        lists[kind] = (
            names if set(used) <= set(names) else tuple(sorted(set(used), key=lambda n: (-used.count(n), n)))
        )
    return ButtonClasses(**lists)


def presses_from_labels(labels: Sequence[Span], classes: ButtonClasses) -> list[Press]:
    """Events come first, and surfaces fit in between."""
    reaction = random.Random(0)
    gestures: list[list[Press]] = []
    for span in sorted(span for span in labels if span.kind == "event" and _pressable(span)):
        late_s = 0.0 if span.is_press else reaction.uniform(*LATE_S)
        held_s = span.end - span.start if span.end - span.start > LONG_EVENT_S else 0.0
        wanted_s = late_s + (span.start if held_s else (span.start + span.end) / 2)
        gesture = _fit(gestures, _gesture("event", wanted_s, classes.event.index(span.label) + 1, held_s))
        if gesture[0].down_s - wanted_s <= TOO_LATE_S:
            insort(gestures, gesture)
    free_s = -np.inf
    for start_s, label in _surface_changes(labels):
        wanted_s = max(start_s + reaction.uniform(*LATE_S), free_s)
        count, held_s = (classes.surface.index(label) + 1, 0.0) if label else (1, STOP_HOLD_S + 0.3)
        gesture = _fit(gestures, _gesture("surface", wanted_s, count, held_s))
        insort(gestures, gesture)
        free_s = gesture[-1].up_s + BETWEEN_S
    return [press for gesture in gestures for press in gesture]


def presses_from_columns(samples: Samples) -> list[Press]:
    """The very presses of a recorded drive."""
    presses = []
    for button, levels in zip(("surface", "event"), samples.buttons.T > 0.5, strict=True):
        rows = np.flatnonzero(np.diff(levels, prepend=False, append=False))
        edges_s = samples.time_s.take(rows, mode="clip").reshape(-1, 2).tolist()
        presses += [Press(down_s, max(up_s, down_s + 0.05), button) for down_s, up_s in edges_s]
    return presses


def _pressable(span: Span) -> bool:
    return span.label not in (IGNORE, NOTHING.get(span.kind))


def _gesture(button: str, start_s: float, count: int, held_s: float) -> list[Press]:
    presses = [
        Press(down_s, down_s + DOWN_S, button)
        for down_s in (start_s + n * (DOWN_S + UP_S) for n in range(count))
    ]
    if held_s:
        presses[-1] = presses[-1]._replace(up_s=max(start_s + held_s, presses[-1].down_s + SPAN_HOLD_S + 0.2))
    return presses


def _fit(gestures: list[list[Press]], gesture: list[Press]) -> list[Press]:
    """Put off until the hand is free."""
    delay_s = 0.0
    for other in gestures:
        if other[0].down_s - BETWEEN_S >= gesture[-1].up_s + delay_s:
            break
        delay_s = max(delay_s, other[-1].up_s + BETWEEN_S - gesture[0].down_s)
    return [Press(down_s + delay_s, up_s + delay_s, button) for down_s, up_s, button in gesture]


def _surface_changes(labels: Sequence[Span]) -> list[tuple[float, str]]:
    """Where each surface begins. UNKNOWN marks a stretch that is long enough to stop labelling for."""
    edges_s = sorted({edge for span in labels if span.kind == "surface" for edge in (span.start, span.end)})
    if not edges_s:
        return []
    names = labels_at(labels, "surface", np.array(edges_s))
    pieces = [
        (start_s, name)
        for (start_s, end_s), name in zip(pairwise([*edges_s, np.inf]), names, strict=True)
        if name != UNKNOWN or end_s - start_s > WORTH_STOPPING_S
    ]
    return [next(group) for _, group in groupby(pieces, lambda piece: piece[1])]
