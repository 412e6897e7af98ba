import numpy as np
import pytest

from fleet.fusion.votes import DAY_S
from fleet.roughness import learn_scales, level


def test_scales_carry_along_a_chain_of_shared_roads_despite_resurfacing():
    rng = np.random.default_rng(0)
    truth, scales = rng.lognormal(1, 0.5, 500) * np.linspace(1, 3, 500), np.array([0.6, 1.0, 1.8, 1.0])
    covered = [range(150), range(100, 300), range(250, 400), range(400, 500)]  # the last shares nothing
    segment, vehicle = np.concatenate(covered), np.repeat(range(4), [len(each) for each in covered])
    value = truth[segment] * scales[vehicle] * rng.lognormal(0, 0.08, len(segment))
    value[(vehicle == 2) & (segment < 255)] /= 5
    learnt = learn_scales(segment, vehicle, value, 5)
    assert learnt == pytest.approx([*scales, 1], rel=0.07)
    segments, levelled = level(segment, vehicle, np.zeros(len(value)), value, learnt)
    assert np.median(np.abs(levelled / truth[segments] - 1)) < 0.07


def test_recent_passes_weigh_most():
    both = np.zeros(2, int)
    _, value = level(both, both, np.array([0, 300 * DAY_S]), np.array([8.0, 2.0]), np.ones(1))
    assert value == pytest.approx([2.0], rel=0.01)


def test_no_readings_give_no_scale():
    none = np.empty(0, int)
    assert learn_scales(none, none, np.empty(0), 2).tolist() == [1, 1]
    assert len(level(none, none, np.empty(0), np.empty(0), np.ones(2))[0]) == 0
