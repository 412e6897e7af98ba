from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from edge_infer import check_model
from edge_infer.methods import method_of
from edge_infer.snippets.bands import band_power
from roadpulse.calibration import Calibration
from simulator.drive import SCENES, simulate
from tests.support.classifiers import found, recorded, road_starter, scores_on
from tests.support.drives import findings_of, simulated, turned, without_gps

UNSEEN = range(30, 36)


def middle(span):
    return (span.start + span.end) / 2


def share_matched(events, others):
    return np.mean(
        [any(a.label == b.label and abs(middle(a) - middle(b)) < 1 for b in others) for a in events]
    )


def detections(part, recording, edges):
    motion = max(recording.stretches, key=len)[:7000]
    detector, all_found = method_of(part).detector(part, recording.sensors), []
    for first, last in pairwise([0, *sorted(edges), len(motion)]):
        new = detector.feed(motion[first:last])
        assert all(motion.time_s[first] <= one.ready_s <= motion.time_s[last - 1] for one in new)
        all_found += new
    return [one._replace(confidence=round(one.confidence, 6)) for one in all_found + detector.flush()]


def test_a_tone_falls_into_its_band_with_its_power():
    tones = np.sin(2 * np.pi * np.outer([1.4, 3.4, 6.6, 11.2, 16.7], np.arange(128) / 50))
    power = band_power(tones[:, None])[:, 0, :, 12:20].mean(axis=-1)
    assert power == pytest.approx(np.eye(5) / 2, abs=0.04)


def test_the_starter_is_sound_and_has_its_confusion_matrices():
    check_model(road_starter())
    assert [(part.kind, part.channels) for part in road_starter().parts] == [
        (kind, channels) for kind in ("event", "surface") for channels in (["gyro"], [])
    ]
    for part in road_starter().parts:
        matrix = np.array(part.confusion)
        assert part.origin == "starter"
        assert matrix.argmax(axis=0).tolist() == list(range(len(part.classes)))


@pytest.mark.parametrize(
    ("options", "events", "surfaces"),
    [
        ({}, 0.8, 0.93),
        ({"gyro": False}, 0.78, 0.9),
        ({"gps": None}, 0.72, 0.75),
        ({"rate_hz": 47}, 0.8, 0.93),
    ],
)
def test_the_starter_on_unseen_roads_and_cars(options, events, surfaces):
    recordings = [recorded(seed, **options) for seed in UNSEEN[:4]]
    assert scores_on(recordings, "event", road_starter().parts).value > events
    assert scores_on(recordings, "surface", road_starter().parts).value > surfaces


@pytest.mark.parametrize("kind", ["event", "surface"])
def test_confidences_are_calibrated(kind):
    bands = scores_on(map(recorded, UNSEEN), kind, road_starter().parts).reliability()
    assert sum(count * abs(claimed - right) for count, claimed, right in bands) < 0.08 * sum(
        b[0] for b in bands
    )


@settings(max_examples=8)
@given(edges=st.sets(st.integers(1, 6999), max_size=60), index=st.integers(0, 3))
def test_block_size_changes_nothing(edges, index):
    part, recording = road_starter().parts[index], recorded(30)
    whole = detections(part, recording, ())
    assert len(whole) > 3
    assert detections(part, recording, edges | {1, 2, 3}) == whole


def test_events_wait_little_and_come_once_for_both_axles():
    recording = recorded(31, scene="streets")
    events = detections(road_starter().parts[0], recording, ())
    assert max(event.ready_s - (event.start_s + event.end_s) / 2 for event in events) < 1.32
    tally = scores_on([recording], "event", road_starter().parts).tally
    assert tally.correct > 12
    assert tally.false <= 2


def test_surfaces_tile_the_road_in_stretches_of_about_50_m():
    drive = simulated(30, 4, rate_hz=50)
    surfaces = found(drive, "surface")
    assert all(a.start < a.end <= b.start for a, b in pairwise(surfaces))
    edges_m = np.interp([(one.start, one.end) for one in surfaces], drive.path.time_s, drive.path.along_m)
    assert 40 < np.median(np.diff(edges_m)) <= np.diff(edges_m).max() < 75
    assert np.diff(edges_m).sum() > 0.96 * np.ptp(edges_m)


def test_three_rates_give_matching_findings():
    drives = [simulate(33, 3, rate_hz=rate_hz) for rate_hz in (238, 100, 50)]
    events, surfaces = ([found(drive, kind) for drive in drives] for kind in ("event", "surface"))
    for other_events, other_surfaces in zip(events[1:], surfaces[1:], strict=True):
        assert min(share_matched(events[0], other_events), share_matched(other_events, events[0])) > 0.85
        same = [
            any(b.start <= middle(a) <= b.end and a.label == b.label for b in other_surfaces)
            for a in surfaces[0]
        ]
        assert np.mean(same) > 0.92


def test_forward_need_not_be_known():
    drive = simulated(30, 1.5, rate_hz=50, mounting="level", speed_kmh=35)
    blind = without_gps(drive.samples)
    first, second = (
        [
            (f.label, f.start, f.confidence)
            for f in findings_of(samples, road_starter(), calibration=Calibration())
        ]
        for samples in (blind, turned(blind, Rotation.from_euler("zyx", (70, 40, -100), degrees=True)))
    )
    assert len(first) > 15
    assert first == second


@pytest.mark.parametrize("gps", [True, False])
def test_nothing_is_found_or_assessed_while_standing(gps):
    drive = simulated(30, 4, rate_hz=50, mounting="level")
    samples, chance = drive.samples[:2000], np.random.default_rng(0)
    idling = np.sin(2 * np.pi * 17 * samples.time_s)[:, None] * 0.15
    accel_mps2 = chance.normal((0, 0, 9.81), 0.03, (2000, 3)) + idling
    for door in (500, 1400):
        accel_mps2[door : door + 30] += (6 * np.sin(np.arange(30)) * np.exp(-np.arange(30) / 8))[:, None]
    parked = replace(
        samples, accel_mps2=accel_mps2, gyro_radps=0 * samples.gyro_radps, speed_mps=0 * samples.speed_mps
    )
    parked = without_gps(parked, names=("lat", "lon", *([] if gps else ["speed_mps"])))
    findings = findings_of(parked, road_starter(), calibration=drive.calibration)
    assert [(finding.kind, finding.assessed) for finding in findings] == [("pass", [])]


@pytest.mark.parametrize("gyro", [True, False])
def test_picking_up_the_phone_is_no_event(gyro):
    drive = simulated(34, 1, rate_hz=50, scene="plain", mounting="level", speed_kmh=40)
    samples, rows = drive.samples, np.arange(len(drive.samples))
    angle_rad = 1.2 * np.clip((rows - 1500) / 30, 0, 1)
    accel_mps2 = Rotation.from_rotvec(np.outer(angle_rad, (0, -1, 0))).apply(samples.accel_mps2.copy())
    accel_mps2[1500:1530, 2] += 6 * np.sin(np.arange(30) / 3)
    gyro_radps = samples.gyro_radps + np.outer(np.gradient(angle_rad) * 50, (0, 1, 0))
    assert not found(
        drive, "event", replace(samples, accel_mps2=accel_mps2, gyro_radps=gyro_radps if gyro else None)
    )


@pytest.mark.parametrize("scene", ["mixed", "town"])
def test_rough_surfaces_braking_and_manoeuvres_are_no_events(scene):
    empty = replace(SCENES[scene], events=())
    assert sum(len(found(simulate(seed, 4, scene=empty, rate_hz=50), "event")) for seed in (40, 41)) <= 2


def test_a_gap_costs_only_the_events_at_it():
    drive = simulated(30, 4, rate_hz=50)
    rows = np.arange(len(drive.samples))
    whole, broken = found(drive, "event"), found(drive, "event", drive.samples[rows % 400 >= 20])
    assert share_matched(whole, broken) > 0.7
    assert share_matched(broken, whole) > 0.8


def test_severity_follows_the_defect_and_not_the_speed():
    scene, severities = (
        replace(SCENES["mixed"], surfaces=("smooth",), events=("pothole",), layout=("bend",)),
        [],
    )
    for speed_kmh in (20, 60):
        drive = simulate(5, 75 / speed_kmh, scene=scene, speed_kmh=speed_kmh, rate_hz=100)
        events, potholes = found(drive, "event"), [span for span in drive.labels if span.label == "pothole"]
        severities.append(
            [min(events, key=lambda e: abs(middle(e) - middle(p))).severity for p in potholes[:15]]
        )
    slow, fast = np.log(severities)
    assert abs(np.median(fast - slow)) < np.log(1.25)
    assert np.corrcoef(slow, fast)[0, 1] > 0.4
