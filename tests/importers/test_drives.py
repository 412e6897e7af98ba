import gzip
import json

import numpy as np
import pytest

from roadpulse import drive as files
from roadpulse.calibration import Calibration
from roadpulse.errors import RoadpulseError
from roadpulse.label_files import write_labels
from roadpulse.labels import Span
from tests.support import drive_files as saved
from tests.support import run
from tests.support.drive_files import START_S, save
from trainer.cli import main
from trainer.drives import Drive, open_drives
from trainer.importers import native, reading


def record(folder, table, ended):
    """Chunks of 1,000 rows in members of 100."""
    folder.mkdir()
    files.write_info(folder, files.DriveInfo(id=folder.name, calibration=Calibration(), ended=ended))
    table = table.reindex(columns=files.COLUMNS).fillna(dict.fromkeys(files.BUTTON_COLUMNS, 0))
    for row in range(0, len(table), 100):
        with files.chunk_path(folder, row // 1000).open("ab") as chunk:
            chunk.write(
                gzip.compress(table[row : row + 100].to_csv(index=False, header=not row % 1000).encode())
            )
    return folder


def test_a_recorded_folder_is_read_as_written_around_damage_and_as_it_grows(tmp_path):
    table = saved.clean()[:3000].fillna({"lat": 0, "lon": 0})
    drive = Drive(record(tmp_path / "a", table, ended=None))
    _, middle, last = files.chunk_paths(drive.path)
    whole = last.read_bytes()
    middle.write_bytes(middle.read_bytes()[:-50] + bytes(50))
    last.write_bytes(whole[:-50])
    np.testing.assert_array_equal(drive.samples().lat, table["lat"].iloc[np.r_[:1900, 2000:2900]])
    assert [note.split()[0] for note in drive.notes] == [middle.name]
    last.write_bytes(whole)
    assert len(drive.samples()) == 2900


def test_a_training_drive_is_known_again_as_an_imported_file(tmp_path):
    folder, model = record(tmp_path / "a", saved.clean(), ended="parked"), tmp_path / "m"
    spans = [Span(START_S + at, START_S + at + 40, "surface", name) for at, name in ((0, "a"), (40, "b"))]
    write_labels(tmp_path / "a.labels.csv", spans)
    run(main, "fit", folder, "--preset", "paper", "--out", model)
    run(main, "import", folder, "--out", copy := tmp_path / "b.csv.gz")
    assert Drive(copy).info.id != Drive(folder).info.id
    assert "was fitted on it" in run(main, "evaluate", copy, "--model", model, status=1).stderr


def test_buttons_give_labels_until_there_is_a_label_file(tmp_path):
    table = saved.clean()
    table["event-button"] = (table.index // 8 == 200) * 1
    drive = Drive(record(tmp_path / "a", table, ended="parked"))
    assert Span(START_S + 32, START_S + 32, "event", "pothole") in drive.labels()
    spans = [
        Span(START_S, START_S + 5, "surface", "smooth"),
        Span(START_S + 900, START_S + 905, "surface", "smooth"),
    ]
    write_labels(tmp_path / "a.labels.csv", spans)
    assert drive.labels() == spans
    assert "outside the drive: 1" in drive.notes[0]
    write_labels(tmp_path / "a.labels.csv", [Span(0, 5, "surface", "smooth")])
    with pytest.raises(RoadpulseError, match="every label lies outside"):
        drive.labels()


def test_a_file_longer_than_what_is_kept_streams_the_same_samples(tmp_path, monkeypatch):
    path = saved.own(tmp_path, saved.clean())
    whole = Drive(path)
    expected = whole.info, whole.samples().time_s
    monkeypatch.setattr(native, "PIECE_BYTES", 50_000)
    monkeypatch.setattr(reading, "KEPT_ROWS", 2000)
    drive = Drive(path)
    assert len(list(drive.blocks())) > 5
    assert (drive.info, drive.reading.is_streamed) == (expected[0], True)
    np.testing.assert_array_equal(drive.samples().time_s, expected[1])


def test_only_drives_are_found_in_a_folder_and_each_once(tmp_path):
    table = saved.clean()[:500]
    save(tmp_path / "b.csv", table)
    record(tmp_path / "car", table, "parked")
    record(tmp_path / ".partial", table, "parked")
    record(tmp_path / "emptied", table[:0], "parked")
    for name in ("b.labels.csv", "found.csv", "found.jsonl", "x.model", "x.mp4", "x.gpx", "notes.txt"):
        (tmp_path / name).write_text("start,end,kind,label\n")
    assert [drive.name for drive in open_drives([tmp_path, tmp_path / "car"])] == ["b", "car"]


def test_import_goes_on_past_a_bad_drive_and_overwrites_nothing(tmp_path):
    table, out = saved.clean()[:500], tmp_path / "out"
    (tmp_path / "bad.csv").write_text("a,b,c,d\n1,2,3,4\n")
    good = save(tmp_path / "good.csv", table)
    assert "--column" in run(main, "import", tmp_path / "bad.csv", good, "--out", out, status=1).stderr
    run(main, "import", good, "--out", out)
    save(good, table[:400])
    assert "there already" in run(main, "import", good, "--out", out, status=1).stderr
    assert len(Drive(out / "good.csv.gz").samples()) == 500


def test_a_second_import_keeps_the_labels_and_says_so(tmp_path):
    path, out = save(tmp_path / "run.csv", saved.clean()[:500].assign(m=2)), tmp_path / "out"
    assert "its own codes" in run(main, "label", path).stdout
    run(main, "import", path, "--out", out)
    assert "not written" not in run(main, "import", path, "--out", out).stderr
    assert "not written" in run(main, "import", path, "--out", out, "--surface-codes", "2=smooth").stderr
    assert [span.label for span in Drive(out / "run.csv.gz").labels()] == ["2"]


def test_a_numbered_class_is_not_mistaken_for_an_entry(tmp_path):
    path = save(tmp_path / "run.csv", saved.clean()[:600].assign(m=np.repeat([2, 3, 2], 200)))
    assert "label:2" in run(main, "label", path, "--reassign", "2=smooth", status=1).stderr
    run(main, "label", path, "--reassign", "label:2=smooth", "--reassign", "2-2=unpaved")
    assert [span.label for span in Drive(path).labels()] == ["smooth", "unpaved", "smooth"]


def test_inspect_reports_each_fault(tmp_path):
    table = saved.clean().drop(index=range(2000, 2100), columns=saved.GYRO)
    table.loc[[500, 900, 1300], "z-accel"] = 19.6 * 2
    table.loc[table["lat"].dropna().index[70], "lat"] += 0.01
    path = save(tmp_path / "a.csv", table)
    write_labels(
        tmp_path / "a.labels.csv", [Span(START_S + it, START_S + it, "event", "pothole") for it in (5, 9)]
    )
    found = json.loads(run(main, "inspect", path, "--json").stdout)
    assert (found["samples"], found["rate_hz"], found["gyro"]) == (len(table), 50, False)
    assert found["gaps"] == {"count": 1, "seconds": 2.02, "longest_s": 2.02}
    assert (found["clipped_samples"], found["fixes"]["jumps"]) == (3, 2)
    assert found["labels"] == {"event": {"pothole": 2}}
    slow = save(tmp_path / "slow.csv", table[::10])
    assert "samples a second, not 5" in run(main, "inspect", slow).stdout


def test_inspect_finds_a_real_mounting(data):
    mounting = json.loads(run(main, "inspect", data / "mounting", "--json").stdout)["mounting"]
    assert np.dot(mounting["forward"], (-0.989, -0.093, 0.118)) > np.cos(np.radians(3))
    assert np.dot(mounting["up"], (0.118, 0.011, 0.993)) > np.cos(np.radians(3))
