"""Folds that keep together whatever overlaps in time or place."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.model_selection import StratifiedGroupKFold

from roadpulse.arrays import Bools, Floats, Ints
from roadpulse.geo import METRES_PER_DEGREE
from trainer.fitting.learner import Examples, Labels
from trainer.fitting.recording import Track

SAME_PLACE_M = 25.0
SAME_TIME_S = 1.0
ASSUMED_SPEED_MPS = 8.0  # with no position, time stands in for place
STRETCHES_PER_FOLD = 4
LEAST_PLACES_PER_STRETCH = 4
SAME_ROUTE_SHARE = 0.3
LEAST_DRIVES = 3


@dataclass(frozen=True)
class Folds:
    """Each array has a row for each example, drive after drive."""

    scheme: str  # "by drive" or "by stretches of road"
    of_tracks: list[Ints]  # the fold of each row of each drive's track
    stretches: Ints
    trainable: Bools  # (examples, folds): clear of everything that the fold holds out

    @property
    def count(self) -> int:
        return int(self.trainable.shape[1])


def make_folds(tracks: Sequence[Track], examples: Sequence[Examples], count: int, seed: int) -> Folds:
    """By drive where enough separate drives share the classes; otherwise by stretches of road."""
    track, offsets = Track.join(tracks), np.cumsum([0, *map(len, tracks)])
    drives = np.repeat(np.arange(len(tracks)), np.diff(offsets))
    spans = zip(tracks, examples, offsets[:-1], strict=True)
    first, last = np.hstack([t.rows_at(np.array([e.start_s, e.end_s])) + offset for t, e, offset in spans])
    middle, labels = (first + last) // 2, np.concatenate([e.labels for e in examples])
    points_m = _points_m(track)
    places = _places(points_m)
    per_stretch = max(LEAST_PLACES_PER_STRETCH, -(-len(set(places[middle])) // (STRETCHES_PER_FOLD * count)))
    stretches = np.unique(places[middle]).searchsorted(places) // per_stretch
    routes = _routes(drives, places)[drives]
    by_drive = _can_fold_by(routes[middle], labels)
    folds = _deal(routes if by_drive else stretches, middle, labels, count, seed)
    near = np.column_stack([_near(track, points_m, drives, folds == k) for k in range(folds.max() + 1)])
    seen = np.vstack([np.zeros(near.shape[1]), near.cumsum(axis=0)])
    return Folds(
        "by drive" if by_drive else "by stretches of road",
        np.split(folds, offsets[1:-1]),
        stretches[middle],
        seen[last + 1] == seen[first],
    )


def _points_m(track: Track) -> Floats:
    """On the globe; rows with no position lie on a line far from it, by their time."""
    lat, lon = np.radians(track.lat), np.radians(track.lon)
    radius_m = np.degrees(METRES_PER_DEGREE)
    points_m = radius_m * np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    lost = np.isnan(lat)
    points_m[lost] = np.outer(track.utc_s[lost] * ASSUMED_SPEED_MPS, (1, 0, 0)) + np.array(
        [0, 0, 2 * radius_m]
    )
    return np.asarray(points_m)


def _places(points_m: Floats) -> Ints:
    """Numbers places in the order of their first visit, so a second pass gets the first one's numbers."""
    candidates = points_m[np.sort(np.unique(points_m // (SAME_PLACE_M / 3), axis=0, return_index=True)[1])]
    covered, centres = np.zeros(len(candidates), dtype=bool), []
    for index, neighbours in enumerate(KDTree(candidates).query_ball_point(candidates, SAME_PLACE_M)):
        if not covered[index]:
            centres.append(index)
            covered[neighbours] = True
    return np.asarray(KDTree(candidates[centres]).query(points_m)[1])


def _routes(drives: Ints, places: Ints) -> Ints:
    """Drives that share much of their road get one number."""
    visited = (sparse.csr_array((np.ones(len(drives)), (drives, places))) > 0).astype(float)
    shared = sparse.csr_array(visited @ visited.T).toarray()
    return np.asarray(connected_components(shared > SAME_ROUTE_SHARE * shared.diagonal(), directed=False)[1])


def _can_fold_by(groups: Ints, labels: Labels) -> bool:
    """A class that only one group holds could never be learnt when it is tested."""
    return len(set(groups)) >= LEAST_DRIVES and all(
        len(set(groups[labels == name])) > 1 for name in set(labels)
    )


def _deal(groups: Ints, example_rows: Ints, labels: Labels, count: int, seed: int) -> Ints:
    """The fold of each track row, with each class spread as evenly as whole groups allow."""
    labelled = groups[example_rows]
    count = min(count, len(set(labelled)), int(np.unique(labels, return_counts=True)[1].max()))
    fold_of_group = np.arange(groups.max() + 1) % count
    if count > 1:
        with warnings.catch_warnings(action="ignore"):  # of rare classes, which fitting names itself
            splits = list(
                StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(labels, labels, labelled)
            )
        for fold, (_, held_out) in enumerate(splits):
            fold_of_group[labelled[held_out]] = fold
    return np.unique(fold_of_group[groups], return_inverse=True)[1]


def _near(track: Track, points_m: Floats, drives: Ints, held_out: Bools) -> Bools:
    """Rows at the same place as a held-out one, or at its time unless known to be another car elsewhere."""
    lost = np.isnan(track.lat)
    own_time_s = np.column_stack([track.time_s, drives * 10 * SAME_TIME_S]).astype(np.float64)
    utc_s = track.utc_s[:, None]
    return (
        _within(points_m, held_out, SAME_PLACE_M)
        | _within(own_time_s, held_out, SAME_TIME_S)
        | _within(utc_s, held_out & lost, SAME_TIME_S)
        | (lost & _within(utc_s, held_out, SAME_TIME_S))
    )


def _within(points: Floats, chosen: Bools, reach: float) -> Bools:
    return np.asarray(KDTree(points[chosen]).query(points, distance_upper_bound=reach)[0]) < np.inf
