import codecs
import csv
from collections import Counter

import pyogrio
import pytest

from fleet import queries
from fleet.cli import main
from fleet.handle import open_fleet
from roadpulse.label_files import labels_path, read_labels
from tests.support import run
from tests.support.town import FORMULA, MARKUP, day, survey_town


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    with open_fleet(folder, create=True) as fleet:
        survey_town(fleet, folder)
    return folder


def export(folder, out, *options, status=0):
    return run(main, "export", "--folder", folder, "--out", out, *options, status=status).output


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.parametrize("ending", ["geojson", "gpkg", "shp", "kml"])
def test_a_gis_reads_the_segments_and_the_defects(folder, tmp_path, ending):
    export(folder, tmp_path / f"roads.{ending}")
    layers = [(path, name) for path in tmp_path.glob(f"*.{ending}") for name, _ in pyogrio.list_layers(path)]
    assert sum(pyogrio.read_info(*layer, force_feature_count=True)["features"] for layer in layers) == 50 + 5
    written = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert FORMULA.encode() in written
    assert b"van-" not in written
    assert b"trip-" not in written


def test_segments_say_how_well_they_are_known(folder, tmp_path):
    export(folder, tmp_path / "now.csv", "--layer", "segments")
    assert Counter((row["street"], row["status"], row["label"]) for row in rows_of(tmp_path / "now.csv")) == {
        ("High Street", "current", "damaged_asphalt"): 10,
        (MARKUP, "current", MARKUP): 10,
        (f"'{FORMULA}", "current", "smooth"): 10,
        ("Old Lane", "stale", "smooth"): 10,
        ("Unseen Road", "never driven", ""): 10,
    }
    export(folder, tmp_path / "then.csv", "--layer", "streets", "--date", day(10))
    streets = {row["street"]: row for row in rows_of(tmp_path / "then.csv")}
    assert float(streets["High Street"]["km smooth"]) == pytest.approx(0.495, abs=0.003)


def test_the_repair_list_keeps_its_order_and_reasons(folder, tmp_path):
    export(folder, tmp_path / "list.csv", "--layer", "defects")
    first, second, *_ = rows = rows_of(tmp_path / "list.csv")
    assert [row["label"] for row in rows] == ["pothole", "pothole", MARKUP, f"'{FORMULA}", "speed_bump"]
    assert (first["rank"], first["segment"], first["urgent"]) == ("1", "R0:0:3f", "True")
    assert second["age_h"] in ("71", "72", "73")
    assert "3 of 3 passes" in first["reasons"]
    assert (tmp_path / "list.csv").read_bytes().startswith(codecs.BOM_UTF8)  # or Excel garbles the "×"


@pytest.mark.parametrize("ending", ["geojson", "gpkg", "shp", "kml", "csv"])
def test_an_empty_server_exports_an_empty_list(tmp_path, ending):
    with open_fleet(tmp_path / "fleet", create=True):
        export(tmp_path / "fleet", tmp_path / f"a.{ending}")
    assert (tmp_path / f"a.{ending}").exists()
    assert "Import a road network" in export(
        tmp_path / "fleet", tmp_path / "a.csv", "--layer", "streets", status=1
    )


def test_verdicts_become_labels_beside_the_drives(tmp_path):
    out, options = tmp_path / "labels", ("--layer", "labels")
    with open_fleet(tmp_path / "fleet", create=True) as fleet:
        survey_town(fleet, tmp_path, with_network=False)
        assert "No defect has a verdict" in export(tmp_path / "fleet", out, *options, status=1)
        queries.add_verdict(fleet, queries.defects(fleet)[0].id, "false", "engineer")
        (fleet.folder.drives / "van-0/trip-1-0").mkdir(parents=True)
        (fleet.folder.drives / "van-0/trip-1-0/000000.csv.gz").write_bytes(b"samples")
    assert "trip-1-2 was never uploaded" in export(tmp_path / "fleet", out, *options)
    assert (out / "trip-1-0/000000.csv.gz").read_bytes() == b"samples"
    assert read_labels(labels_path(out / "trip-1-0")) == [(11.8, 12.2, "event", "good")]
    assert "not empty" in export(tmp_path / "fleet", out, *options, status=1)
