from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.harness import score
from benchmarks.manoeuvres import against_the_track, found_in
from edge_infer import Model, Pipeline, check_model
from edge_infer.frontend import Frontend, stretches
from edge_infer.manoeuvres.ticks import Ticker
from roadpulse.errors import RoadpulseError
from roadpulse.label_files import labels_path
from simulator.drive import SCENES, simulate
from tests.support.steering import (
    LEVEL,
    RATE_HZ,
    driven,
    labels_of,
    manoeuvre_model,
    manoeuvres_in,
    shift,
    straight,
    sweep,
)
from trainer.drives import open_drives

both_sides = pytest.mark.parametrize(("sign", "side"), [(1, "left"), (-1, "right")])
with_and_without_gps = pytest.mark.parametrize("gps", [True, False])


@pytest.fixture(scope="module")
def town():
    return simulate(11, 10, scene="town", rate_hz=25, vehicle="van")


def is_in(finding, span):
    return finding.label == span.label and span.start - 1 < (finding.start + finding.end) / 2 < span.end + 1


@both_sides
@with_and_without_gps
@pytest.mark.parametrize(
    ("name", "angle_deg", "seconds"), [("turn", 90, 5), ("turn", 65, 3), ("u_turn", 180, 8)]
)
def test_a_turn_has_its_side_and_angle(sign, side, gps, name, angle_deg, seconds):
    (found,) = manoeuvres_in(driven([sweep(sign * angle_deg, seconds)], 5, gps))
    assert found.label == f"{name}_{side}"
    assert found.angle_deg == pytest.approx(sign * angle_deg, abs=4)
    assert (found.start, found.end) == pytest.approx((1020, 1020 + seconds), abs=1)


@both_sides
@pytest.mark.parametrize(
    ("seconds", "speed_mps", "gps"),
    [(2.5, 14, True), (4, 10, True), (8, 33, True), (2.5, 14, False), (4, 10, False)],
)
def test_a_lane_change_has_its_side_and_distance(sign, side, seconds, speed_mps, gps):
    (found,) = manoeuvres_in(driven([shift(sign * 3.5, seconds, speed_mps)], speed_mps, gps))
    assert (found.label, found.lane) == (f"lane_change_{side}", sign)
    assert found.sideways_m == pytest.approx(sign * 3.5, abs=0.6)
    assert found.confidence > 0.7


@both_sides
@with_and_without_gps
def test_out_and_straight_back_is_a_swerve(sign, side, gps):
    out = np.append(shift(sign * 1.5, 2, 12), straight(1.5))
    (found,) = manoeuvres_in(driven([out + out[::-1]], 12, gps))
    assert (found.label, found.lane) == (f"avoidance_{side}", 0)
    assert found.sideways_m == pytest.approx(sign * 1.5, abs=0.5)


@with_and_without_gps
@pytest.mark.parametrize(
    ("pieces", "speed_mps"),
    [
        pytest.param([sweep(90, 14)], 16, id="bend"),
        pytest.param([sweep(35, 7), sweep(-35, 7)], 15, id="S-bend"),
        pytest.param([sweep(8, 6), sweep(-8, 6)], 30, id="motorway S-bend"),
        pytest.param([sweep(-40, 2.5), sweep(80, 4), sweep(-40, 2.5)], 6, id="over a roundabout"),
        pytest.param([shift(0.8, 5, 14), shift(-0.8, 6, 14)], 14, id="wander"),
        pytest.param([sweep(70, 0.4)], 10, id="a knock"),
    ],
)
def test_the_road_s_own_course_is_no_manoeuvre(pieces, speed_mps, gps):
    assert labels_of(manoeuvres_in(driven(pieces, speed_mps, gps))) == []


@pytest.mark.parametrize(("seconds", "speed_mps"), [(10, 0), (300, 3)])
def test_a_gyroscope_s_bias_is_no_turn(seconds, speed_mps):
    assert manoeuvres_in(driven([straight(seconds) + 0.2], speed_mps)) == []


def test_a_wait_in_the_middle_of_a_turn_leaves_it_one_turn():
    speed_mps = np.concatenate([straight(23) + 3, straight(8), straight(13) + 3])
    (found,) = manoeuvres_in(driven([sweep(45, 3), straight(8), sweep(45, 3)], speed_mps))
    assert (found.label, found.angle_deg) == ("turn_left", pytest.approx(90, abs=5))


@both_sides
def test_an_overtake_comes_with_its_lane_changes_on_either_side(sign, side):
    out, back, overtake = manoeuvres_in(
        driven([shift(sign * 3.5, 4, 22), straight(6), shift(-sign * 3.5, 4, 22)], 22)
    )
    assert [out.label, overtake.label] == [f"lane_change_{side}", "overtake"]
    assert (overtake.start, overtake.end) == (out.start, back.end)
    assert [out.lane, back.lane, overtake.lane] == [sign, 0, 0]


def test_the_lane_is_counted_grows_doubtful_and_starts_again_at_a_turn():
    left, right = shift(3.5, 4, 10), shift(-3.5, 4, 10)
    pieces = [
        left,
        straight(20),
        left,
        straight(600),
        right,
        straight(20),
        sweep(-90, 4),
        straight(20),
        right,
    ]
    found = manoeuvres_in(driven(pieces, 10))
    assert [finding.lane for finding in found] == [1, 2, 1, 0, -1]
    confidences = [finding.lane_confidence for finding in found]
    assert confidences[2] < 0.51 * confidences[1] < 0.51 * confidences[0]
    assert confidences[3] > 0.85


def test_after_a_gap_the_lane_is_doubtful():
    samples = driven([straight(20), shift(3.5, 4, 12)], 12)
    (found,) = manoeuvres_in(samples[(samples.time_s < 1012) | (samples.time_s > 1020)])
    assert found.lane_confidence < 0.3


@pytest.mark.parametrize("piece", [shift(3.5, 4, 8), sweep(90, 4)])
def test_the_end_of_the_drive_flushes_what_is_open(piece):
    samples = driven([piece], 8)[: round(24.3 * RATE_HZ)]
    (found,) = manoeuvres_in(samples)
    assert found.end <= samples.time_s[-1]


def test_a_simulated_town_gives_every_kind_within_three_seconds(town):
    pipeline, told = Pipeline(manoeuvre_model()), []
    for first in range(0, len(town.samples), 5):
        block = town.samples[first : first + 5]
        told += [(one, block.time_s[-1]) for one in pipeline.feed(block) if one.kind == "manoeuvre"]
    spans = [
        span for span in town.labels if span.kind == "manoeuvre" and span.label not in ("none", "ignore")
    ]
    hits = [(span, now_s) for span in spans for finding, now_s in told if is_in(finding, span)]
    assert len(hits) >= 0.85 * max(len(spans), len(told))
    assert {span.label.split("_")[0] for span, _ in hits} == {"lane", "turn", "u", "avoidance", "overtake"}
    assert max(now_s - span.end for span, now_s in hits) < 3


def test_the_mounting_changes_nothing(town):
    level = simulate(11, 10, scene="town", rate_hz=25, vehicle="van", mounting="level")
    assert labels_of(manoeuvres_in(town.samples, calibration=None)) == labels_of(manoeuvres_in(level.samples))


@settings(max_examples=15)
@given(cuts=st.lists(st.integers(0, 6000), max_size=300), gps=st.booleans())
def test_block_size_changes_nothing(town, cuts, gps):
    samples = town.samples[:6000]
    if not gps:
        samples = replace(samples, **dict.fromkeys(("lat", "lon", "speed_mps"), np.full(6000, np.nan)))
    whole = manoeuvres_in(samples, calibration=None)
    assert len(whole) > 4
    assert manoeuvres_in(samples, calibration=None, cuts=cuts) == whole


@given(st.integers(0, 2**32))
def test_ticks_keep_the_angle_of_uneven_samples(seed):
    rng, samples = np.random.default_rng(seed), driven([sweep(90, 5)], 5)
    (motion,) = stretches(
        [replace(samples, time_s=samples.time_s + rng.uniform(0, 0.04, len(samples)))], Frontend(LEVEL)
    )
    ticks = Ticker(0.25).feed(motion, motion.gyro_radps[:, 2:])
    assert np.degrees(ticks.signals.sum() * 0.25) == pytest.approx(90, abs=1.5)


def test_without_a_gyroscope_manoeuvres_are_left_out_with_the_reason():
    pipeline = Pipeline(manoeuvre_model())
    pipeline.feed(replace(driven([], 10), gyro_radps=None))
    assert "gyroscope" in pipeline.left_out["manoeuvre"]


def test_a_damaged_network_fails_the_self_test():
    (part,) = manoeuvre_model().parts
    check_model(Model([part]))
    with pytest.raises(RoadpulseError, match="self-test"):
        check_model(
            Model(
                [msgspec.structs.replace(part, arrays=part.arrays | {"weights_1": -part.arrays["weights_1"]})]
            )
        )


def test_manoeuvres_raise_no_road_events():
    scene = replace(SCENES["town"], surfaces=("smooth",), events=(), manoeuvre_gap_s=(3, 10))
    drive = simulate(12, 8, scene=scene, rate_hz=100, vehicle="suv")
    pipeline = Pipeline(calibration=drive.calibration)
    findings = pipeline.feed(drive.samples) + pipeline.finish()
    assert sum(finding.kind == "manoeuvre" for finding in findings) > 20
    assert any("event" in finding.assessed for finding in findings if finding.kind == "pass")
    assert [finding for finding in findings if finding.kind == "event"] == []
    surfaces = labels_of(finding for finding in findings if finding.kind == "surface")
    assert surfaces.count("smooth") > 0.95 * len(surfaces)


def test_real_manoeuvres_are_found_with_no_training(data):
    drives = open_drives([data / "manoeuvres"])
    found = found_in(drives, manoeuvre_model())
    assert score(found, [labels_path(drive.path) for drive in drives], "manoeuvre")["strict"] >= 0.9


def test_real_turns_agree_with_the_gps_track(data):
    (drive,) = open_drives([data / "mounting"])
    turns = [finding for finding in found_in([drive], manoeuvre_model()) if "turn" in finding.label]
    swings, found, errors_deg = against_the_track(drive, turns)
    assert found == swings > 15
    assert np.median(np.abs(errors_deg)) < 6
