import math

import pytest

from fleet.defects import Place, Verdict, Visit, hazard_of, judge, precision, rank, verdict_labels
from roadpulse.labels import Span

HOUR_S = 3600
PLACE = Place("p", "event", 50, 8, 90, 1, "pothole")
VERDICTS = {"F": "false", "K": "known_structure", "R": "repaired", "O": "open"}


def history(story, label="pothole", severity=5.0, starter=False):
    """One letter an hour: x is a hit, a dot a clean pass, and a capital a verdict."""
    visits, verdicts = [], []
    for hour, letter in enumerate(story, 1):
        if letter in VERDICTS:
            verdicts.append(Verdict("p", hour * HOUR_S, VERDICTS[letter], "engineer"))
        else:
            found = (label, 0.9, severity) if letter == "x" else (None, None, None)
            visits.append(Visit("p", f"d{hour}", f"van-{hour % 3}", hour * HOUR_S, *found, 5.0, 5.5, starter))
    return visits, verdicts


def judged(story, hour=1000, **options):
    return judge(PLACE, *history(story, **options), hour * HOUR_S)


@pytest.mark.parametrize(
    ("story", "state", "urgent"),
    [
        ("...x", "new", False),
        ("x.x", "confirmed", True),
        ("x....x", "new", False),
        ("x....x...x", "confirmed", True),
        ("xxxxx.....", "confirmed", True),  # the drivers have learnt to steer round it
        ("xxxxx......", "no_longer_detected", False),
        ("x....x....x....x..........", "confirmed", True),  # it was always seldom hit
        ("x......x", "new", False),
        ("xx......x", "came_back", False),
        ("xx......xx", "came_back", True),
        ("xxR..", "repaired", False),
        ("xxR.x", "came_back", False),
        ("xxFxxx", "false", False),
        ("xxKxx........", "known_structure", False),
        ("xxFO", "confirmed", True),
        ("xxROx", "confirmed", True),
    ],
)
def test_states(story, state, urgent):
    defect = judged(story)
    assert (defect.state, defect.urgent) == (state, urgent)


def test_any_past_date_sees_only_what_was_known():
    states = [defect and defect.state for defect in (judged(".xxRx", hour) for hour in range(1, 6))]
    assert states == [None, "new", "confirmed", "repaired", "came_back"]
    assert judged(".xxx").confirmed_utc == 3 * HOUR_S


def test_a_broken_sensor_neither_finds_nor_clears():
    assert judge(PLACE, *history("x"), math.inf, distrusted=["van-1"]) is None
    assert judge(PLACE, *history(".xx......"), math.inf, distrusted=["van-1"]).state == "confirmed"


def test_the_ranking_is_explained():
    expected = [
        judged("xxx", severity=15.0, starter=True),
        judged("xxx"),
        judged("x.x."),
        judged("xxx", label="sunken drain", severity=10.0),
        judged("x"),
        judged("xxx", label="speed_bump"),
        judged("xxxR", severity=40.0),
    ]
    assert rank(expected[::-1]) == expected
    assert [defect.starter for defect in expected[:2]] == [True, False]
    for defect in expected:
        assert math.prod(float(reason.split()[0]) for reason in defect.reasons) == pytest.approx(
            defect.score, 0.02
        )
    assert "2 of 4 passes" in expected[2].reasons[2]


def test_hazards_expire():
    pothole = judged("xx")
    assert hazard_of(pothole).expires_utc == (3 + 14 * 24) * HOUR_S
    assert not any(map(hazard_of, (judged("x"), judged("xxR"), judged("xx", label="manhole"))))
    swerve = judge(PLACE._replace(kind="swerve"), *history("xx", "avoidance_left", None), math.inf)
    assert hazard_of(swerve).expires_utc == 27 * HOUR_S


def test_verdicts_give_the_lists_precision():
    assert precision(map(judged, ["xR", "xRx", "xF", "xK", "xFO", "xx"])) == (2, 1, 1)


@pytest.mark.parametrize(
    ("story", "found", "labels"),
    [
        ("x.Rx", "pothole", {"d1": "pothole"}),
        ("xFx", "pothole", {"d1": "good", "d3": "good"}),
        ("xK", "manhole", {"d1": "manhole"}),
        ("xK", "pothole", {"d1": "ignore"}),
        ("xFO", "pothole", {}),
        ("xF", "avoidance_left", {}),
    ],
)
def test_verdicts_give_labels(story, found, labels):
    spans = {drive: [Span(5.0, 5.5, "event", label)] for drive, label in labels.items()}
    assert verdict_labels(*history(story, found)) == spans
