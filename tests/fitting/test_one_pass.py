"""Classifying a file while it is surveyed gives what surveying it first does."""

import pandas as pd
import pytest

from simulator.drive import simulate
from trainer import one_pass
from trainer.classify import Run
from trainer.drives import Drive
from trainer.importers import native


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    simulate(3, 16, rate_hz=50).save(folder := tmp_path_factory.mktemp("long"))
    return pd.read_csv(folder / "drive-3.csv.gz")


def rows_swapped_near_the_end(table):
    return pd.concat([table[:-900], table[-600:], table[-900:-600]])


def gps_time_only_near_the_end(table):
    return table.assign(**{"gps-timestamp": (table["gps-timestamp"] + 3600).where(table.index > 47_000)})


def never_calibrated(table):
    return table.drop(columns=["lat", "lon", "speed", "x-gyro", "y-gyro", "z-gyro"])


@pytest.mark.parametrize(
    ("change", "once"),
    [
        (pd.DataFrame.copy, True),
        (rows_swapped_near_the_end, False),
        (gps_time_only_near_the_end, False),
        (never_calibrated, False),
    ],
)
def test_the_findings_are_the_same(table, change, once, tmp_path, monkeypatch):
    change(table).to_csv(path := tmp_path / "a.csv", index=False)
    monkeypatch.setattr(native, "PIECE_BYTES", 100_000)
    monkeypatch.setattr(one_pass, "KEPT_ROWS", 44_000)
    assert bool(one_pass.in_one_pass(path, lambda calibration, offset_s, blocks: list(blocks))) == once
    surveyed, unread = Drive(path), Drive(path)
    assert surveyed.info.id
    assert list(Run(unread)) == list(Run(surveyed))
    assert unread.info == surveyed.info
