from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from edge_infer import Pipeline, Samples, estimate_calibration
from roadpulse.errors import RoadpulseError
from roadpulse.findings import KINDS, decode_finding, encode_finding
from roadpulse.geo import distance_m
from tests.support.drives import findings_of, simulated, turned, without_gps

RATE_HZ = 100


@pytest.fixture(scope="module")
def samples():
    return simulated(11, 2.5, rate_hz=RATE_HZ).samples


@pytest.fixture(scope="module")
def troubled(samples):
    """With a gap, a tunnel and a jumping fix."""
    drive = without_gps(samples, slice(9000, 10000))
    drive.lat[3000:3030] += 0.01
    return drive[np.r_[0:6000, 6100 : len(drive)]]


@pytest.mark.parametrize("preset", ["starter", "paper"])
@settings(max_examples=8)
@given(
    cuts=st.lists(st.integers(0, 14_900), max_size=30), burst=st.integers(0, 14_000), step=st.integers(1, 12)
)
def test_block_size_never_changes_the_findings(troubled, paper_result, preset, cuts, burst, step):
    model = paper_result.model if preset == "paper" else None
    whole = findings_of(troubled, model)
    assert {finding.kind for finding in whole} == set(KINDS)
    assert findings_of(troubled, model, [*cuts, *range(burst, burst + 60 * step, step)]) == whole


@pytest.mark.parametrize("gps", ["logger", "phone", None])
def test_a_second_at_a_time_equals_the_whole(gps):
    samples = simulated(12, 2, gps=gps).samples
    assert findings_of(samples, cuts=range(0, len(samples), 238)) == findings_of(samples)


@settings(max_examples=4)
@given(seed=st.integers(0, 1000))
def test_rotating_the_sensor_changes_nothing(samples, seed):
    other = turned(samples, Rotation.random(rng=seed))
    found, expected = (findings_of(one, calibration=estimate_calibration([one])) for one in (other, samples))
    assert found == expected


def test_findings_are_numbered_and_the_last_closes_the_run(troubled):
    found = findings_of(troubled, drive="abc", vehicle="van-1")
    assert [finding.sequence for finding in found] == list(range(1, len(found) + 1))
    assert [finding.last for finding in found] == [False] * (len(found) - 1) + [True]
    assert {(finding.drive, finding.vehicle) for finding in found} == {("abc", "van-1")}
    assert [decode_finding(encode_finding(finding)) for finding in found] == found


def test_findings_say_when_they_are_the_starters(samples, paper_result):
    found = findings_of(samples, paper_result.model)
    assert {finding.kind for finding in found if finding.starter} == {"roughness", "manoeuvre"}


def test_no_finding_bridges_a_gap_and_no_path_follows_a_jump(samples, troubled):
    gap_s, found = samples.time_s[6050], findings_of(troubled)
    assert not [finding for finding in found if finding.start < gap_s < finding.end]
    steps = [(*a[1:], *b[1:]) for finding in found for a, b in pairwise(finding.path or ())]
    assert distance_m(*np.transpose(steps)).max() < 40


def test_passes_cover_the_drive_in_steps_of_50_m():
    drive = simulated(13, 1, speed_kmh=54, scene="plain", rate_hz=50)
    passes = [finding for finding in findings_of(drive.samples) if finding.kind == "pass"][1:-1]
    assert [one.end - one.start for one in passes] == pytest.approx([50 / 15] * len(passes), abs=0.1)
    assert all(a.end == b.start and a.path[-1] == b.path[0] for a, b in pairwise(passes))
    assert {"surface", "event", "roughness"} <= set(passes[-1].assessed)


def test_a_lasting_jump_is_believed_without_drawing_a_road_across_it(samples):
    jumped = replace(samples, lat=samples.lat + 0.01 * (np.arange(len(samples)) > 7000))
    found = findings_of(jumped)
    steps = [(*a[1:], *b[1:]) for finding in found for a, b in pairwise(finding.path or ())]
    assert distance_m(*np.transpose(steps)).max() < 80
    assert found[-1].lat == pytest.approx(findings_of(samples)[-1].lat + 0.01)


def test_positions_stand_in_for_a_missing_speed(samples):
    given, derived = Pipeline(), Pipeline()
    given.feed(samples)
    derived.feed(without_gps(samples, names=["speed_mps"]))
    assert derived.frontend.distance_m == pytest.approx(given.frontend.distance_m, rel=0.08)


def test_a_missing_channel_costs_only_what_needs_it(samples, paper_result):
    pipeline = Pipeline(paper_result.model)
    found = pipeline.feed(replace(samples, gyro_radps=None)) + pipeline.finish()
    assert pipeline.left_out["surface"] == "it needs a gyroscope"
    assert "roughness" in {finding.kind for finding in found} - set(pipeline.left_out)
    assert all("surface" not in finding.assessed for finding in found if finding.kind == "pass")

    pipeline = Pipeline(paper_result.model)
    pipeline.feed(without_gps(samples))
    assert "speed" in pipeline.left_out["roughness"]

    pipeline = Pipeline(paper_result.model)
    pipeline.feed(samples[::5])
    assert pipeline.left_out["event"] == "it needs 50 samples a second, not 20"


def test_utc_comes_from_the_gps_and_is_unknown_before_it(samples):
    late = without_gps(replace(samples, time_s=samples.time_s - 1e6), slice(0, 5000), ["gps_time_s"])
    found = findings_of(late, utc_offset_s=None)
    assert found[0].utc is None
    assert found[-1].utc == pytest.approx(found[-1].start + 1e6, abs=0.5)


@pytest.mark.parametrize("count", [0, 1, 2, 3, 30, 250])
def test_the_shortest_drives_end_quietly(samples, count):
    assert [finding.last for finding in findings_of(samples[:count])][-1:] == [True] * (count > 1)


def test_a_dead_sensor_gives_no_events(samples):
    dead = replace(samples, accel_mps2=0 * samples.accel_mps2, gyro_radps=0 * samples.gyro_radps)
    assert not [finding for finding in findings_of(dead) if finding.kind in ("event", "manoeuvre")]


def test_bad_samples_are_refused(samples):
    with pytest.raises(RoadpulseError, match="must rise"):
        Pipeline().feed(samples[np.array([0, 2, 1])])
    with pytest.raises(RoadpulseError, match="lacks an acceleration"):
        Pipeline().feed(replace(samples, accel_mps2=samples.accel_mps2 * np.nan))
    for accel in (samples.accel_mps2 / 9.81, samples.accel_mps2 - samples.accel_mps2.mean(axis=0)):
        with pytest.raises(RoadpulseError, match="m/s², with gravity"):
            Pipeline().feed(replace(samples, accel_mps2=accel))
    with pytest.raises(RoadpulseError, match="no column 'x-accel'"):
        Samples.from_columns({"timestamp": [0.0], "ax": [0.0]})
