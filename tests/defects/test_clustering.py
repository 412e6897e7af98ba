from collections import Counter

import msgspec
import numpy as np
import pytest

from fleet.defects import record_drive
from tests.support.defects import cluster, defects_of, labelled_runs
from tests.support.routes import UTC, findings_along, straight_path

EAST, WEST = straight_path([(0, 0), (400, 0)]), straight_path([(400, 3), (0, 3)])


def run(number, path=EAST, events=(), vehicle=None):
    return findings_along(path, vehicle or f"van-{number}", f"d{number}", UTC + 1000 * number, events=events)


@pytest.mark.parametrize("step", [1, -1])
def test_five_phones_find_the_same_11_bumps_and_3_potholes(data, step):
    places = cluster(labelled_runs(data / "repeat-passes")[::step])[0]
    assert [place.hits for place in places if place.label == "speed_bump"] == [5] * 11
    assert sorted(place.hits for place in places if place.label == "pothole") == [3, 5, 5]


def test_five_laps_keep_the_potholes_that_were_steered_round(data):
    defects = defects_of(labelled_runs(data / "laps"))
    often = [defect for defect in defects if defect.hits >= 3]
    assert 12 <= len(often) <= 17
    assert all(defect.state == "confirmed" and defect.passes <= 5 for defect in often)
    assert any(defect.hits < defect.passes for defect in often)
    assert sum(defect.hits for defect in defects) >= 94


def test_5_m_of_gps_error_leaves_one_defect_for_each_pothole():
    rng = np.random.default_rng(1)
    paths = [EAST + np.append(0, rng.normal(0, 5, 2) / (111_195, 71_500)) for _ in range(30)]
    defects = defects_of([run(n, path, [(10, "pothole"), (16, "pothole")]) for n, path in enumerate(paths)])
    confirmed = [defect for defect in defects if defect.state == "confirmed"]
    assert len(confirmed) == 2
    assert min(defect.hits for defect in confirmed) >= 28


def test_only_passes_that_could_have_found_it_count():
    blind = [msgspec.structs.replace(each, assessed=["surface"]) for each in run(3)]
    beside, short = straight_path([(0, 40), (400, 40)]), straight_path([(0, 0), (190, 0)])
    swerved = run(6, events=[(19, "avoidance_left")])
    runs = [
        run(0, events=[(20, "pothole")]),
        run(1),
        run(2, WEST),
        blind,
        run(4, beside),
        run(5, short),
        swerved,
    ]
    (pothole,) = (defect for defect in defects_of(runs) if defect.kind == "event")
    assert (pothole.hits, pothole.passes, pothole.heading_deg) == (1, 2, 90)


def test_each_direction_has_its_own_defects():
    defects = defects_of([run(0, EAST, [(20, "pothole")]), run(1, WEST, [(20, "pothole")])])
    assert sorted(defect.heading_deg for defect in defects) == [90, 270]


def test_laps_within_one_drive_are_passes_and_two_axles_are_one_hit():
    lap = [(200, 0), (200, 100), (0, 100), (0, 0)]
    events = [(10, "pothole", 1.0), (10.3, "pothole", 2.0), (130, "pothole", 2.0)]
    (defect,) = defects_of([run(0, straight_path([(0, 0), *lap * 3]), events)])
    assert (defect.hits, defect.passes, defect.severity) == (2, 3, 2.0)


def test_a_clean_pass_is_dated_at_the_place():
    places = cluster([run(0, events=[(20, "pothole")])])[0]
    _, (visit,) = record_drive(places, run(1), starter=False)
    assert (visit.label, visit.utc) == (None, pytest.approx(UTC + 1020))


def test_events_need_no_passes_but_do_need_a_place_and_a_date():
    (event,) = (each for each in run(0, events=[(20, "pothole")]) if each.kind == "event")
    unknown = [[msgspec.structs.replace(event, **{field: None})] for field in ("lat", "utc")]
    assert [(place.hits, place.heading_deg) for place in cluster([[event], *unknown])[0]] == [(1, None)]


def test_swerves_need_several_cars():
    swerves = [[(19 + n, "avoidance_left" if n else "avoidance_right")] for n in range(3)]
    one_car = defects_of([run(n, events=events, vehicle="van") for n, events in enumerate(swerves)])
    three_cars = defects_of([run(n, events=events) for n, events in enumerate(swerves)])
    assert Counter((d.label, d.state, d.hits) for d in one_car) == {("swerve", "new", 3): 1}
    assert Counter((d.label, d.state, d.hits) for d in three_cars) == {("swerve", "confirmed", 3): 1}
