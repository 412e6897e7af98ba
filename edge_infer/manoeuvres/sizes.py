"""How far a manoeuvre took the car off the road's own course, which is taken to curve evenly."""

import numpy as np

from edge_infer.manoeuvres.windows import TICK_S
from roadpulse.arrays import Floats

# What a manoeuvre must measure, in metres. A curve's transition blurs the measure, so the limits are wide.
SIDEWAYS_M = {"lane_change": (1.0, 10.0), "avoidance": (0.4, 4.5)}
# Without a speed the network cannot tell slow wander from a fast car's lane change. This measure can.
LEAST_WITHOUT_SPEED_M = {"lane_change": 2.4, "avoidance": 0.6}
BRISK_RADPS = np.radians(12.0)  # no wander is so quick
STEEPEST_DEG = 40.0
SLOWEST_MPS = 5.0
DOUBT = 1.5  # standard errors taken off an estimated speed


def size_of(label: str, signals: Floats, speed_mps: Floats) -> dict[str, float] | None:
    """The finding's fields, or None if no such manoeuvre has that size. Columns are its ticks."""
    yaw_radps, (name, _, side_name) = signals[0], label.rpartition("_")
    if name not in SIDEWAYS_M or side_name not in ("left", "right"):
        return {"angle_deg": round(float(np.degrees(yaw_radps.sum() * TICK_S)), 1)}
    swing_radps = yaw_radps - yaw_radps.mean()
    off_course_rad = np.cumsum(swing_radps) * TICK_S
    if name == "avoidance":
        off_course_rad -= off_course_rad.mean()
    least_m, most_m = SIDEWAYS_M[name]
    if len(signals) > 1:
        speed_mps = np.full(len(yaw_radps), _least_speed_mps(swing_radps, signals[1:]))
        least_m = least_m if np.abs(swing_radps).max() > BRISK_RADPS else LEAST_WITHOUT_SPEED_M[name]
    angle_deg = float(np.degrees(np.abs(off_course_rad).max()))
    sideways_m = float(np.abs(np.cumsum(np.sin(off_course_rad) * speed_mps)).max()) * TICK_S
    if angle_deg > STEEPEST_DEG or not least_m <= sideways_m <= most_m:
        return None
    side = 1 if side_name == "left" else -1
    return {"angle_deg": side * round(angle_deg, 1), "sideways_m": side * round(sideways_m, 2)}


def _least_speed_mps(swing_radps: Floats, level_mps2: Floats) -> float:
    """Sideways acceleration is speed times yaw rate, whichever level direction is sideways."""
    level_mps2 = level_mps2 - level_mps2.mean(axis=1, keepdims=True)
    power = float(swing_radps @ swing_radps) + 1e-12
    slopes_mps = level_mps2 @ swing_radps / power
    misfit_mps2 = level_mps2 - np.outer(slopes_mps, swing_radps)
    # Neighbouring ticks err alike, so only every fourth counts as evidence.
    error_mps = np.sqrt(4 * np.mean(misfit_mps2**2) / power)
    return max(SLOWEST_MPS, float(np.hypot(*slopes_mps) - DOUBT * error_mps))
