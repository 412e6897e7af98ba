"""Labels from a drive's button columns."""

from itertools import pairwise

import numpy as np

from roadpulse.arrays import Bools
from roadpulse.drive import ButtonClasses
from roadpulse.geo import distance_m
from roadpulse.gestures import Decoder, Gesture, standing
from roadpulse.labels import NOTHING, Span
from roadpulse.samples import Samples

CLEAR_OF_PRESS_S = 3.0
MOVING_MPS = 1.0
FIX_LASTS_S = 5.0
BASELINE_S = 1.0  # over which positions give a speed
GAP_S = 1.0


def gestures_of(samples: Samples, classes: ButtonClasses) -> list[Gesture]:
    levels = samples.buttons > 0.5
    changes = np.flatnonzero(np.diff(levels, axis=0, prepend=False).any(axis=1))
    decoder, gestures = Decoder(classes), []
    for time_s, (surface, event) in zip(
        samples.time_s[changes].tolist(), levels[changes].tolist(), strict=True
    ):
        gestures += decoder.feed(time_s, surface, event)
    return gestures + decoder.finish(float(samples.time_s[-1])) if len(changes) else []


def spans_from_buttons(samples: Samples, classes: ButtonClasses) -> list[Span]:
    """Presses have `start == end` and lie where the button went down, about a second after their cause."""
    gestures = gestures_of(samples, classes)
    entries = standing(gestures)
    if not entries:
        return []
    end = Gesture("stop", float(samples.time_s[-1]), float(samples.time_s[-1]))
    changes = [entry for entry in entries if entry.action in ("surface", "stop")]
    surfaces = [
        Span(entry.start_s, following.start_s, "surface", entry.label)
        for entry, following in pairwise([*changes, end])
        if entry.label and following.start_s > entry.start_s
    ]
    events = [
        Span(entry.start_s, entry.end_s if entry.action == "span" else entry.start_s, "event", entry.label)
        for entry in entries
        if entry.label and entry.action in ("event", "span")
    ]
    return sorted(surfaces + events + (_good(samples, entries, gestures) if events else []))


def _good(samples: Samples, entries: list[Gesture], gestures: list[Gesture]) -> list[Span]:
    time_s = samples.time_s
    labelling = np.array([False, *(entry.action != "stop" for entry in entries)])
    good = labelling[np.searchsorted([entry.start_s for entry in entries], time_s, "right")]
    good &= _moving(samples)
    # Cancelled and miscounted presses too: something was probably there.
    for gesture in gestures:
        first = np.searchsorted(time_s, gesture.start_s - CLEAR_OF_PRESS_S)
        good[first : np.searchsorted(time_s, gesture.end_s + CLEAR_OF_PRESS_S, "right")] = False
    steps = good[:-1] & good[1:] & (np.diff(time_s) <= GAP_S)
    edges_s = time_s[np.flatnonzero(np.diff(steps, prepend=False, append=False))]
    return [Span(start, end, "event", NOTHING["event"]) for start, end in edges_s.reshape(-1, 2).tolist()]


def _moving(samples: Samples) -> Bools:
    """By the speed, or else by the positions. A drive with neither counts as moving throughout."""
    given, placed = np.isfinite(samples.speed_mps), np.isfinite(samples.lat + samples.lon)
    if given.any():
        fix_s, speed_mps = samples.time_s[given], samples.speed_mps[given]
    elif placed.any():
        fix_s, lat, lon = samples.time_s[placed], samples.lat[placed], samples.lon[placed]
        before = np.maximum(np.searchsorted(fix_s, fix_s - BASELINE_S) - 1, 0)
        speed_mps = distance_m(lat[before], lon[before], lat, lon) / np.maximum(
            fix_s - fix_s[before], BASELINE_S
        )
    else:
        return np.ones(len(samples), dtype=bool)
    last = np.maximum(np.searchsorted(fix_s, samples.time_s, "right") - 1, 0)
    return np.asarray((speed_mps[last] > MOVING_MPS) & (np.abs(samples.time_s - fix_s[last]) <= FIX_LASTS_S))
