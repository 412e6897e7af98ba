"""A drive as people save it gives the clean file's samples, or a message that names the cause."""

import gzip
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadpulse.errors import RoadpulseError
from tests.support import drive_files as saved
from tests.support.drive_files import ACCEL, GYRO, START_S, axes, dates, save
from trainer.drives import Drive, ReadOptions


@pytest.fixture
def table():
    return saved.clean()[:1500]


def with_cells(table, row, **cells):
    table.loc[row, list(cells)] = list(cells.values())
    return table


TEXTS = {
    "german": lambda text: text.replace(",", ";").replace(".", ","),
    "windows": lambda text: "\ufeff" + text.upper().replace("\n", "\r\n"),
    "title": lambda text: "Drive, 13 May\n\n" + text.replace("\n", "\n,,,\n\n", 3),
    "torn": lambda text: text + "1715644800.0,0.1,0.",
    "power cut": lambda text: text + "\0" * 300,
    "no last line end": str.rstrip,
    "twice": lambda text: text + text,
    "spaces": lambda text: text.replace(",,,", ",nan,nan,nan").replace(",", "  "),
}
TABLES = {
    "repeated row": lambda it: pd.concat([it[:700], it[699:]]),
    "repeated time": lambda it: with_cells(it, 700, timestamp=it["timestamp"][699]),
    "backward time": lambda it: with_cells(it, 700, timestamp=START_S - 100),
    "swapped rows": lambda it: it.iloc[[1, 0, *range(2, len(it))]],
    "newest first": lambda it: it[::-1],
    "whole seconds": lambda it: it.assign(timestamp=it["timestamp"] // 1),
    "no fix as 0": lambda it: it.fillna(0),
    "no fix as -1": lambda it: it.fillna(-1),
    "milliseconds": lambda it: it.assign(timestamp=(it["timestamp"] * 1000).round()),
    "iso": lambda it: it.assign(timestamp=dates(it["timestamp"], "%Y-%m-%dT%H:%M:%S.%f-05:00", -5)),
    "american": lambda it: it.assign(timestamp=dates(it["timestamp"], "%m/%d/%Y %I:%M:%S.%f %p")),
    "month name": lambda it: it.assign(timestamp=dates(it["timestamp"], "%d-%b-%y %H:%M:%S.%f")),
}


@pytest.mark.parametrize("name", [*TEXTS, *TABLES])
def test_gives_the_clean_drive(tmp_path, table, name):
    clean = save(tmp_path / "clean.csv", table)
    if name in TEXTS:
        (tmp_path / "saved.csv").write_bytes(TEXTS[name](clean.read_text()).encode())
    else:
        save(tmp_path / "saved.csv", TABLES[name](table))
    assert Drive(tmp_path / "saved.csv").info == Drive(clean).info


def test_our_headings_do_not_hide_other_units(tmp_path, table):
    other = table.assign(**axes("{x}-accel", table[ACCEL] / 9.80665), speed=table["speed"] * 3.6)
    drive = Drive(save(tmp_path / "a.csv", other.assign(**np.degrees(table[GYRO]))))
    samples = drive.samples()
    np.testing.assert_allclose(samples.accel_mps2, table[ACCEL], atol=1e-5)
    np.testing.assert_allclose(samples.gyro_radps, table[GYRO], atol=1e-5)
    np.testing.assert_allclose(samples.speed_mps, table["speed"], atol=1e-5)
    assert all(unit in drive.notes[0] for unit in ("acceleration g", "deg/s", "km/h"))


def plain(table, **columns):
    return {"time": table["timestamp"], **axes("acc_{x}", table[ACCEL])} | columns


def flat(table, sign):
    return axes("acc_{x}", table[ACCEL] - table[ACCEL].mean() + [0, 0, sign * 9.8])


DOUBTS = {
    "--add-gravity": (lambda it: plain(it, **flat(it, 0)), {"add_gravity": "z", "accel_unit": "m/s2"}),
    "--speed-unit": (lambda it: plain(it, speed=50), {"speed_unit": "km/h"}),
    "--time-unit": (lambda it: plain(it, time=it.index), {"time_unit": "ms"}),
    "--gyro-unit": (lambda it: plain(it, gyro_x=2, gyro_y=0, gyro_z=0), {"gyro_unit": "deg/s"}),
    "--gravity": (lambda it: plain(it, **flat(it, -1), **it[GYRO]), {"gravity": "down"}),
    "--date-order": (
        lambda it: plain(it, time=dates(it["timestamp"], "01/02/2024 %H:%M:%S.%f")),
        {"date_order": "day-first"},
    ),
    "--column timestamp": (
        lambda it: {"when": it["timestamp"], **it[ACCEL]},
        {"columns": (("timestamp", "When"),)},
    ),
    "--column x-accel": (
        lambda it: plain(it, **axes("seat_acc_{x}", it[ACCEL])),
        {"columns": tuple((f"{x}-accel", f"seat_acc_{x}") for x in "xyz")},
    ),
}


@pytest.mark.parametrize("option", DOUBTS)
def test_doubt_names_the_option_that_settles_it(tmp_path, table, option):
    change, options = DOUBTS[option]
    path = save(tmp_path / "a.csv", change(table))
    with pytest.raises(RoadpulseError, match=option):
        Drive(path).samples()
    samples = Drive(path, ReadOptions(**options)).samples()
    assert len(samples) == len(table)
    assert np.linalg.norm(samples.accel_mps2.mean(axis=0)) == pytest.approx(9.8, abs=0.4)


def test_columns_without_a_header_are_numbered(tmp_path, table):
    path = save(tmp_path / "a.csv", table[["timestamp", *ACCEL]], header=False)
    with pytest.raises(RoadpulseError, match="no header"):
        Drive(path).samples()
    columns = tuple(zip(["timestamp", *ACCEL], "1234", strict=True))
    np.testing.assert_array_equal(Drive(path, ReadOptions(columns)).samples().accel_mps2, table[ACCEL])


@pytest.mark.parametrize("pattern", [None, "%H:%M:%S.%f", "%M:%S.%f"])
def test_clocks_go_on_past_midnight(tmp_path, pattern):
    table = saved.clean()[1000:2000]
    time = dates(table["timestamp"], pattern) if pattern else table["timestamp"] % 86_400
    samples = Drive(save(tmp_path / "a.csv", plain(table, time=time))).samples()
    np.testing.assert_allclose(np.diff(samples.time_s), 0.02, atol=1e-5)


def test_start_dates_a_file_of_elapsed_time(tmp_path, table):
    path = save(tmp_path / "a.csv", plain(table, time=table.index * 20))
    assert Drive(path).info.utc_offset_s is None
    dated = Drive(path, ReadOptions(start="2024-05-14T01:59:30+02:00"))
    np.testing.assert_array_equal(dated.samples().time_s, table["timestamp"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda it: it.assign(timestamp=it["timestamp"] - 5.01 * (it.index >= 700)),
            "line 702: the clock goes back",
        ),
        (lambda it: it.assign(timestamp=dates(it["timestamp"] + 15, "%d.%m.%Y %H:%M")), "lost their seconds"),
        (lambda it: with_cells(it.astype(object), 5, speed="#DIV/0!"), "line 7: the speed '#DIV/0!'"),
        (lambda it: it.assign(lat=it["lat"] * 100), "not degrees"),
        (lambda it: it.assign(timestamp=it["timestamp"] - 3600 * (it.index >= 700)), "back by 3600 s"),
        (lambda it: it.assign(format=2), "format 2 is too new"),
        (lambda it: it[:0], "no row"),
    ],
)
def test_refusals_name_the_cause(tmp_path, table, change, cause):
    with pytest.raises(RoadpulseError, match=cause):
        Drive(save(tmp_path / "a.csv", change(table))).samples()


def test_archives_that_unpack_to_filler_or_end_early_are_refused(tmp_path, table):
    text = table.to_csv(index=False).encode()
    (tmp_path / "short.csv.gz").write_bytes(gzip.compress(text)[:-2000])
    (tmp_path / "line.csv.gz").write_bytes(gzip.compress(b"0" * 10**7))
    with zipfile.ZipFile(tmp_path / "filler.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Accelerometer.csv", b"\n" * 7 * 10**7)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(5 * 10**9)
    causes = {"short.csv.gz": "cut short", "line.csv.gz": "1 MB", "filler.zip": "unpacks", "huge.csv": "4 GB"}
    for name, cause in causes.items():
        with pytest.raises(RoadpulseError, match=cause):
            Drive(tmp_path / name).samples()


@given(
    st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 40),
            st.binary(max_size=3) | st.sampled_from([b'"', b"\n", b",", b"-", b"9e99"]),
        ),
        max_size=4,
    ),
    st.booleans(),
)
def test_damage_gives_samples_that_the_pipeline_takes_or_a_message(tmp_path_factory, edits, has_dates):
    table = saved.clean()[:150]
    text = (TABLES["iso"](table) if has_dates else table).to_csv(index=False).encode()
    for place, length, filler in edits:
        text = text[: int(place * len(text))] + filler + text[int(place * len(text)) + length :]
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes(text)
    samples = None
    with suppress(RoadpulseError):
        samples = Drive(path).samples()
    if samples is not None:
        assert (np.diff(samples.time_s) > 0).all()
        assert np.isfinite(samples.accel_mps2).all()
        assert samples.gyro_radps is None or np.isfinite(samples.gyro_radps).all()
