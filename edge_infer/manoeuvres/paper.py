"""Blind Motion's detector: the baseline. It can speak only once its longest window has passed."""

import numpy as np

from edge_infer.detector import Detection
from edge_infer.manoeuvres.network import Network, check_answers, softmax
from edge_infer.manoeuvres.ticks import Ticker
from edge_infer.motion import Motion, Sensors
from edge_infer.resample import Grid
from roadpulse.arrays import Bools, Floats, Ints
from roadpulse.model import Part

TICK_S = 0.1
POINTS, SPEEDS = 20, 5
NAMES = [
    *(f"{channel}_{point}" for channel in ("forward", "sideways", "yaw") for point in range(POINTS)),
    *(f"speed_{point}" for point in range(SPEEDS)),
    "length_s",
]
THRESHOLD = 0.92
STEP_TICKS = 5
# Assumed: the article gives neither the lengths between 2 and 30 s nor the size of a cluster.
LENGTHS_TICKS = np.array([20, 25, 30, 40, 50, 60, 70, 85, 100, 120, 150, 190, 240, 300])
CLUSTER_GAP_S = 1.0
LEAST_CLUSTER = 3
LONGEST_CLUSTER_S = 30.0
STARTS_AT_ONCE = 500


def signals(motion: Motion) -> Floats:
    assert motion.gyro_radps is not None
    return np.column_stack([motion.accel_mps2[:, :2], motion.gyro_radps[:, 2]])


def features(ticks: Grid, firsts: Ints, lengths: Ints) -> Floats:
    """For windows given in ticks. Each point is the mean over its twentieth; an unknown speed is 0."""
    sums = np.vstack([np.zeros(3), np.cumsum(ticks.signals, axis=0)])
    edges = firsts[:, None] + np.outer(lengths, np.linspace(0, 1, POINTS + 1))
    means = [np.diff(np.interp(edges, np.arange(len(sums)), column)) for column in sums.T]
    marks = firsts[:, None] + np.outer(lengths - 1, np.linspace(0, 1, SPEEDS)).astype(int)
    speeds_mps = np.nan_to_num(ticks.speed_mps[marks])
    return np.column_stack([np.hstack(means) * POINTS / lengths[:, None], speeds_mps, lengths * TICK_S])


def chances(part: Part, inputs: Floats) -> Floats:
    network = Network(part.arrays)
    return softmax(network.outputs(network.hidden((inputs - part.arrays["mean"]) / part.arrays["scale"])))


class PaperManoeuvres:
    def __init__(self, part: Part, sensors: Sensors) -> None:
        self._part, self._ticker = part, Ticker(TICK_S)
        self._held: list[Grid] = []
        self._clusters: dict[str, list[Detection]] = {}

    def feed(self, motion: Motion) -> list[Detection]:
        self._held.append(self._ticker.feed(motion, signals(motion)))
        return self._scan(int(LENGTHS_TICKS[-1]))

    def flush(self) -> list[Detection]:
        return self._scan(int(LENGTHS_TICKS[0])) + self._close(np.inf, 0.0)

    def assesses(self, motion: Motion) -> Bools:
        return np.ones(len(motion), dtype=bool)

    def _scan(self, needed: int) -> list[Detection]:
        """Every start that has so many ticks after it."""
        ticks, found = Grid.join(self._held), []
        while len(ticks) >= needed:
            firsts = np.arange(0, len(ticks) - needed + 1, STEP_TICKS)[:STARTS_AT_ONCE]
            found += self._judge(ticks[: firsts[-1] + LENGTHS_TICKS[-1]], firsts)
            ticks = ticks[firsts[-1] + STEP_TICKS :]
        self._held = [ticks]
        return found

    def _judge(self, ticks: Grid, firsts: Ints) -> list[Detection]:
        starts, lengths = (grid.ravel() for grid in np.meshgrid(firsts, LENGTHS_TICKS, indexing="ij"))
        table = chances(self._part, features(ticks, starts, np.minimum(lengths, len(ticks) - starts)))
        table[starts + lengths > len(ticks)] = 0
        table[:, self._part.classes.index("none")] = 0
        found = []
        for first, rows in zip(firsts, table.reshape(len(firsts), len(LENGTHS_TICKS), -1), strict=True):
            start_s = float(ticks.time_s[first]) - TICK_S
            for length, column in np.argwhere(rows > THRESHOLD):
                label, end_s = self._part.classes[column], start_s + LENGTHS_TICKS[length] * TICK_S
                window = Detection(0.0, "manoeuvre", label, rows[length, column], start_s, end_s)
                self._clusters.setdefault(label, []).append(window)
            found += self._close(start_s, ticks.ready_s[min(first + LENGTHS_TICKS[-1], len(ticks)) - 1])
        return found

    def _close(self, start_s: float, ready_s: float) -> list[Detection]:
        """One finding, the mean of its windows, for each cluster that a later start can no longer join."""
        found = []
        for label, windows in list(self._clusters.items()):
            if (
                start_s - windows[-1].start_s > CLUSTER_GAP_S - TICK_S
                or start_s - windows[0].start_s > LONGEST_CLUSTER_S
            ):
                del self._clusters[label]
                if len(windows) >= LEAST_CLUSTER:
                    rows = [(w.confidence or 0, w.start_s, w.end_s) for w in windows]
                    confidence, first_s, last_s = np.mean(rows, axis=0).tolist()
                    found.append(Detection(ready_s, "manoeuvre", label, confidence, first_s, last_s))
        return found


detector = PaperManoeuvres


def self_test(part: Part) -> None:
    check_answers(chances(part, part.arrays["test_inputs"]), part.arrays)
