from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from edge_infer import Model, check_model
from edge_infer.motion import Sensors
from roadpulse.errors import RoadpulseError
from roadpulse.labels import Span
from tests.support.classifiers import recorded, scores_on
from trainer.fitting.learner import Examples, TooFew, learner_class
from trainer.fitting.options import Options
from trainer.fitting.presses import move_presses

KINDS = ("event", "surface")


def trained(kind, recordings, **options):
    learner = learner_class("default", kind)(kind, Options(**options), recordings[0].sensors)
    examples = Examples.join([learner.examples(recording) for recording in recordings])
    part = learner.train(replace(examples, groups=(examples.start_s // 30).astype(int)))
    check_model(Model([part]))
    return part


def relabelled(recording, change):
    return replace(recording, labels=[new for span in recording.labels if (new := change(span))])


def events_of(recording):
    return [
        span for span in recording.labels if span.kind == "event" and span.label not in ("good", "ignore")
    ]


def pressed(recording, delay_s, missing=0.0):
    chance = np.random.default_rng(0)
    times_s = [(e.start + e.end) / 2 + chance.normal(delay_s, 0.25) for e in events_of(recording)]
    presses = [event._replace(start=t, end=t) for event, t in zip(events_of(recording), times_s, strict=True)]
    return [press for press in presses if chance.random() >= missing]


@cache
def usual(kind):
    return Model([trained(kind, [recorded(30)])]).id


@pytest.mark.parametrize("delay_s", [0.6, 1.6])
def test_presses_move_to_their_shocks(delay_s):
    recording = recorded(30)
    moved = [
        span
        for span in move_presses(pressed(recording, delay_s), recording.stretches, 50)
        if span.label != "ignore"
    ]
    on_event = [
        any(e.start < span.end and span.start < e.end for span in moved) for e in events_of(recording)
    ]
    assert np.mean(on_event) > 0.9


def test_a_second_press_or_one_outside_the_drive_labels_no_shock():
    recording = recorded(30)
    bump = next(event for event in events_of(recording) if event.label == "pothole")
    presses = [Span(t, t, "event", "pothole") for t in (bump.end + 0.6, bump.end + 0.8, 5.0)]
    moved = [span for span in move_presses(presses, recording.stretches, 50) if span.label == "pothole"]
    assert sum(span.start < bump.end and bump.start < span.end for span in moved) == 1
    assert all(span.start > 5 for span in moved)


def test_eight_minutes_of_late_and_missing_presses_are_enough():
    lesson = recorded(50, 8, vehicle="saloon")
    others = [span for span in lesson.labels if span not in events_of(lesson)]
    lesson = replace(lesson, labels=others + pressed(lesson, 1.0, missing=0.15))
    tests = [recorded(seed, vehicle="saloon") for seed in (51, 52)]
    assert scores_on(tests, "event", [trained("event", [lesson])]).value > 0.75
    assert scores_on(tests, "surface", [trained("surface", [lesson])]).value > 0.85


def test_any_names_train_and_the_starter_adds_no_class():
    names = {"pothole": "Schlagloch", "speed_bump": "zz hump", "good": "good"}
    lesson, test = (
        relabelled(
            recorded(seed, 8, vehicle="saloon"),
            lambda span: span._replace(label=names.get(span.label, "good")),
        )
        for seed in (50, 53)
    )
    part = trained("event", [lesson])
    assert part.classes == ["Schlagloch", "good", "zz hump"]
    assert scores_on([test], "event", [part]).value > 0.7


def test_the_starter_stands_in_for_good_road_that_nobody_labelled():
    lesson = relabelled(recorded(50, 8, vehicle="saloon"), lambda span: span.label != "good" and span)
    assert scores_on([recorded(51, vehicle="saloon")], "event", [trained("event", [lesson])]).value > 0.65


def test_labels_with_no_shock_are_named():
    with pytest.raises(TooFew, match="no labelled event was felt"):
        trained("event", [relabelled(recorded(30), lambda span: span.label == "good" and span)])


def test_the_surface_classifier_never_sees_the_speed():
    names = learner_class("default", "surface")("surface", Options(), Sensors(50, True)).names
    used = {names[column] for column in trained("surface", [recorded(30)]).arrays["columns"]}
    assert set(names) - used == {"speed"}


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_repeats_exactly(kind):
    assert Model([trained(kind, [recorded(30)])]).id == usual(kind)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "options",
    [
        {"surface_window_m": 120, "event_window_m": 9},
        {"overlap": 0.0},
        {"feature_count": 8},
        {"aggregate": 2},
        {"kernel": "linear"},
        {"kernel": "poly"},
        {"penalty": 8},
        {"thin": 40},
        {"seed": 1},
    ],
    ids=str,
)
def test_each_option_changes_the_classifier_and_leaves_it_working(kind, options):
    part = trained(kind, [recorded(30)], **options)
    assert Model([part]).id != usual(kind)
    assert scores_on([recorded(30)], kind, [part]).value > 0.65


@pytest.mark.parametrize("kind", KINDS)
def test_a_slow_sensor_gets_a_narrower_classifier(kind):
    part = trained(kind, [recorded(30, rate_hz=25)])
    assert part.bandwidth_hz == 11
    assert scores_on([recorded(30)], kind, [part]).value > 0.7


def test_resampling_by_distance_is_refused():
    with pytest.raises(RoadpulseError, match="--preset paper"):
        trained("event", [recorded(30)], resample_per_m=50)
