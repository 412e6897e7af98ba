from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.fusion import Beliefs, Confusion, Votes, apply, fuse, learn
from fleet.fusion.chains import Chains, Parameters
from fleet.fusion.paper import adjust_for_broken_sensors, vote
from fleet.fusion.votes import DAY_S, WEEK_S
from simulator.fusion import scenarios
from simulator.fusion.voters import BROKEN, CLASSES, TABLE_4, adaptive, assumed, cast, exact_errors, labels_by

STUCK = np.tile([1.0, 0, 0, 0, 0], (5, 1))


def named_votes(segment, vehicle, time_s, label):
    vehicles, vehicle = np.unique(np.array(vehicle, dtype=str), return_inverse=True)
    classes, label = np.unique(np.array(label, dtype=str), return_inverse=True)
    segment, time_s = np.asarray(segment, np.intp), np.asarray(time_s, float)
    return Votes(segment, vehicle, time_s, label, vehicles.tolist(), classes.tolist())


@pytest.fixture
def rng():
    return np.random.default_rng(4)


@pytest.mark.parametrize(
    ("method", "rates"),
    [
        ("majority", [0.1856, 0.0769, 0.0291, 0.0034]),
        ("diagonal", [0.2070, 0.0819, 0.0360, 0.0046]),
        ("matrix", [0.1337, 0.0588, 0.0158, 0.0007]),
    ],
)
def test_the_papers_votes_have_their_exact_error_rates(method, rates, rng):
    assert [exact_errors(method, count).mean() for count in (2, 3, 5, 10)] == pytest.approx(rates, abs=5e-5)
    truth = rng.integers(5, size=100_000)
    wrong = labels_by(method, cast(truth, [TABLE_4] * 2, rng)) != truth
    assert [wrong[truth == row].mean() for row in range(5)] == pytest.approx(
        exact_errors(method, 2), abs=0.01
    )


def test_the_papers_rule_finds_the_broken_sensor_after_5000_segments(rng):
    truth = rng.integers(5, size=10_000)
    votes = cast(truth, [TABLE_4, TABLE_4, BROKEN, TABLE_4, TABLE_4], rng)
    matrices, broken = adjust_for_broken_sensors(votes, assumed(votes))
    assert broken == ["vehicle-3"]
    assert np.mean(vote(votes, "matrix", matrices).label != truth) < 0.036
    assert adjust_for_broken_sensors(votes[votes.segment < 4_999], assumed(votes))[1] == []


def test_adaptive_beats_the_paper_in_all_three_cases(rng):
    changing, unequal, broken = scenarios.comparisons(
        scenarios.changing_road(10_000, rng)[0].curves, 10_000, rng
    )
    assert [changing.paper, unequal.paper, broken.paper] == pytest.approx([0.194, 0.172, 0.060], rel=0.06)
    assert changing.adaptive <= 0.097
    assert unequal.adaptive <= 0.086
    assert broken.adaptive <= 0.033
    assert "names vehicle-3)" in broken.case


@pytest.mark.parametrize(("third", "named"), [(TABLE_4, []), (BROKEN, ["vehicle-3"]), (STUCK, ["vehicle-3"])])
def test_a_broken_sensor_is_named_from_a_short_shared_road(third, named, rng):
    truth = rng.choice(5, 200, p=[0.6, 0.2, 0.1, 0.05, 0.05])
    assert adaptive(cast(truth, [TABLE_4, TABLE_4, third], rng))[1].broken == named


def test_a_sensor_that_breaks_after_months_is_named_within_days(rng):
    truth = rng.integers(5, size=5_000)

    def day(number, third):
        votes = cast(truth, [TABLE_4, TABLE_4, third], rng, number * DAY_S)
        return votes[votes.segment % 20 == number % 20]

    days = [day(number, TABLE_4 if number < 60 else BROKEN) for number in range(64)]
    assert [learn(Votes.join(days[:last])).broken for last in (60, 64)] == [[], ["vehicle-3"]]


def test_matrices_prior_and_change_rate_are_learnt(rng):
    shares, worse = [0.4, 0.3, 0.1, 0.1, 0.1], 0.6 * TABLE_4 + 0.4 * BROKEN
    truth, weeks = rng.choice(5, 5_000, p=shares), []
    for week in range(6):
        truth = np.where(rng.random(len(truth)) < 0.05, rng.choice(5, len(truth), p=shares), truth)
        weeks.append(cast(truth, [TABLE_4, TABLE_4, worse], rng, week * WEEK_S))
    beliefs = msgspec.json.decode(msgspec.json.encode(learn(Votes.join(weeks))), type=Beliefs)
    assert np.array(beliefs.matrices["vehicle-3"].counts) == pytest.approx(worse, abs=0.04)
    assert list(beliefs.prior.values()) == pytest.approx(shares, abs=0.02)
    assert 7 * beliefs.redraws_per_day == pytest.approx(0.05, rel=0.2)


@pytest.mark.parametrize("gap_s", [60, DAY_S, WEEK_S])
@pytest.mark.parametrize("others_at", [(0, 1, 2), (10, 50, 90), (101, 102, 103)])
@pytest.mark.parametrize("confusion", [Confusion([], []), Confusion(CLASSES, TABLE_4.tolist())])
def test_one_van_cannot_outvote_three_by_passing_100_times(gap_s, others_at, confusion):
    time_s = gap_s * np.array([*others_at, *range(3, 103)])
    labels = ["no_defects"] * 3 + ["major_defects"] * 100
    votes = named_votes([0] * 103, ["a", "b", "c"] + ["van"] * 100, time_s, labels)
    assert fuse(votes, dict.fromkeys(votes.vehicles, confusion))[0].labels == ["no_defects"]


def test_a_van_that_agreed_with_the_others_can_report_a_change_alone():
    days, labels = [5, 20, 40, *range(100)], ["smooth"] * 97 + ["cracked"] * 6
    votes = named_votes([0] * 103, ["a", "b", "c"] + ["van"] * 100, DAY_S * np.array(days), labels)
    assert fuse(votes)[0].labels == ["cracked"]


def test_a_lone_vehicle_without_a_matrix_is_believed():
    labels = ["smooth"] * 990 + ["unpaved"] * 10
    fused, beliefs = fuse(named_votes(range(1000), ["van"] * 1000, np.zeros(1000), labels))
    assert (fused.labels, beliefs.broken) == (labels, [])
    assert fused.confidence.max() <= 0.95


def test_a_model_that_lacks_a_class_does_not_vote_against_it():
    votes = named_votes([0, 0, 0], ["old", "old-too", "new"], [0, 0, 0], ["rough", "rough", "cobblestone"])
    old = Confusion(["smooth", "rough"], [[90, 10], [10, 90]])
    new = Confusion(["smooth", "rough", "cobblestone"], [[99, 1, 0], [1, 99, 0], [0, 1, 99]])
    assert fuse(votes, {"old": old, "old-too": old, "new": new})[0].labels == ["cobblestone"]


def test_what_was_learnt_applies_to_any_subset_and_fades_with_age(rng):
    votes = cast(rng.integers(5, size=500), [TABLE_4] * 3, rng)
    whole, beliefs = fuse(votes)
    part = apply(votes[votes.segment >= 490], beliefs)
    assert part.confidence == pytest.approx(whole.confidence[490:])
    later = apply(votes, beliefs, now_s=365 * DAY_S)
    assert later.labels == whole.labels
    assert (later.confidence < whole.confidence).all()


VOTE = st.tuples(st.integers(0, 3), st.sampled_from("abc"), st.integers(0, 40), st.sampled_from("xyz"))


def votes_from(rows):
    segment, vehicle, day, label = zip(*rows, strict=True)
    return named_votes(segment, vehicle, DAY_S * np.array(day), label)


@given(st.lists(VOTE, min_size=1, max_size=25))
def test_the_order_of_the_votes_does_not_matter(rows):
    fused, backwards = fuse(votes_from(rows))[0], fuse(votes_from(rows[::-1]))[0]
    assert fused.segment.tolist() == sorted({row[0] for row in rows})
    assert ((fused.confidence > 0) & (fused.confidence < 1)).all()
    assert backwards.confidence == pytest.approx(fused.confidence, abs=1e-3)


@given(st.lists(VOTE, min_size=1, max_size=12))
def test_forward_backward_agrees_with_plain_matrix_products(rows):
    votes, rng = replace(votes_from(rows), classes="xyz"), np.random.default_rng(0)
    matrices, prior = rng.dirichlet([2] * 3, (len(votes.vehicles), 3)), np.array([0.5, 0.3, 0.2])
    chains, parameters = Chains(votes, np.ones(len(votes))), Parameters(matrices, prior, 0.05)

    def likelihood(own, pinned=None, state=None):
        belief, then_s = prior, 0
        for row in own[votes.time_s[own].argsort()]:
            stays = np.exp(-0.05 * (votes.time_s[row] - then_s) / DAY_S)
            belief = belief @ (stays * np.eye(3) + (1 - stays) * prior)
            belief = belief * matrices[votes.vehicle[row], :, votes.label[row]]
            belief, then_s = belief * (np.eye(3)[state] if row == pinned else 1), votes.time_s[row]
        return belief.sum()

    evidence, smoothed = chains.filter(parameters)[1], chains.smooth(parameters).belief
    for segment, log_likelihood in zip(chains.segments, evidence, strict=True):
        own = np.flatnonzero(votes.segment == segment)
        assert log_likelihood == pytest.approx(np.log(likelihood(own)), abs=1e-4)
        expected = [likelihood(own, own[0], state) / likelihood(own) for state in range(3)]
        assert smoothed[:, chains.cell[own[0]]] == pytest.approx(expected, abs=1e-4)


def test_a_vote_of_long_ago_is_forgotten():
    votes = named_votes([0, 0], ["van"] * 2, [0, 20_000 * DAY_S], ["x", "y"])
    parameters = Parameters(np.array([[[0.9, 0.1], [0.1, 0.9]]]), np.array([0.5, 0.5]), 1 / 14)
    belief = Chains(votes, np.array([1.0, 0.5])).smooth(parameters).belief
    assert belief[0] == pytest.approx([0.9, 0.25])
