"""A button is pressed about a second after the shock that it means. This finds that shock."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from edge_infer.motion import Motion
from roadpulse.labels import IGNORE, Span

LONGEST_DELAY_S = 2.5
USUAL_DELAY_S = 1.0
DELAY_SPREAD_S = 0.7
SHOCK_S = 0.25
HALF_SPAN_S = 0.3


def move_presses(spans: Iterable[Span], stretches: Sequence[Motion], rate_hz: float) -> list[Span]:
    """Each event press becomes a short span on its shock, with the time around it ignored."""
    moved, taken_until_s = [], -np.inf
    for span in sorted(spans):
        if not span.is_press or span.kind != "event":
            moved.append(span)
            continue
        earliest_s = max(span.start - LONGEST_DELAY_S, taken_until_s)
        before = max((motion.between(earliest_s, span.start) for motion in stretches), key=len, default=None)
        moved.append(Span(span.start - LONGEST_DELAY_S, span.start + HALF_SPAN_S, "event", IGNORE))
        if before:
            vertical_mps2 = before.accel_mps2[:, 2] - before.accel_mps2[:, 2].mean()
            power = uniform_filter1d(vertical_mps2**2, max(1, round(SHOCK_S * rate_hz)), mode="constant")
            surprise = (span.start - before.time_s - USUAL_DELAY_S) / DELAY_SPREAD_S
            shock_s = float(before.time_s[np.argmax(power * np.exp(-(surprise**2) / 2))])
            moved.append(span._replace(start=shock_s - HALF_SPAN_S, end=shock_s + HALF_SPAN_S))
            taken_until_s = shock_s + HALF_SPAN_S
    return moved
