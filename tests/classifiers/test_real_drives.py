"""Floors a little under the measured figures."""

import pytest

from benchmarks.accuracy import SETS, left_out_findings, shared_speed_recalls
from benchmarks.harness import score
from roadpulse.label_files import labels_path
from tests.support.classifiers import road_starter
from trainer.classify import Run
from trainer.drives import open_drives
from trainer.fitting.fit import fit
from trainer.fitting.options import Options


def f1(findings, drives, classes):
    return score(findings, [labels_path(drive.path) for drive in drives], "event", classes)["f1"]


@pytest.mark.parametrize(
    ("name", "floor"), [("bumps", 0.45), ("repeat-passes", 0.7), ("vehicles", 0.54), ("button-presses", 0.63)]
)
def test_fitted_events_on_files_left_out(data, name, floor):
    drives, (classes, _, marks) = open_drives([data / name]), SETS[name]
    assert f1(left_out_findings(drives, marks, Options(folds=2)), drives, classes) >= floor


@pytest.mark.parametrize(
    ("name", "label", "floor"), [("bumps", "speed_bump", 0.85), ("button-presses", "pothole", 0.6)]
)
def test_the_starter_with_no_training(data, name, label, floor):
    drives = open_drives([data / name])
    assert f1([found for drive in drives for found in Run(drive, road_starter())], drives, label) >= floor


def test_road_grades_are_told_apart_at_the_same_speed(data):
    cases = fit(open_drives([data / "quality"]), Options()).kinds["surface"].scores.cases
    recall, by_speed = shared_speed_recalls(cases)
    assert recall > max(0.75, by_speed + 0.2)
