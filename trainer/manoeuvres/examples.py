"""From a user's spans, whose edges are rough, to the windows and sweeps that they mean."""

import numpy as np

from edge_infer.manoeuvres import windows
from edge_infer.manoeuvres.shapes import CLASSES, ENDED_AGO_S, UNSURE_AGO_S, USUAL_AGO_S, Judge
from edge_infer.manoeuvres.ticks import Ticker
from edge_infer.manoeuvres.turns import Sweep, Sweeps
from edge_infer.motion import Motion
from edge_infer.resample import Grid
from roadpulse.arrays import Floats
from roadpulse.labels import DEFAULT_LABELS, IGNORE, UNKNOWN, Span, labels_at
from trainer.fitting.learner import Examples
from trainer.fitting.presses import USUAL_DELAY_S

NAMES = [*windows.NAMES, "sweep_deg", "sweep_radius_m"]
TURNS = [label for label in DEFAULT_LABELS["manoeuvre"] if "turn_" in label]
SLACK_S = 1.0
PRESSED_LENGTH_S = 4.0  # a single instant is taken for a press just after so long a manoeuvre
RECOGNISED = 0.02  # the starter's chance above which its timing is better than the label's
EVERYDAY_MOVES = 80
PLAINLY_NONE = 0.995
PLAIN_ONE_IN = 6  # of such windows is kept, and counts for all


def examples(stretch: Motion, spans: list[Span], starter: Judge) -> list[Examples]:
    ticks, sweeps = Ticker(windows.TICK_S).feed(stretch, windows.signals(stretch)), Sweeps()
    spans = [
        span._replace(start=span.end - USUAL_DELAY_S - PRESSED_LENGTH_S, end=span.end - USUAL_DELAY_S)
        if span.is_press
        else span
        for span in spans
    ]
    found = [_sweep_examples(sweeps.feed(ticks) + sweeps.flush(), spans)]
    if slid := windows.Slider().feed(ticks):
        found.append(_window_examples(slid.time_s, windows.features(slid), spans, starter))
    return found


def _sweep_examples(sweeps: list[Sweep], spans: list[Span]) -> Examples:
    _, start_s, end_s, angle_deg, radius_m = np.reshape(sweeps, (-1, len(Sweep._fields))).T
    middle_s = (start_s + end_s) / 2
    labels = labels_at(spans, "manoeuvre", middle_s)
    for span in spans:
        if span.label in TURNS:
            near = (middle_s > span.start - SLACK_S) & (middle_s < span.end + SLACK_S)
            labels[near & ((angle_deg > 0) == span.label.endswith("left"))] = span.label
    table = np.column_stack([np.zeros((len(sweeps), len(windows.NAMES))), angle_deg, radius_m + 1e-3])
    return Examples.of(start_s, end_s, labels, table)[np.isin(labels, ["none", *TURNS])]


def _window_examples(now_s: Floats, inputs: Floats, spans: list[Span], starter: Judge) -> Examples:
    """Unlabelled windows hold the starter to its own verdicts, so that labels of one kind alone
    cannot teach it to see that kind everywhere."""
    chances, ago_s, length_s = starter(inputs)
    length_s = np.where(chances[:, 0] < 0.5, length_s, PRESSED_LENGTH_S)
    start_s, end_s = now_s - USUAL_AGO_S - length_s, now_s - USUAL_AGO_S
    middle_s = (start_s + end_s) / 2
    order = np.argsort(middle_s)
    labelled = np.empty(len(now_s), dtype=bool)
    labelled[order] = labels_at(spans, "manoeuvre", middle_s[order]) != UNKNOWN
    labels = np.array(CLASSES, dtype=object)[chances.argmax(axis=1)]
    labels[labelled] = "none"

    shaped = [span for span in spans if span.label not in ("none", "overtake", IGNORE, *TURNS)]
    for span in shaped:
        # The starter may know of an end well before the label's. Nothing else knows of an own class's.
        earliest_s = (span.start + span.end) / 2 if span.label in CLASSES else span.end
        labels[(now_s > earliest_s + UNSURE_AGO_S[0]) & (now_s < span.end + UNSURE_AGO_S[1])] = UNKNOWN
    for span in shaped:
        ended_s = span.end
        near = np.flatnonzero((now_s > (span.start + span.end) / 2) & (now_s < span.end + UNSURE_AGO_S[1]))
        if span.label in CLASSES and len(near):
            best = near[chances[near, CLASSES.index(span.label)].argmax()]
            if chances[best, CLASSES.index(span.label)] > RECOGNISED:
                ended_s = now_s[best] - ago_s[best]
        rows = (now_s >= ended_s + ENDED_AGO_S[0]) & (now_s <= ended_s + ENDED_AGO_S[1])
        labels[rows], start_s[rows], end_s[rows], labelled[rows] = span.label, span.start, span.end, True

    thinned = (labels == "none") & (chances[:, 0] > PLAINLY_NONE) & (np.arange(len(now_s)) % PLAIN_ONE_IN > 0)
    table = np.pad(inputs, ((0, 0), (0, 2)))
    return Examples(start_s, end_s, labels, table, ~labelled, np.zeros(len(labels), int))[
        (labels != UNKNOWN) & ~thinned
    ]


def everyday_driving() -> Examples:
    """Made-up turns and shifts, unlabelled: what a class of the user's own is not."""
    rng, pieces = np.random.default_rng(0), []
    for number in range(EVERYDAY_MOVES):
        count, speed_mps = int(rng.integers(10, 32)), rng.uniform(5, 25)
        wave = np.sin(np.linspace(0, np.pi * (1 + number % 2), count)) * rng.uniform(-5, 5) / speed_mps
        yaw_radps = np.pad(wave, (0, 40)) + rng.normal(0, 0.003, count + 40)
        pieces.append([yaw_radps, np.full(count + 40, speed_mps if number % 20 < 14 else np.nan)])
    yaw_radps, speed_mps = np.hstack(pieces)
    time_s = np.arange(len(yaw_radps), dtype=float) * windows.TICK_S
    slid = windows.Slider().feed(Grid(time_s, time_s, yaw_radps[:, None], speed_mps, time_s, time_s >= 0))
    assert slid
    labels = np.full(len(slid), UNKNOWN, dtype=object)
    return Examples.of(slid.time_s, slid.time_s, labels, windows.features(slid), augmented=True)
