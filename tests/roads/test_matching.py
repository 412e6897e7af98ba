from itertools import islice
from xml.etree import ElementTree

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.roads import Matcher, read_network, survey
from tests.support.routes import (
    UTC,
    drive,
    findings_along,
    grid_city,
    lon_lat,
    matched_m,
    routes,
    straight_path,
    with_jumps,
    write_lines,
)


@pytest.fixture(scope="module")
def helsinki(data):
    return Matcher(read_network(data / "osm/helsinki.osm.pbf"))


@pytest.fixture(scope="module")
def road(tmp_path_factory):
    path = tmp_path_factory.mktemp("road") / "road.geojson"
    return Matcher(read_network(write_lines(path, [({"id": "R"}, [(0, 0), (990, 0)])])))


def driven(matcher, path):
    traversals = matcher.match(path)
    return [matcher.network.ids[row] for row in traversals.segment[traversals.share >= 0.5]]


def parts(numbers, direction="f"):
    return [f"R:0:{number}{direction}" for number in numbers]


@pytest.mark.parametrize(("spoil", "least"), [(lambda path, rng: path, 0.98), (with_jumps, 0.96)])
def test_routes_through_helsinki_with_5_m_of_correlated_error(helsinki, spoil, least):
    network, rng = helsinki.network, np.random.default_rng(7)
    right, wrong, length = sum(
        matched_m(network, route, helsinki.match(spoil(drive(network, route, rng).path, rng)))
        for route in islice(routes(network, rng), 12)
    )
    assert right / length >= least
    assert wrong / length < 0.015


def test_a_real_track_with_a_fix_a_minute(data):
    matcher = Matcher(read_network(data / "osm/junction.osm.gz"))
    fixes = ElementTree.parse(data / "osm/junction.gpx").findall(".//{*}trkpt")
    path = np.array([(60 * n, float(fix.get("lat")), float(fix.get("lon"))) for n, fix in enumerate(fixes)])
    found = matcher.match(path)
    assert (
        matcher.network.end_node[found.segment[:-1]] == matcher.network.start_node[found.segment[1:]]
    ).all()
    assert (found.start_s[0], found.end_s[-1]) == (0, path[-1, 0])


def test_traversals_are_timed(road):
    found = road.match(straight_path([(0, 3), (990, 3)]))
    assert found.start_s == pytest.approx(np.arange(20) * 4.95, abs=0.05)
    assert found.share == pytest.approx(1, abs=0.01)


def test_a_u_turn_changes_direction(road):
    assert driven(road, straight_path([(0, 0), (200, 0), (0, 4)])) == parts([1, 2, 3, 4]) + parts(
        [4, 3, 2, 1], "b"
    )


def test_a_road_that_is_not_in_the_network_is_left_out(road):
    detour = straight_path([(0, 0), (200, 0), (200, 60), (790, 60), (790, 0), (990, 0)])
    assert driven(road, detour) == parts([1, 2, 3, 4, 17, 18, 19, 20])
    assert driven(road, straight_path([(500, -200), (500, 200)])) == []


def test_a_short_hole_is_crossed_and_a_long_one_is_not(road):
    path = straight_path([(0, 0), (990, 0)])
    assert driven(road, np.delete(path, slice(20, 40), axis=0)) == parts(range(1, 21))
    assert driven(road, np.delete(path, slice(21, 79), axis=0)) == parts([1, 2, 3, 4, 17, 18, 19, 20])


def test_a_jump_to_a_parallel_street_gives_that_street_nothing(tmp_path):
    matcher = Matcher(grid_city(tmp_path, 8))
    route = [row for row, name in enumerate(matcher.network.ids) if name[:2] == "A2" and name[-1] == "f"]
    path = drive(matcher.network, route, np.random.default_rng(0), error_m=1).path
    path[20:35, 1] += 2 * 95 / 111_195
    assert matcher.match(path).segment.tolist() == route


ANYWHERE = st.tuples(st.floats(0, 100), st.floats(-90, 90), st.floats(-180, 180))
NEARBY = st.tuples(st.floats(0, 100), st.floats(49.9995, 50.0005), st.floats(8, 8.002))


@given(st.lists(NEARBY | NEARBY | ANYWHERE, max_size=30))
def test_any_points_give_traversals_in_order(road, points):
    found = road.match(np.array(points).reshape(-1, 3))
    assert (np.diff(np.column_stack([found.start_s, found.end_s]).ravel()) >= 0).all()
    assert ((found.share > 0) & (found.share < 1.001)).all()


def test_the_nearest_segment_follows_the_heading(road):
    lon, lat = lon_lat(75, 4)
    far, *near = road.nearest(np.array([(lat + 0.001, lon, np.nan), (lat, lon, 80), (lat, lon, 275)]))
    assert (far, [road.network.ids[row] for row in near]) == (-1, ["R:0:2f", "R:0:2b"])


def test_a_survey_gives_each_segment_what_was_found_on_it(road):
    path = straight_path([(0, 0), (310, 0)])
    findings = findings_along(
        path, surface=lambda time_s: "smooth" if time_s < 10 else "Kopfstein", roughness=3.0
    )
    findings = [
        msgspec.structs.replace(each, assessed=[]) if each.kind == "pass" else each
        for each in findings
        if each.start >= 25 and each.kind == "pass"
    ] + [each for each in findings if each.start < 25]
    readings = survey(road, findings)
    assert [each.segment for each in readings] == parts(range(1, 7))
    assert [each.surface for each in readings] == ["smooth"] * 2 + ["Kopfstein"] * 3 + [None]
    assert [each.roughness for each in readings] == pytest.approx([3.0] * 5 + [None])
    assert [each.events_assessed for each in readings] == [True] * 5 + [False]
    assert readings[2].utc == pytest.approx(UTC + 9.9, abs=0.1)
    assert survey(road, [msgspec.structs.replace(each, utc=None) for each in findings]) == []
