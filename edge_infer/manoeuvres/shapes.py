"""Lane changes, swerves and the user's own classes: shapes that the network knows by their recent end."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from edge_infer.detector import Detection
from edge_infer.manoeuvres.network import Network, softmax
from edge_infer.manoeuvres.sizes import size_of
from edge_infer.manoeuvres.windows import AGO_S, TICK_S, Windows, features
from roadpulse.arrays import Floats

CLASSES = ["none", "lane_change_left", "lane_change_right", "avoidance_left", "avoidance_right"]
ENDED_AGO_S = (0.75, 2.25)  # a window is of a class if such a manoeuvre ended so long before its end
UNSURE_AGO_S = (-0.25, 3.75)  # and is `none` only if none ended within this
USUAL_AGO_S = sum(ENDED_AGO_S) / 2
LONGEST_RISE = 2  # windows


class Verdicts(NamedTuple):
    chances: Floats  # (n, classes)
    ago_s: Floats  # of the manoeuvre's end
    length_s: Floats


class Judge:
    """The starter's network, and on top the linear `correction` that fitting makes from a user's labels.

    The network's outputs are a logit for each of CLASSES, the time since the end, and the length's logarithm.
    """

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self._network, self._correction = Network(arrays), arrays.get("correction")

    def evidence(self, inputs: Floats) -> tuple[Floats, Floats]:
        """The network's outputs, and what a correction multiplies."""
        hidden = self._network.hidden(inputs)
        return self._network.outputs(hidden), np.hstack([hidden, inputs, np.ones((len(inputs), 1))])

    def __call__(self, inputs: Floats) -> Verdicts:
        if self._correction is None:
            outputs = self._network.outputs(self._network.hidden(inputs))
            logits = outputs[:, : len(CLASSES)]
        else:
            outputs, terms = self.evidence(inputs)
            logits = starting_logits(outputs, self._correction.shape[1]) + terms @ self._correction
        return Verdicts(softmax(logits), outputs[:, -2], np.exp(np.minimum(outputs[:, -1], 2.6)))


def starting_logits(outputs: Floats, classes: int) -> Floats:
    """A class of the user's own starts as a rare kind of `none`."""
    return np.hstack([outputs[:, : len(CLASSES)], np.repeat(outputs[:, :1] - 5, classes - len(CLASSES), 1)])


class Shapes:
    """Serves one stretch. Reports each run of likely windows once, at its peak."""

    def __init__(self, judge: Judge, own_lengths_s: Mapping[str, float], threshold: float) -> None:
        self._judge, self._own_lengths_s, self._threshold = judge, own_lengths_s, threshold
        self._classes = CLASSES + sorted(own_lengths_s)
        self._best: Detection | None = None
        self._rise, self._free_from_s = 0, -np.inf

    def feed(self, windows: Windows) -> list[Detection]:
        verdicts, found = self._judge(features(windows)), []
        likely = verdicts.chances[:, 1:].max(axis=1) >= self._threshold
        for row in np.flatnonzero(likely | np.append(self._best is not None, likely[:-1])).tolist():
            new = self._describe(windows, verdicts, row) if likely[row] else None
            best = self._best
            if new and (best is None or (new.confidence or 0) > (best.confidence or 0)):
                self._best, self._rise = new, self._rise + 1
                if self._rise < LONGEST_RISE:
                    continue
            found += [one._replace(ready_s=float(windows.ready_s[row])) for one in self.flush()]
        return found

    def flush(self) -> list[Detection]:
        best, self._best, self._rise = self._best, None, 0
        if best is None:
            return []
        self._free_from_s = best.end_s
        return [best]

    def _describe(self, windows: Windows, verdicts: Verdicts, row: int) -> Detection | None:
        index = 1 + int(verdicts.chances[row, 1:].argmax())
        label, now_s = self._classes[index], float(windows.time_s[row])
        ago_s, length_s = float(np.clip(verdicts.ago_s[row], 0, 3)), max(float(verdicts.length_s[row]), 1.0)
        if label in self._own_lengths_s:
            ago_s, length_s = USUAL_AGO_S, self._own_lengths_s[label]
        end_s = now_s - ago_s
        if end_s - length_s / 2 < self._free_from_s or end_s < self._free_from_s + USUAL_AGO_S:
            return None
        inside = np.abs(AGO_S - ago_s - length_s / 2) <= length_s / 2 + TICK_S
        extras = size_of(label, windows.signals[row][:, inside], windows.speed_mps[row, inside])
        if extras is None:
            return None
        confidence = round(float(verdicts.chances[row, index]), 3)
        return Detection(now_s, "manoeuvre", label, confidence, end_s - length_s, end_s, extras)
