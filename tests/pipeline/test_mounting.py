from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from edge_infer import Frontend, estimate_calibration
from edge_infer.mounting import angle_deg
from tests.support.drives import simulated, turned, without_gps
from trainer.drives import Drive, open_drives


def errors_deg(calibration, mounting):
    return angle_deg(np.array(calibration.forward), mounting[0]), angle_deg(
        np.array(calibration.up), mounting[2]
    )


def learnt(samples, start=None):
    frontend = Frontend(start)
    frontend.feed(samples)
    return frontend


@pytest.fixture(scope="module")
def drive():
    return simulated(21, 10, scene="town", rate_hz=50)


def test_a_real_mounting_is_found_within_two_degrees(data):
    found = Drive(data / "mounting" / "drive-1.csv.gz").calibration
    assert max(errors_deg(found, np.array([(-0.989, -0.093, 0.118), (0, 0, 0), (0.118, 0.011, 0.993)]))) < 2


def test_hard_cornering_is_not_taken_for_a_move(data):
    assert [learnt(one.samples()).mounting.moves for one in open_drives([data / "quality"])] == [0] * 4


@pytest.mark.parametrize("lack", ["nothing", "gyro", "gps"])
def test_either_regressor_is_enough(drive, lack):
    samples = {"gyro": replace(drive.samples, gyro_radps=None), "gps": without_gps(drive.samples)}.get(
        lack, drive.samples
    )
    found = estimate_calibration([samples])
    assert found.state == "calibrated"
    assert max(errors_deg(found, drive.mounting)) < (3 if lack == "nothing" else 10)


@pytest.mark.parametrize("lag_s", [0.0, 1.0, 2.2])
def test_gps_lag_is_learnt(drive, lag_s):
    late = replace(drive.samples, speed_mps=np.roll(drive.samples.speed_mps, round(50 * lag_s)))
    found = estimate_calibration([late])
    assert found.gps_lag_s == pytest.approx(drive.gps_lag_s + lag_s, abs=0.3)
    assert max(errors_deg(found, drive.mounting)) < 3


def test_gyro_bias_is_learnt_at_standstill(drive):
    bias_radps = np.radians([30, -20, 25])
    biased = replace(drive.samples, gyro_radps=drive.samples.gyro_radps + bias_radps)
    plain, found = (learnt(samples).calibration for samples in (drive.samples, biased))
    assert np.subtract(found.gyro_bias_radps, plain.gyro_bias_radps) == pytest.approx(bias_radps, abs=1e-3)
    assert max(errors_deg(found, drive.mounting)) < 5


@pytest.mark.parametrize(("axis", "degrees"), [(0, 80), (1, 22), (2, 90)])
def test_a_moved_sensor_is_noticed_and_learnt_again(drive, axis, degrees):
    move = Rotation.from_rotvec(degrees * drive.mounting[axis], degrees=True)
    samples = turned(drive.samples, move, from_row=10_000)
    frontend = learnt(samples, drive.calibration)
    assert frontend.mounting.moves == 1
    assert max(errors_deg(frontend.calibration, move.apply(drive.mounting))) < 5
    assert errors_deg(estimate_calibration([samples]), drive.mounting)[1] < 3


def test_a_remembered_mounting_serves_from_the_first_sample(drive):
    remembered = learnt(drive.samples).calibration
    assert Frontend(remembered).feed(drive.samples[:200])[0].forward_known.all()
    assert not Frontend().feed(drive.samples[:200])[0].forward_known.any()


def test_the_first_pass_does_not_depend_on_blocks(drive):
    blocks = [drive.samples[first : first + 777] for first in range(0, len(drive.samples), 777)]
    assert estimate_calibration(blocks) == estimate_calibration([drive.samples])
