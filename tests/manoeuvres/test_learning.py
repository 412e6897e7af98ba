from dataclasses import replace

import numpy as np
import pytest

from edge_infer import Model, check_model
from edge_infer.frontend import Frontend, stretches
from edge_infer.manoeuvres import paper
from edge_infer.motion import Sensors
from roadpulse.label_files import labels_path, write_labels
from roadpulse.labels import Span
from simulator.drive import simulate
from tests.support import run
from tests.support.steering import LEVEL, RATE_HZ, driven, labels_of, manoeuvres_in, shift, straight, sweep
from trainer.cli import main
from trainer.fitting.options import Options
from trainer.fitting.recording import Recording
from trainer.manoeuvres import ManoeuvreLearner, PaperManoeuvreLearner

SENSORS = Sensors(RATE_HZ, True)
PAUSE_S = 15


def learnt(samples, spans, learner_class=ManoeuvreLearner, calibration=LEVEL):
    learner = learner_class("manoeuvre", Options(), SENSORS)
    part = learner.train(
        learner.examples(Recording(SENSORS, stretches([samples], Frontend(calibration)), spans))
    )
    model = Model.from_bytes(Model([part]).to_bytes(), "the fitted model")
    check_model(model)
    return model


def lesson(labelled_pieces, speed_mps):
    """The pieces between pauses, with all other time labelled `none`."""
    pieces, spans, now_s = [], [], 1020.0
    for label, piece in labelled_pieces:
        pieces += [piece, straight(PAUSE_S)]
        spans.append(Span(now_s, now_s + len(piece) / RATE_HZ, "manoeuvre", label))
        now_s = spans[-1].end + PAUSE_S
    return driven(pieces, speed_mps), [Span(1000, now_s + 10, "manoeuvre", "none"), *spans]


@pytest.fixture(scope="module")
def town():
    return simulate(13, 10, scene="town", rate_hz=RATE_HZ)


def test_labels_teach_it_narrow_lanes(town):
    narrow = [("lane_change_left", shift(1.3, seconds, 14)) for seconds in np.linspace(6, 8, 8)]
    unseen = driven([shift(1.3, 7, 15)], 15)
    assert labels_of(manoeuvres_in(unseen)) == []
    assert labels_of(manoeuvres_in(unseen, learnt(*lesson(narrow, 14)))) == ["lane_change_left"]


def test_labels_teach_it_what_counts_as_a_turn():
    forks = [("turn_right", sweep(-angle_deg, 3)) for angle_deg in (41, 43, 46)]
    unseen = driven([sweep(44, 3)], 5)
    assert labels_of(manoeuvres_in(unseen)) == []
    assert labels_of(manoeuvres_in(unseen, learnt(*lesson(forks, 5)))) == ["turn_left"]


def test_a_class_of_the_user_s_own_is_learnt_and_the_rest_kept():
    def slalom(size):
        return np.tile(shift(size, 1.6, 12), 3)

    model = learnt(*lesson([("slalom", slalom(size)) for size in (0.4, 0.5, 0.6, 0.7, 0.8)], 12))
    unseen = driven([slalom(0.55), straight(20), shift(3.5, 4, 12), straight(20), sweep(-90, 3.5)], 12)
    assert labels_of(manoeuvres_in(unseen, model)) == ["slalom", "lane_change_left", "turn_right"]


@pytest.mark.parametrize("pressed", [False, True])
def test_a_handful_of_rough_labels_does_no_harm(town, pressed):
    few = [span for span in town.labels if span.label.startswith("lane_change")][:4]
    rough = [s._replace(start=s.end + 1 if pressed else s.start - 1, end=s.end + 1) for s in few]
    unseen = simulate(14, 10, scene="town", rate_hz=RATE_HZ, mounting="level").samples
    assert labels_of(manoeuvres_in(unseen, learnt(town.samples, rough, calibration=None))) == labels_of(
        manoeuvres_in(unseen)
    )


def test_the_paper_s_network_has_its_shape_and_finds_turns_in_blocks_of_any_size(town):
    spans = [span for span in town.labels if span.kind == "manoeuvre"]
    model = learnt(town.samples, spans, PaperManoeuvreLearner, None)
    (part,) = model.parts
    assert [part.arrays[f"weights_{n}"].shape[0] for n in range(4)] == [len(paper.NAMES), 16, 8, 4]
    assert len(paper.NAMES) == 66
    found = manoeuvres_in(town.samples, model, None)
    assert found == manoeuvres_in(town.samples, model, None, cuts=range(7, len(town.samples), 37))
    turns = [span for span in spans if span.label.startswith("turn")]
    hit = [any(f.label == s.label and s.start < (f.start + f.end) / 2 < s.end for f in found) for s in turns]
    assert np.mean(hit) >= 0.5


@pytest.mark.parametrize(("preset", "method"), [("default", "manoeuvres"), ("paper", "paper_manoeuvres")])
def test_trainer_fit_learns_manoeuvres(town, tmp_path, preset, method):
    path = replace(town, samples=town.samples[: 240 * RATE_HZ]).save(tmp_path)
    write_labels(labels_path(path), [span for span in town.labels if span.kind == "manoeuvre"])
    run(main, "fit", path, "--preset", preset, "--folds", 2, "--out", tmp_path / "my.model")
    part = next(part for part in Model.load(tmp_path / "my.model").parts if part.kind == "manoeuvre")
    assert (part.method, part.origin) == (method, "user")
    assert np.sum(part.confusion) > 10
