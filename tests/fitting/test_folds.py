import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_infer.detector import Detection
from roadpulse.geo import METRES_PER_DEGREE
from roadpulse.labels import Span
from trainer.fitting.cases import cases_of
from trainer.fitting.folds import make_folds
from trainer.fitting.learner import Examples
from trainer.fitting.recording import Track
from trainer.fitting.scores import Scores


def straight(start_s, lon, placed=True, backwards=False):
    """2 km north at 10 m/s."""
    since_s = np.arange(0, 200, 0.5)
    lat = 10 * (since_s[::-1] if backwards else since_s) / METRES_PER_DEGREE + (0 if placed else np.nan)
    return Track(start_s + since_s, start_s + since_s, lat, lon + 0 * lat, 10 + 0 * since_s, 10 * since_s)


def windows(track, labels=("a", "b")):
    start_s = track.time_s[:-10:8]
    names = np.resize(np.array(labels, dtype=object), len(start_s))
    return Examples.of(start_s, start_s + 5, names, np.zeros((len(names), 1)))


def folds_of(tracks, labels=None, seed=0):
    labels = labels or [("a", "b")] * len(tracks)
    return make_folds(tracks, list(map(windows, tracks, labels)), 5, seed)


def test_separate_drives_are_held_out_whole():
    folds = folds_of([straight(1000 * n, n) for n in range(4)])
    assert (folds.scheme, folds.count) == ("by drive", 4)
    assert sorted(set(rows).pop() for rows in folds.of_tracks if len(set(rows)) == 1) == [0, 1, 2, 3]


def test_a_class_in_one_drive_only_asks_for_stretches():
    folds = folds_of([straight(1000 * n, n) for n in range(3)], [("a", "b"), ("a", "b"), ("a", "c")])
    assert folds.scheme == "by stretches of road"


@settings(max_examples=10)
@given(seed=st.integers(0, 99))
def test_no_fold_trains_on_a_place_that_it_tests(seed):
    tracks = [straight(0, 0), straight(1000, 5 / METRES_PER_DEGREE, backwards=True), straight(2000, 0)]
    folds = folds_of(tracks, seed=seed)
    assert (folds.scheme, folds.count) == ("by stretches of road", 5)
    north_m = np.hstack(
        [np.interp([w.start_s, w.end_s], t.time_s, t.lat) for t in tracks for w in [windows(t)]]
    )
    low_m, high_m = np.sort(north_m * METRES_PER_DEGREE, axis=0)
    tested_m = np.concatenate([track.lat for track in tracks]) * METRES_PER_DEGREE
    for fold in range(5):
        held_m, trained = tested_m[np.concatenate(folds.of_tracks) == fold], folds.trainable[:, fold]
        assert trained.mean() > 0.4
        assert not ((held_m[:, None] > low_m[trained] - 15) & (held_m[:, None] < high_m[trained] + 15)).any()


def test_two_phones_with_no_gps_in_one_car_share_their_folds():
    folds = folds_of([straight(0, 0, placed=False), straight(0, 0, placed=False)])
    assert folds.of_tracks[0].tolist() == folds.of_tracks[1].tolist()
    own = np.tile(folds.of_tracks[0][5:-5:8], 2)
    assert not folds.trainable[np.arange(len(own)), own].any()


def test_two_vans_elsewhere_at_the_same_time_train_each_other():
    folds = folds_of([straight(0, lon) for lon in range(3)])
    assert folds.trainable.mean() == pytest.approx(2 / 3)


def test_events_are_matched_one_to_one():
    spans = [
        (0, 100, "good"),
        (10, 11, "pothole"),
        (20, 21, "pothole"),
        (32, 32, "manhole"),
        (40, 41, "pothole"),
    ]
    labels = [Span(start, end, "event", label) for start, end, label in [*spans, (60, 70, "ignore")]]
    seen = [
        (10, "pothole"),
        (11, "pothole"),
        (20, "manhole"),
        (30, "manhole"),
        (65, "pothole"),
        (150, "pothole"),
    ]
    found = [Detection(at_s, "event", label, 0.8, at_s, at_s + 0.4) for at_s, label in seen]
    scores = Scores("event", "", cases_of("event", found, labels, straight(0, 0)))
    assert scores.tally == (2, 1, 1, 1)
    assert scores.value == 0.5
    assert scores.confusion(["good", "pothole", "manhole"]).tolist() == [[14, 1, 0], [1, 1, 1], [0, 0, 1]]
