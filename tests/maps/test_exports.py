import csv

import msgspec
import pyogrio
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from roadpulse.errors import RoadpulseError
from roadpulse.findings import Finding, read_findings
from roadpulse.maps.colours import colours_of
from roadpulse.maps.export import export_findings
from roadpulse.spreadsheets import as_text, from_text

HOSTILE = "=1+1</script><img src=x onerror=alert(1)>ä"
EVENT = Finding(
    "d/r/1", "van", "r", "event", HOSTILE, 0.9, 1.0, 2.0, 1.7e9, 60.0005, 25.0, 10.0, severity=2.5
)
ROAD = {"path": [(1.0, 60.0, 25.0), (2.0, 60.001, 25.0)], "severity": None}
FINDINGS = [
    EVENT,
    msgspec.structs.replace(EVENT, id="d/r/2", label="pothole", lat=None, lon=None, utc=None),
    msgspec.structs.replace(EVENT, id="d/r/3", kind="surface", label="smooth", **ROAD),
    msgspec.structs.replace(EVENT, id="d/r/4", kind="roughness", label="estimated_iri", value=4.5, **ROAD),
]


@pytest.mark.parametrize("extension", [".geojson", ".gpkg", ".kml", ".shp"])
def test_gis_programs_read_every_finding_back(tmp_path, extension):
    for _ in range(2):  # the second replaces the first
        export_findings(FINDINGS, tmp_path / f"out{extension}")
    rows = {}
    for path in tmp_path.glob(f"*{extension}"):
        for layer, _ in pyogrio.list_layers(path):
            meta, _, shapes, columns = pyogrio.raw.read(path, layer=layer, force_2d=True)
            assert meta["crs"] == "EPSG:4326"
            labels = columns[list(meta["fields"]).index("label")]
            rows |= dict(zip(labels, shapely.from_wkb(shapes), strict=True))
    assert rows[HOSTILE] == shapely.Point(25.0, 60.0005)
    assert rows["smooth"] == rows["estimated_iri"] == shapely.LineString([(25, 60), (25, 60.001)])
    assert rows["pothole"] is None


@pytest.mark.parametrize("extension", [".jsonl", ".csv", ".geojson", ".gpkg", ".kml", ".shp", ".html"])
def test_no_findings_still_give_the_file(tmp_path, extension):
    export_findings([], tmp_path / f"out{extension}")
    assert (tmp_path / f"out{extension}").exists()


def test_jsonl_round_trips_and_csv_holds_no_formula(tmp_path):
    export_findings(FINDINGS, tmp_path / "out.jsonl")
    export_findings(FINDINGS, tmp_path / "out.csv")
    assert list(read_findings(tmp_path / "out.jsonl")) == FINDINGS
    assert (tmp_path / "out.csv").read_bytes().startswith(b"layer,")
    rows = {row["id"]: row for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())}
    assert (rows["d/r/1"]["label"], rows["d/r/2"]["lat"], rows["d/r/4"]["value"]) == (
        f"'{HOSTILE}",
        "",
        "4.5",
    )


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(RoadpulseError, match=r"\.geojson"):
        export_findings(FINDINGS, tmp_path / "out.pdf")


@given(st.text("'=+-@a1 "))
def test_spreadsheet_text_round_trips(text):
    assert from_text(as_text(text)) == text
    assert not as_text(text).startswith(("=", "+", "-", "@"))


def test_labels_of_the_users_own_get_different_colours():
    assert len(set(colours_of(f"class {number}" for number in range(8)).values())) == 8


def test_the_map_opens_where_most_was_found_and_names_the_starter(tmp_path, page):
    far = msgspec.structs.replace(EVENT, lat=-8.0, lon=112.0, starter=True)
    export_findings([far, *FINDINGS], tmp_path / "map.html")
    page.goto((tmp_path / "map.html").as_uri())
    areas = ["Near 60.0, 25.0: 3 findings", "Near -8.0, 112.0: 1 finding"]
    assert page.locator("#areas option").all_inner_texts() == areas
    assert page.inner_text(".note").startswith("The events are the starter model's")


def test_the_map_works_offline_and_keeps_labels_as_text(tmp_path, page):
    export_findings(FINDINGS, tmp_path / "map.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "map.html").as_uri())
    assert HOSTILE in page.locator("#legend").inner_text()
    assert page.locator("#unplaced").inner_text() == "Not drawn: 1 finding with no position."
    page.locator("#map").click()
    assert "Severity 2.5" in page.locator(".leaflet-popup").inner_text()
    page.get_by_label("Estimated roughness").check()
    assert not page.get_by_label("Surface").is_checked()
    assert not [url for url in requests if url.startswith("http")]
