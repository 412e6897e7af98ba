import os
import socket

import pytest

from fleet.cli import main
from fleet.serving import serving
from roadpulse.errors import RoadpulseError
from roadpulse.findings import encode_lines
from tests.support import run
from tests.support.fleet import main_street, trip
from tests.support.routes import write_lines


def test_import_rebuild_and_status(tmp_path):
    (found := tmp_path / "found.jsonl").write_bytes(encode_lines(trip(None)))
    assert "unnamed's drive" in run(main, "import", found).output
    assert "no roads yet" in run(main, "import", found, "--vehicle", "van-1").output
    told = run(main, "import", main_street(tmp_path), found).output
    assert "42 directed segments" in told
    assert "60 findings of van-1's drive d1, counted once" in told
    assert "60 findings of 1 drive." in run(main, "rebuild").output
    assert run(main, "status").output.splitlines()[1:] == ["van-1: 1 drive, last contact never"]
    elsewhere = write_lines(tmp_path / "elsewhere.geojson", [({}, [(0, 900), (100, 900)])])
    told = run(main, "import", elsewhere).output
    assert "in place of the 42 before" in told
    assert "1 drive crossed none of the imported roads" in told


def test_a_damaged_file_stores_nothing(tmp_path):
    (found := tmp_path / "found.jsonl").write_bytes(encode_lines(trip()) + b"{")
    assert "line 61" in run(main, "import", found, status=1).output
    assert "0 findings" in run(main, "status").output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["enroll", "van-1"], "Run `road-fleet init` first"),
        (["user", "engineer"], "Run `road-fleet init` first"),
        (["revoke", "van-9"], "No vehicle is called van-9"),
        (["init", "--host", "https://roads.example"], "without https://"),
        (
            ["init", "--host", "roads.example", "--database", "postgresql://fleet@localhost/x"],
            "another database",
        ),
        (["restore", __file__, "--folder", "new"], "not a backup"),
        (["backup", "notes.txt"], "is not a backup"),
        (["status", "--folder", "new"], "holds no server"),
        (["init", "--host", "roads.example", "--folder", "."], "holds other files"),
        (
            ["init", "--host", "roads.example", "--folder", "new", "--database", "mysql://x"],
            "not postgresql://",
        ),
    ],
)
def test_a_mistake_gives_one_line(fleet, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROADPULSE_FLEET", str(fleet.folder.root))
    (tmp_path / "notes.txt").write_text("mine")
    [line] = run(main, *arguments, status=1).output.splitlines()
    assert cause in line


def test_root_keeps_out_of_another_users_folder(fleet, monkeypatch):
    if os.geteuid() == 0:
        os.chown(fleet.folder.root, 65534, -1)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    assert "sudo -u" in run(main, "status", "--folder", fleet.folder.root, status=1).output


@pytest.mark.parametrize("option", ["port", "broker_port"])
def test_a_taken_port_is_named(fleet, option):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with (
            pytest.raises(RoadpulseError, match=f"Port {port}"),
            serving(fleet.folder.root, **{option: port}),
        ):
            pass
