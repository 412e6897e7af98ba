import numpy as np
import pytest

from roadpulse.label_files import labels_path, read_labels
from roadpulse.samples import Samples
from tests.support import run
from trainer.cli import main
from trainer.drives import open_drives, write_drive_file

START_S = 1_700_000_000


@pytest.fixture
def drive(tmp_path):
    """Smooth from 2 s, potholes at 10 s and 70 s, a speed bump at 30 s."""
    since_s, noise = np.arange(80 * 50) / 50, np.random.default_rng(0).normal(size=(3, 80 * 50))

    def down(*times_s):
        return sum((since_s >= time_s) & (since_s < time_s + 0.1) for time_s in times_s)

    columns = {
        "timestamp": START_S + since_s,
        "x-accel": noise[0],
        "y-accel": noise[1],
        "z-accel": 9.8 + noise[2],
        "surface-button": down(2),
        "event-button": down(10, 30, 30.3, 70),
    }
    write_drive_file(tmp_path / "monday.csv.gz", Samples.from_columns(columns))
    return tmp_path / "monday.csv.gz"


def stored(drive, good=False):
    spans = [span for span in read_labels(labels_path(drive)) if (span.label == "good") == good]
    return [(round(span.start - START_S), round(span.end - START_S), span.label) for span in spans]


def test_listing_numbers_the_entries_and_writes_nothing(drive):
    lines = [line.split() for line in run(main, "label", drive).stdout.splitlines()]
    assert lines[2] == ["1", "0:02.0", "78.0", "s", "surface", "smooth"]
    assert lines[5] == ["4", "1:10.0", "press", "event", "pothole"]
    assert lines[6][:3] == ["and", "0.9", "min"]
    assert not labels_path(drive).exists()


def test_edits_choose_from_the_list_as_it_was_and_leave_the_recording(drive):
    recording = drive.read_bytes()
    run(
        main,
        "label",
        drive,
        "--reassign",
        "Pothole=speed_bump",
        "--reassign",
        "speed_bump==2+2",
        "--drop",
        "4",
    )
    assert stored(drive) == [(2, 80, "smooth"), (10, 10, "speed_bump"), (30, 30, "=2+2")]
    assert stored(drive, good=True) == [(5, 7, "good"), (13, 27, "good"), (33, 67, "good"), (73, 80, "good")]
    assert drive.read_bytes() == recording
    run(main, "label", drive, "--drop", "1-2,good")
    assert stored(drive) + stored(drive, good=True) == [(30, 30, "=2+2")]


def test_a_shifted_press_takes_its_surroundings_out_of_good(drive):
    run(main, "label", drive, "--shift", "4=-20")
    assert stored(drive)[-1] == (50, 50, "pothole")
    assert stored(drive, good=True)[2:4] == [(33, 47, "good"), (53, 67, "good")]
    run(main, "label", drive, "--shift", "-1")
    assert stored(drive)[:2] == [(1, 79, "smooth"), (9, 9, "pothole")]
    assert stored(drive, good=True)[2:4] == [(32, 46, "good"), (52, 66, "good")]


def test_dropping_everything_does_not_bring_the_buttons_back(drive):
    run(main, "label", drive, "--drop", "all")
    assert "unlabelled" in run(main, "label", drive).stdout


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--drop", "2", "--drop", "9"], 1, "no entry is '9'"),
        (["--drop", "potole"], 1, "pothole"),
        (["--reassign", "2="], 1, "cannot be a label"),
        (["--reassign", "2"], 2, "3=pothole"),
        (["--shift", "0,5"], 2, "decimal point"),
        (["--shift", "nan"], 1, "too far"),
    ],
)
def test_a_mistake_changes_nothing(drive, options, status, words):
    assert words in run(main, "label", drive, *options, status=status).stderr
    assert not labels_path(drive).exists()


def test_several_drives_take_names_but_not_numbers(drive):
    other = drive.with_name("tuesday.csv.gz")
    write_drive_file(other, open_drives([drive])[0].samples()[:-1])
    assert "one drive at a time" in run(main, "label", drive, other, "--drop", "2", status=1).stderr
    run(main, "label", drive, other, "--drop", "presses")
    assert stored(drive) == stored(other) == [(2, 80, "smooth")]


def test_the_card_shows_the_car_s_own_lists_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(main, "card")
    assert "railway crossing" in (tmp_path / "card.html").read_text(encoding="utf-8")
    (tmp_path / "roadpulse.toml").write_text('vehicle = "van"\n[buttons]\nevent = ["kerb", "<b>rut"]\n')
    run(main, "setup", "van")
    (tmp_path / "roadpulse.toml").unlink()
    run(main, "card", "van", "--out", "van.html")
    page = (tmp_path / "van.html").read_text(encoding="utf-8")
    assert page.index("kerb") < page.index("&lt;b&gt;rut")
    assert "pothole" not in page
    assert "passenger" in page
    assert "trainer setup" in run(main, "card", "bus", status=1).stderr
    assert ".html" in run(main, "card", "--out", "card.pdf", status=1).stderr
