import json

import numpy as np
import pyogrio.raw
import pyproj
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from fleet.roads import Network, read_network
from roadpulse.errors import RoadpulseError
from tests.support.routes import write_lines

TOWN = [
    ({"id": "H1", "name": "Hauptstraße", "oneway": "no"}, [(0, 0), (130, 0), (260, 10)]),
    ({"id": "C2", "name": "=Cross", "oneway": "yes"}, [(60, -70), (60, 70)]),  # crosses, with no shared point
    ({"id": "T3", "name": None, "oneway": "-1"}, [(110, 0.4), (110, 45)]),  # stops just short
]
OSM = """<osm version="0.6">
<node id="1" lat="50" lon="8"/><node id="2" lat="50" lon="8.001"/><node id="3" lat="50" lon="8.002"/>
<node id="4" lat="50.0003" lon="8.001"/><node id="5" lat="50.0003" lon="8.0012"/>
<way id="7"><nd ref="99"/><nd ref="1"/><nd ref="2"/><nd ref="3"/><tag k="highway" v="residential"/></way>
<way id="8"><nd ref="1"/><nd ref="4"/><tag k="highway" v="footway"/></way>{}</osm>"""
ROUNDABOUT = """<way id="9"><nd ref="2"/><nd ref="4"/><nd ref="5"/><nd ref="2"/>
<tag k="highway" v="primary"/><tag k="junction" v="roundabout"/></way>"""


@pytest.fixture
def town(tmp_path):
    return write_lines(tmp_path / "town.geojson", TOWN)


def save_as(source, target, crs, **options):
    meta, _, shapes, values = pyogrio.raw.read(source)
    to_crs = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform
    shapes = shapely.to_wkb(shapely.transform(shapely.from_wkb(shapes), to_crs, interleaved=False))
    pyogrio.raw.write(target, shapes, values, meta["fields"], crs=crs, geometry_type="LineString", **options)
    return target


def test_roads_are_cut_at_junctions_into_equal_parts_for_each_direction(town):
    network = read_network(town)
    forward = [name for name in network.ids if name.endswith("f")]
    assert forward[:6] == ["H1:0:1f", "H1:0:2f", "H1:60:1f", "H1:60:2f", "H1:110:1f", "H1:110:2f"]
    assert network.length_m[:4] == pytest.approx(30.1, abs=0.1)
    assert {name[-1] for name in network.ids if name.startswith("C2")} == {"f"}
    assert [name for name in network.ids if name.startswith("T3")] == ["T3:0:1b"]
    row = network.rows
    assert network.end_node[row["C2:0:2f"]] == network.start_node[row["H1:60:1f"]]
    assert network.end_node[row["T3:0:1b"]] == network.start_node[row["H1:110:1f"]]
    assert network.points(row["H1:0:1b"]) == pytest.approx(network.points(row["H1:0:1f"])[::-1], abs=1e-9)
    assert set(network.streets) == {"Hauptstraße", "=Cross", ""}


@pytest.mark.parametrize(
    ("name", "crs"), [("a.gpkg", "EPSG:25832"), ("a.shp", "EPSG:31467"), ("a.shp", "EPSG:3857")]
)
def test_any_format_and_crs_gives_the_same_network(town, tmp_path, name, crs):
    plain, other = read_network(town), read_network(save_as(town, tmp_path / name, crs))
    assert (other.ids, other.streets) == (plain.ids, plain.streets)
    assert other.lon_lat == pytest.approx(plain.lon_lat, abs=1e-6)


@pytest.mark.parametrize("with_ids", [True, False])
def test_ids_survive_a_reordered_file_and_a_new_road(tmp_path, with_ids):
    def read(lines):
        lines = [(properties if with_ids else {}, points) for properties, points in lines]
        return read_network(write_lines(tmp_path / "a.geojson", lines))

    before, after = read(TOWN), read([({"id": "N"}, [(20, 0), (20, 30)]), *TOWN[::-1]])
    beyond = [name for name in before.ids if ":60:" in name or ":110:" in name or ":70:" in name]
    assert len(beyond) > 10
    for name in beyond:
        assert after.points(after.rows[name]) == pytest.approx(before.points(before.rows[name]), abs=1e-7)


def test_osm_leaves_out_footways_and_what_lies_off_the_extract(tmp_path):
    (tmp_path / "a.osm").write_text(OSM.format(ROUNDABOUT))
    network = read_network(tmp_path / "a.osm")
    assert [name for name in network.ids if name.endswith("f")] == [
        *("w7:1:1f", "w7:1:2f", "w7:2:1f", "w7:2:2f", "w9:2:1f", "w9:2:2f"),
    ]
    assert len(network) == 10
    assert "OpenStreetMap" in network.credit


def test_osm_may_have_its_ways_first_and_its_nodes_unsorted(tmp_path):
    head, *lines = OSM.format("\n").splitlines()
    (tmp_path / "sorted.osm").write_text(OSM.format(""))
    (tmp_path / "overpass.osm").write_text("".join([head, *lines[-2::-1], lines[-1]]))
    assert read_network(tmp_path / "overpass.osm").ids == read_network(tmp_path / "sorted.osm").ids


def test_helsinki_is_whole_and_can_be_stored(data):
    network = read_network(data / "osm/helsinki.osm.pbf")
    assert len(set(network.ids)) == len(network) > 1500
    assert "Mannerheimintie" in network.streets
    lengths_m = [pyproj.Geod(ellps="WGS84").geometry_length(line) for line in network.lines()]
    assert lengths_m == pytest.approx(network.length_m, abs=0.01)
    assert max(lengths_m) <= 50
    stored = Network.from_bytes(network.to_bytes())
    assert stored.ids == network.ids
    assert (stored.opposite == network.opposite).all()


POINTS = st.tuples(st.integers(0, 6), st.integers(0, 6)).map(lambda point: (40 * point[0], 40 * point[1]))


@given(st.lists(st.lists(POINTS, min_size=2, max_size=5, unique=True), min_size=1, max_size=5))
def test_any_tangle_keeps_its_length_and_gets_distinct_ids(tmp_path_factory, lines):
    path = write_lines(
        tmp_path_factory.getbasetemp() / "tangle.geojson", [({"id": 1}, line) for line in lines]
    )
    network = read_network(path)
    assert len(set(network.ids)) == len(network)
    assert network.length_m.max() <= 50
    drawn_m = sum(np.hypot(*np.diff(line, axis=0).T).sum() for line in lines)
    assert network.length_m.sum() == pytest.approx(2 * drawn_m, rel=0.005)


def test_a_shapefile_without_its_crs_asks_for_one(town, tmp_path):
    path = save_as(town, tmp_path / "a.shp", "EPSG:25832")
    path.with_suffix(".prj").unlink()
    with pytest.raises(RoadpulseError, match="names no coordinate system"):
        read_network(path)
    with pytest.raises(RoadpulseError, match="do not fit"):
        read_network(path, crs="EPSG:4326")
    assert read_network(path, crs="EPSG:25832").ids == read_network(town).ids


def test_a_road_with_a_damaged_line_is_left_out_by_name(town, caplog):
    town.write_text(town.read_text().replace('"LineString"', '"Line"', 1))
    assert "Hauptstraße" not in read_network(town).streets
    assert "left out 1 feature(s) with no readable line, such as H1" in caplog.text


def test_two_layers_of_lines_need_a_choice(town, tmp_path):
    for layer in ("roads", "rivers"):
        path = save_as(town, tmp_path / "a.gpkg", "EPSG:25832", layer=layer)
    with pytest.raises(RoadpulseError, match="--layer"):
        read_network(path)
    assert len(read_network(path, layer="roads"))


@pytest.mark.parametrize(
    ("name", "text", "options", "cause"),
    [
        ("a.pbf", "not a map", {}, "not a readable extract"),
        ("a.osm", '<osm version="0.6"/>', {}, "no road for cars"),
        ("a.gpkg", "not a map", {}, "cannot be read"),
        ("a.geojson", json.dumps({"type": "Point", "coordinates": [8, 50]}), {}, "holds no lines"),
        ("town.geojson", None, {"id_column": "key"}, "no column 'key'. Choose one of: id, name"),
        ("town.geojson", None, {"oneway_column": "name"}, "no one-way direction"),
    ],
)
def test_mistakes_are_named(town, name, text, options, cause):
    if text:
        town.with_name(name).write_text(text)
    with pytest.raises(RoadpulseError, match=cause):
        read_network(town.with_name(name), **options)
