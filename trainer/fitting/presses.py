"""A button is pressed about a second after the shock that it means. This finds that shock."""

from collections.abc import Iterable, Sequence

import numpy as np

from edge_infer.motion import Motion
from edge_infer.snippets.tape import known_speed_mps
from roadpulse.arrays import Floats
from roadpulse.labels import IGNORE, Span

LONGEST_DELAY_S = 2.5
USUAL_DELAY_S = 1.0
DELAY_SPREAD_S = 0.5
PRESSES_TO_LEARN_DELAY = 8
SHOCK_S = 0.06  # the spread of the smoothing
AXLES_M = 3.5
AXLES_S = (0.4, 0.95)
CONTEXT_S = 5.0
LEAST_CONTRAST = 1.5  # a shock's power over the road's around it
HALF_SPAN_S = 0.3


def move_presses(spans: Iterable[Span], stretches: Sequence[Motion], rate_hz: float) -> list[Span]:
    """Each event press becomes a short span on its shock, with the time around it ignored.

    The shock is the one that is strongest for its delay, once the usual delay of this drive's presses is
    known. A press with no shock of its own, such as a second one for the same pothole, labels nothing.
    """
    presses = sorted(span for span in spans if span.is_press and span.kind == "event")
    moved = [span for span in spans if not span.is_press or span.kind != "event"]
    shocks = [_shocks_before(press.start, stretches, rate_hz) for press in presses]
    delays_s = _delays_s(presses, shocks, USUAL_DELAY_S)
    if np.isfinite(delays_s).sum() >= PRESSES_TO_LEARN_DELAY:
        delays_s = _delays_s(presses, shocks, float(np.nanmedian(delays_s)))
    for press, delay_s in zip(presses, delays_s.tolist(), strict=True):
        moved.append(Span(press.start - LONGEST_DELAY_S, press.start + HALF_SPAN_S, "event", IGNORE))
        if np.isfinite(shock_s := press.start - delay_s):
            moved.append(press._replace(start=shock_s - HALF_SPAN_S, end=shock_s + HALF_SPAN_S))
    return sorted(moved)


def _shocks_before(press_s: float, stretches: Sequence[Motion], rate_hz: float) -> Floats:
    """Rows of time and of log power over the road's. Both axles give one shock."""
    from scipy.ndimage import gaussian_filter1d, maximum_filter1d  # slow to load, and spans need none

    found = [np.empty((0, 2))]
    for stretch in stretches:
        if stretch.time_s[0] < press_s and stretch.time_s[-1] > press_s - LONGEST_DELAY_S:
            near = stretch.between(press_s - CONTEXT_S, press_s + CONTEXT_S / 2)
            vertical_mps2 = near.accel_mps2[:, 2] - near.accel_mps2[:, 2].mean()
            softened_mps2 = (vertical_mps2 + gaussian_filter1d(vertical_mps2, 0.03 * rate_hz)) / 2
            power = gaussian_filter1d(softened_mps2**2, SHOCK_S * rate_hz) + 1e-9
            reach_s = np.clip(AXLES_M / max(known_speed_mps(near.speed_mps).mean(), 1), *AXLES_S)
            peaks = power == maximum_filter1d(power, 2 * round(reach_s * rate_hz) + 1)
            peaks &= (near.time_s > press_s - LONGEST_DELAY_S) & (near.time_s < press_s + HALF_SPAN_S)
            found.append(np.column_stack([near.time_s[peaks], np.log(power[peaks] / np.median(power))]))
    return np.vstack(found)


def _delays_s(presses: Sequence[Span], shocks: Sequence[Floats], usual_s: float) -> Floats:
    """The likeliest pairs of press and shock are made first, and no shock serves twice. NaN for none."""
    pairs = sorted(
        (((press.start - shock_s - usual_s) / DELAY_SPREAD_S) ** 2 / 2 - 2 * strength, index, shock_s)
        for index, (press, some) in enumerate(zip(presses, shocks, strict=True))
        for shock_s, strength in some[some[:, 1] > np.log(LEAST_CONTRAST)].tolist()
    )
    shocks_s = np.full(len(presses), np.nan)
    for _, index, shock_s in pairs:
        if np.isnan(shocks_s[index]) and not (np.abs(shocks_s - shock_s) < HALF_SPAN_S).any():
            shocks_s[index] = shock_s
    return np.asarray([press.start for press in presses] - shocks_s)
