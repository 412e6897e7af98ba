"""How the sensor sits in the car, as remembered from one drive to the next."""

from typing import Literal

import msgspec

Vector = tuple[float, float, float]


class Calibration(msgspec.Struct, frozen=True):
    """Vectors are in the sensor's axes. `Calibration()` knows nothing yet.

    States: `unknown`; `level`, up is known; `calibrated`, forward too; `moved`, learning again.
    """

    state: Literal["unknown", "level", "calibrated", "moved"] = "unknown"
    up: Vector = (0.0, 0.0, 1.0)
    forward: Vector = (1.0, 0.0, 0.0)
    gyro_bias_radps: Vector = (0.0, 0.0, 0.0)
    gps_lag_s: float = 0.0
    # How much driving stands behind each estimate, and so how slowly new driving changes it.
    up_evidence_s: float = 0.0
    forward_evidence: float = 0.0
    bias_evidence_s: float = 0.0
