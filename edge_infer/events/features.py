"""What a shock looks like: its bands against the road before it, its shape, and the body's motion.

Sizes are logarithms. No feature tells left from right, and none needs forward until that is known.
"""

import numpy as np

from edge_infer.snippets import bands
from edge_infer.snippets.bands import BANDS, COARSE_BANDS, FREQUENCY_HZ, GROUPS, HOP
from edge_infer.snippets.extractor import Features
from edge_infer.snippets.tape import FORWARD, LENGTH, PITCH, RATE_HZ, UP, Snippets, known_speed_mps
from roadpulse.arrays import Bools, Floats

BEFORE, AFTER = 392, 55  # rows on each side of the shock: 7.8 s and 1.1 s
FRAME = 64  # rows over which the road before is measured at a time
SLOTS_S = {
    "core": (0, 0.15),
    "around": (0, 0.5),
    "before": (-1.0, 0.3),
    "after": (0.85, 0.25),
}  # middle, spread
WHEELBASES_M = np.linspace(2.3, 3.5, 5)
SLOWEST_MPS = 1.5
LEAST_LEAD_ROWS = 15  # a shock sooner after a gap began before it, and was judged there
STILL_MPS2 = 0.06  # vertical r.m.s. below 9 Hz: a standing car, even with its engine running
# No road turns a sensor so far within a second: it was knocked or picked up.
HANDLED_RAD = 0.25
HANDLED_MPS2 = 7.0

_ROW_S = (np.arange(LENGTH) - (LENGTH - AFTER - 1)) / RATE_HZ
_SLOTS = np.array(
    [np.exp(-(((_ROW_S[HOP // 2 :: HOP] - at) / by) ** 2) / 2) for at, by in SLOTS_S.values()]
).T
_SLOTS /= _SLOTS.sum(axis=0)
_NEAR = np.exp(-(_ROW_S**4))
_TAPER = np.hanning(FRAME + 1)[:-1]
_WAVES = np.fft.rfft((np.eye(FRAME) - 1 / FRAME) * _TAPER)[:, :30]  # a product is quicker than short FFTs
_TO_SPECTRUM = np.hstack([_WAVES.real, _WAVES.imag]) * np.sqrt(2 / (FRAME * _TAPER @ _TAPER))
_TO_BANDS = np.tile(bands.band_shapes(np.arange(30) * RATE_HZ / FRAME) ** 2, 2).T
_HIGH = 1 / np.sqrt(1 + (0.5 / np.maximum(FREQUENCY_HZ, 1e-3)) ** 8)
_RADPS = 2 * np.pi * np.maximum(FREQUENCY_HZ, 0.1)
_TO_SHAKE = bands.filter_matrix(_HIGH).real * _NEAR
_TO_INTEGRAL = bands.filter_matrix(_HIGH / _RADPS).imag * _NEAR
_CURVES = {  # of the vertical acceleration: how to get each, and the least size that matters
    "shake": (_TO_SHAKE, 0.02),
    "jerk": (np.gradient(_TO_SHAKE, axis=1), 0.02),
    "swell": (bands.filter_matrix(_HIGH / np.sqrt(1 + (FREQUENCY_HZ / 4) ** 8)).real * _NEAR, 0.02),
    "rise": (_TO_INTEGRAL, 1e-3),
    "heave": (-bands.filter_matrix(_HIGH / _RADPS**2).real * _NEAR, 2e-4),
}
_TO_CURVES = np.hstack([matrix / least for matrix, least in _CURVES.values()])
_LEAST = np.array([least for _, least in _CURVES.values()])


def measure(shocks: Snippets) -> tuple[Features, Bools]:
    signals = np.ascontiguousarray(shocks.signals[:, :, -LENGTH:])
    speed_mps = np.maximum(known_speed_mps(shocks.speed_mps), SLOWEST_MPS)
    power, road = bands.band_power(signals), _road_levels(shocks)
    curves = (signals[:, UP] @ _TO_CURVES).reshape(len(shocks), len(_CURVES), LENGTH)
    features = {"speed": np.log(speed_mps)} | _levels(power, road, shocks.forward_known) | _shapes(curves)
    road_power = np.exp(2 * road[:, UP])
    features["shake_over_road"] = features["shake_range"] - np.log(road_power.sum(axis=1)) / 2
    features |= _timing(power, curves, speed_mps)
    standing = np.isnan(shocks.speed_mps) & (road_power[:, :3].sum(axis=1) < STILL_MPS2**2)
    turned_mps2 = signals[:, :PITCH, -FRAME // 2 :].mean(axis=2) - signals[:, :PITCH, : FRAME // 2].mean(
        axis=2
    )
    lead_rows = BEFORE - shocks.measured[:, 0]
    handled = (np.vecdot(turned_mps2, turned_mps2) > HANDLED_MPS2**2) & (lead_rows >= LENGTH - AFTER)
    if signals.shape[1] > PITCH:
        features |= _tilt(signals[:, PITCH:] @ _TO_INTEGRAL, curves, shocks.forward_known)
        features["tilt_angle_over_heave"] = features["tilt_angle"] - features["heave_range"]
        handled |= features["tilt_angle"] > np.log(HANDLED_RAD)
    return features, ~(standing | handled | (lead_rows < LEAST_LEAD_ROWS))


def _road_levels(shocks: Snippets) -> Floats:
    """By group and band: the quieter two thirds of the frames that lie inside the stretch."""
    spectra = shocks.signals.reshape(-1, FRAME) @ _TO_SPECTRUM
    spectra *= spectra
    power = bands.grouped((spectra @ _TO_BANDS).reshape(*shocks.signals.shape[:2], -1, len(BANDS)))
    firsts = np.arange(power.shape[2]) * FRAME
    inside = (firsts + FRAME // 4 >= shocks.measured[:, :1]) & (
        firsts + FRAME * 3 // 4 <= shocks.measured[:, 1:]
    )
    inside[~inside.any(axis=1), -1] = True
    ranked = np.sort(np.where(inside[:, None, :, None], np.log(power) / 2, np.inf), axis=2)
    taken = np.arange(len(firsts)) < (inside.sum(axis=1, keepdims=True) * 2 + 2) // 3
    return np.asarray(
        np.where(taken[:, None, :, None], ranked, 0).sum(axis=2) / taken.sum(axis=1)[:, None, None]
    )


def _levels(power: Floats, road: Floats, forward_known: Bools) -> Features:
    slots = (power.reshape(-1, power.shape[-1]) @ _SLOTS).reshape(*power.shape[:-1], -1)
    level = np.log(bands.grouped(slots[..., :2])).sum(axis=-1) / 4
    coarse = slots.swapaxes(2, 3) @ bands.TO_COARSE
    vertical = np.log(bands.grouped(coarse[:, :FORWARD]))[:, UP] / 2
    side = bands.sideways(coarse[:, :, 0] + coarse[:, :, 1], forward_known)
    return (
        bands.named("{}_{}", level, GROUPS, BANDS)
        | bands.named("{}_{}_over_road", level - road, GROUPS, BANDS)
        | bands.named("{}_{}_share", level - level[:, UP].mean(axis=1)[:, None, None], GROUPS, BANDS)
        | bands.named("{}_{}_sideways", side, GROUPS[1:], COARSE_BANDS)
        | bands.named(
            "vertical_{1}_over_{0}", vertical[:, :1] - vertical[:, 1:], tuple(SLOTS_S)[1:], COARSE_BANDS
        )
    )


def _shapes(curves: Floats) -> Features:
    """Of each curve: its size, whether it reaches further up or down, how peaked it is, and how it begins."""
    high, low, energy = curves.max(axis=2) + 1, 1 - curves.min(axis=2), curves * curves
    so_far = np.cumsum(energy, axis=2)
    total = so_far[:, :, -1] + 1
    early = energy * np.maximum(1 - so_far * (2.5 / total)[:, :, None], 0)
    shapes = [
        np.log((high + low) * _LEAST),
        (high - low) / (high + low),
        np.log((high + low) / (np.sqrt(total / LENGTH) + 1)),
        np.copysign(early, curves).sum(axis=2) / (early.sum(axis=2) + 1),
    ]
    return bands.named(
        "{1}_{0}", np.stack(shapes, axis=1), ("range", "upward", "crest", "first"), tuple(_CURVES)
    )


def _timing(power: Floats, curves: Floats, speed_mps: Floats) -> Features:
    """How long the shock lasts, and how well it repeats one wheelbase later."""
    sharp = power[:, UP, 2:].sum(axis=1)
    excess = (
        np.maximum(sharp - np.sort(sharp, axis=1)[:, [sharp.shape[1] // 2]], 0) * _NEAR[HOP // 2 :: HOP]
        + 1e-6
    )
    duration = np.log(excess.sum(axis=1) ** 2 / np.vecdot(excess, excess))
    lags = np.minimum(np.rint(np.outer(RATE_HZ / speed_mps, WHEELBASES_M)).astype(int), LENGTH - 1)
    spectra = np.fft.rfft(np.stack([curves[:, 0], curves[:, 1] ** 2]), 2 * LENGTH)
    likeness = np.fft.irfft(spectra.real**2 + spectra.imag**2)
    echoes = likeness[:, np.arange(len(lags))[:, None], lags].max(axis=2) / (likeness[:, :, 0] + 1)
    return {
        "duration": duration,
        "length": duration + np.log(speed_mps),
        "echo": echoes[0],
        "jerk_echo": echoes[1],
    }


def _tilt(angles_rad: Floats, curves: Floats, forward_known: Bools) -> Features:
    """A hump pitches the body, and a hole under one wheel rolls it."""
    squares = angles_rad * angles_rad
    pitching, rolling = squares.sum(axis=2).T + 1e-7
    body = curves[:, -2:]
    together = np.vecdot(angles_rad[:, :1], body).T / np.sqrt(
        (pitching + rolling) * (np.vecdot(body, body).T + 1)
    )
    return {
        "tilt_angle": np.log(squares.sum(axis=1).max(axis=1) + 1e-7) / 2,
        "tilt_angle_sideways": (rolling - pitching) / (rolling + pitching) * forward_known,
        "pitch_with_rise": together[0] * forward_known,
        "pitch_with_heave": together[1] * forward_known,
    }
