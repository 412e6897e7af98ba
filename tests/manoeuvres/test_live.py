import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from edge_infer.live import LaneChange, Live, Overtake, Turn, VehicleFrame
from roadpulse.errors import RoadpulseError
from simulator.drive import simulate
from tests.support.steering import LEVEL, driven, shift, straight, sweep

UP = (0.0, 0.0, 9.81)


def one_by_one(consumer, samples):
    rows = zip(samples.time_s, samples.accel_mps2, samples.gyro_radps, samples.speed_mps, strict=True)
    return [
        out for *sample, speed_mps in rows for out in consumer.feed(*sample, speed_mps=speed_mps)
    ] + consumer.finish()


def test_single_samples_give_typed_happenings_as_a_block_does():
    samples = driven([shift(3.5, 4, 10), straight(5), shift(-3.5, 4, 10), straight(20), sweep(-90, 4)], 10)
    live, other = (Live(kinds=["manoeuvre"], calibration=LEVEL) for _ in range(2))
    happenings = one_by_one(live, samples)
    assert happenings == other.feed_block(samples) + other.finish()
    match happenings:
        case [LaneChange("left", sideways_m), LaneChange("right"), Overtake(), Turn("right", angle_deg)]:
            assert (sideways_m, angle_deg) == pytest.approx((3.5, -90), rel=0.15)
        case _:
            pytest.fail(str(happenings))


def test_the_lane_decays_between_manoeuvres():
    live, samples = (
        Live(kinds=["manoeuvre"], calibration=LEVEL),
        driven([shift(3.5, 4, 12), straight(600)], 12),
    )
    assert live.lane is None
    live.feed_block(samples[:600])
    fresh = live.lane
    live.feed_block(samples[600:])
    assert fresh.number == live.lane.number == 1
    assert live.lane.confidence == pytest.approx(fresh.confidence / 2, abs=0.02)


def test_samples_come_back_in_the_vehicle_frame():
    drive, frame = simulate(15, 4, scene="town", rate_hz=20), VehicleFrame()
    back = one_by_one(frame, drive.samples)
    assert [sample.time_s for sample in back] == drive.samples.time_s.tolist()
    assert back[-1].forward_known
    assert frame.calibration.state == "calibrated"
    errors_mps2 = (
        np.array([sample.accel_mps2 for sample in back]) - drive.samples.accel_mps2 @ drive.mounting.T
    )
    assert np.abs(errors_mps2[-1000:]).mean() < 0.2


@pytest.mark.parametrize(
    "bad", [(1.0, UP, UP), (2.0, (0, 0), UP), (2.0, (0, 0, np.nan), UP), (np.inf, UP, UP), (2.0, UP, None)]
)
def test_a_bad_sample_is_refused_and_costs_no_other(bad):
    frame = VehicleFrame()
    frame.feed(1.0, UP, UP)
    with pytest.raises(RoadpulseError):
        frame.feed(*bad)
    assert [sample.time_s for sample in frame.feed(1.05, UP, UP) + frame.finish()] == [1.0, 1.05]


def test_small_blocks_from_one_buffer_and_a_bad_one_change_nothing():
    samples = driven([sweep(90, 4), straight(5)], 10)
    whole, pieces = VehicleFrame(LEVEL), VehicleFrame(LEVEL)
    back = []
    for first in range(0, len(samples), 2):
        block = samples[np.arange(first, min(first + 2, len(samples)))]
        with pytest.raises(RoadpulseError):
            pieces.feed_block(replace(block, accel_mps2=block.accel_mps2 * np.nan))
        back += pieces.feed_block(block)
        block.accel_mps2[:] = 0
    assert back + pieces.finish() == whole.feed_block(samples) + whole.finish()


def test_an_unknown_kind_is_refused():
    with pytest.raises(RoadpulseError, match="manoeuvre"):
        Live(kinds=["maneuver"])


def test_the_example_runs(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "commentary.py"))
    assert {"Turned", "Changed", "Swerved"} <= set(capsys.readouterr().out.split())
