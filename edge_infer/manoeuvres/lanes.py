"""Counts lanes from where the car joined the road, and pairs lane changes into overtakes."""

from typing import NamedTuple

from edge_infer.detector import Detection

HALF_LIFE_S = 600.0  # a lane change may have been missed, or a lane may have ended
MOST_LANES = 4
AFTER_A_GAP = 0.25
SETTING_OFF_M = 50.0
LONGEST_PASS_S = 15.0  # from the end of pulling out to the start of pulling in
STEPS = {"lane_change_left": 1, "lane_change_right": -1}


class Lane(NamedTuple):
    number: int  # of lanes to the left of where the car joined the road
    confidence: float
    time_s: float

    def at(self, time_s: float) -> "Lane":
        """The same belief, as much weaker as it is older."""
        return Lane(
            self.number, self.confidence * 0.5 ** (max(time_s - self.time_s, 0) / HALF_LIFE_S), time_s
        )


def first_lane(driven_m: float, time_s: float) -> Lane:
    """A stretch that begins in the middle of a drive follows a gap, in which anything may have happened."""
    return Lane(0, AFTER_A_GAP if driven_m > SETTING_OFF_M else 1.0, time_s)


class Lanes:
    """Serves one stretch. A turn or U-turn joins a new road, in lane 0."""

    def __init__(self, first: Lane) -> None:
        self._lane = first
        self._pulled_out: Detection | None = None

    def follow(self, found: Detection) -> list[Detection]:
        """The manoeuvre with its lane, and then the overtake that it completes."""
        before, label, confidence = self._lane.at(found.end_s), found.label or "", found.confidence or 0.0
        self._lane, overtakes = before, []
        if label.startswith(("turn_", "u_turn_")):
            self._lane, self._pulled_out = Lane(0, confidence, found.end_s), None
        elif step := STEPS.get(label):
            number = max(-MOST_LANES, min(before.number + step, MOST_LANES))
            self._lane = Lane(number, before.confidence * confidence * (number != before.number), found.end_s)
            out = self._pulled_out
            if out and out.label != label and found.start_s - out.end_s <= LONGEST_PASS_S:
                both = confidence * (out.confidence or 0.0)
                overtakes = [
                    out._replace(ready_s=found.ready_s, label="overtake", confidence=both, end_s=found.end_s)
                ]
            # Cars join in the slow lane, so away from it is outwards on whichever side traffic keeps to.
            self._pulled_out = found if abs(number) >= abs(before.number) and not overtakes else None
        lane = {"lane": self._lane.number, "lane_confidence": round(self._lane.confidence, 3)}
        return [one._replace(extras={**one.extras, **lane}) for one in (found, *overtakes)]
