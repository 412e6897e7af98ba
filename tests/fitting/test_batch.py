import gzip
import os
import shutil
import signal
from functools import partial

import pytest
from distributed import LocalCluster

from roadpulse.findings import read_findings
from tests.support import run
from trainer import batch
from trainer.classify import Run, Runs
from trainer.cli import main
from trainer.drives import Drive, open_drives
from trainer.fitting.fit import fit
from trainer.fitting.options import Options


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as started:
        yield started


def classify_but_die_once(drive, marker):
    if drive.name == "drive-2" and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return list(Run(drive))


def test_one_bad_drive_is_reported_and_the_rest_are_classified(road_folder, tmp_path):
    folder = shutil.copytree(road_folder, tmp_path / "drives")
    (folder / "drive-2.csv.gz").write_bytes(b"\x1f\x8b\x08 not a drive")
    result = run(main, "classify", folder, "--out", tmp_path / "found.jsonl", status=1)
    assert "drive-2" in result.stderr
    assert len({finding.drive for finding in read_findings(tmp_path / "found.jsonl")}) == 2


def test_a_copy_counts_once_and_is_named(road_folder, tmp_path):
    original = shutil.copy(road_folder / "drive-1.csv.gz", tmp_path / "a.csv.gz")
    (tmp_path / "b.csv").write_bytes(gzip.decompress(original.read_bytes()))
    result = run(main, "classify", tmp_path, "--out", tmp_path / "found.jsonl")
    assert f"b.csv: Passed over, since it is the same drive as {original}" in result.stderr
    assert list(read_findings(tmp_path / "found.jsonl")) == list(Run(Drive(original)))


def test_processes_give_the_same_findings(road_folder, monkeypatch):
    alone = list(Runs(open_drives([road_folder])))
    monkeypatch.setattr(batch, "LARGE_BYTES", 0)
    assert list(Runs(open_drives([road_folder]))) == alone


def test_a_cluster_gives_the_same_model_and_findings_even_if_a_worker_dies(
    road_folder, paper_result, cluster, tmp_path
):
    address, drives = cluster.scheduler_address, open_drives([road_folder])
    assert fit(drives, Options(preset="paper"), cluster=address).model.id == paper_result.model.id
    run(main, "classify", road_folder, "--cluster", address, "--out", tmp_path / "found.jsonl")
    assert list(read_findings(tmp_path / "found.jsonl")) == list(Runs(drives))

    work = partial(classify_but_die_once, marker=tmp_path / "died")
    survived = batch.Batch(address).each([(drive, work) for drive in drives])
    assert [finding for _, some in survived for finding in some] == list(Runs(drives))
    assert (tmp_path / "died").exists()
