"""One roughness scale for all vehicles, from the roads that they share.

A vehicle's reading is taken as the road's roughness times that vehicle's scale.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from fleet.fusion.votes import DAY_S, distinct, latest
from roadpulse.arrays import Floats, Ints

SMOOTHEST = 0.05  # m/km; keeps a reading of 0 out of the logarithm
OUTLIER_LOG = 0.15  # a reading further off than this, as after resurfacing, counts less
STARTING_SEGMENTS = 1.0  # the weight of the belief that a vehicle's scale is 1
ROUNDS = 6
HALF_LIFE_S = 30 * DAY_S


def learn_scales(segment: Ints, vehicle: Ints, value: Floats, vehicles: int) -> Floats:
    """How much too high each vehicle reads. Among vehicles linked by shared roads, the median one has 1."""
    if not len(value):
        return np.ones(vehicles)
    keys, pair = distinct(distinct(segment)[1] * vehicles + vehicle)
    segment, vehicle = np.divmod(keys, vehicles)
    logs = np.bincount(pair, np.log(np.maximum(value, SMOOTHEST))) / np.bincount(pair)
    weight, offsets = np.ones(len(keys)), np.zeros(vehicles)
    for _ in range(ROUNDS):
        # Least squares with each segment's own roughness eliminated, which leaves one unknown a vehicle.
        totals = np.bincount(segment, weight)
        table = csr_array((weight / np.sqrt(totals[segment]), (segment, vehicle)), (len(totals), vehicles))
        shared = (table.T @ table).toarray()
        normal = np.diag(np.bincount(vehicle, weight, vehicles) + STARTING_SEGMENTS) - shared
        above = logs - _means(segment, logs, weight)[segment]
        offsets = np.linalg.solve(normal, np.bincount(vehicle, weight * above, vehicles))
        levelled = logs - offsets[vehicle]
        misfit = np.abs(levelled - _means(segment, levelled, weight)[segment])
        weight = OUTLIER_LOG / np.maximum(misfit, OUTLIER_LOG)
    count, group = connected_components(shared, directed=False)
    medians = np.array([np.median(offsets[group == number]) for number in range(count)])
    return np.asarray(np.exp(offsets - medians[group]))


def level(segment: Ints, vehicle: Ints, time_s: Floats, value: Floats, scales: Floats) -> tuple[Ints, Floats]:
    """The segments, rising, and each one's roughness on the common scale. Recent passes weigh most."""
    segments, segment = distinct(segment)
    weight = 0.5 ** ((latest(segment, time_s)[segment] - time_s) / HALF_LIFE_S)
    return segments, np.exp(_means(segment, np.log(np.maximum(value, SMOOTHEST) / scales[vehicle]), weight))


def _means(group: Ints, values: Floats, weight: Floats) -> Floats:
    return np.asarray(np.bincount(group, values * weight) / np.bincount(group, weight))
