"""Against the real fleet server, on loopback."""

import gzip
import re
import shutil
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import sqlalchemy as sa

from fleet.api.listening import listening
from fleet.cli import main as road_fleet
from fleet.handle import open_fleet
from fleet.serving import serving
from fleet.store.tables import runs
from logger.courier import Courier, clock, uploader
from roadpulse.archive import Archive, UnreachableError, file_digests
from roadpulse.drive import chunk_path, chunk_paths
from roadpulse.embedded_broker import free_port
from roadpulse.geo import distance_m
from roadpulse.settings import load_settings
from roadpulse.settings.links import EVERYWHERE, Server, Zone
from tests.support import run, wait_for
from tests.support.cards import START, VEHICLE, Card, named_model
from trainer.cars.ship import ship
from trainer.cli import main as trainer
from trainer.drives import open_drives


@pytest.fixture
def card(tmp_path):
    return Card(tmp_path / "card")


@pytest.fixture
def archive(tmp_path):
    with open_fleet(tmp_path / "fleet", create=True) as fleet, listening(fleet, "127.0.0.1", 0) as port:
        yield SimpleNamespace(server=Server(f"http://127.0.0.1:{port}"), folder=fleet.folder.drives / VEHICLE)


@pytest.fixture
def puts(monkeypatch):
    """Notes each file that is sent. `before` may hold it up or cut the network."""
    put, puts = Archive.put, SimpleNamespace(sent=[], before=lambda drive, name: None)

    def watched(self, vehicle, drive, name, data):
        puts.before(drive, name)
        put(self, vehicle, drive, name, data)
        puts.sent.append((drive, name))

    monkeypatch.setattr(Archive, "put", watched)
    return puts


def test_closed_drives_go_up_labelled_first_and_come_down_unchanged(card, archive, puts, tmp_path):
    plain, labelled, running = card.drive(), card.drive(press_at_s=5), card.start_drive().write(11)
    card.deliver()
    assert card.deliver(server=archive.server).unsent_drives == 0
    assert [drive for drive, name in puts.sent if name == "drive.json"] == [labelled.info.id, plain.info.id]
    assert not (archive.folder / running.info.id).exists()
    pull = ["pull", "--server", archive.server.url, "--out", tmp_path / "out"]
    assert "2 fetched" in run(trainer, *pull).output
    assert "0 fetched, 2 already here" in run(trainer, *pull).output
    for recording in (plain, labelled):
        assert recording.ledger.uploaded == "whole"
        assert file_digests(tmp_path / "out" / VEHICLE / recording.info.id) == file_digests(recording.folder)


def test_an_upload_resumes_after_the_network_went(card, archive, puts, monkeypatch):
    def cut(drive, name):
        if len(puts.sent) == 2:
            raise UnreachableError("out of range")

    monkeypatch.setattr(uploader, "RETRY_S", 0.1)
    recording, puts.before = card.drive(40), cut
    with card.courier(server=archive.server) as courier:
        health = courier.wait_until_idle(60)
        assert (health.unsent_drives, health.faults) == (1, [])
        puts.before = lambda drive, name: None
        wait_for(lambda: recording.ledger.uploaded == "whole")
    assert [name for _, name in puts.sent] == list(file_digests(recording.folder))


def test_stopping_does_not_wait_for_an_upload(card, archive, puts):
    recording, begun, released = card.drive(40), threading.Event(), threading.Event()
    puts.before = lambda drive, name: (begun.set(), released.wait(60))
    with card.courier(server=archive.server):
        assert begun.wait(60)
    released.set()
    wait_for(lambda: not any(thread.name == "upload" for thread in threading.enumerate()))
    assert (len(puts.sent), recording.ledger.uploaded) == (1, "no")


def test_a_drive_that_cannot_be_uploaded_does_not_block_the_next(card, archive):
    bad, good = card.drive(), card.drive()
    card.deliver()
    chunk_path(bad.folder, 3).mkdir()
    (fault,) = card.deliver(server=archive.server).faults
    assert bad.folder.name in fault
    assert (bad.ledger.uploaded, good.ledger.uploaded) == ("no", "whole")


def test_other_bytes_on_the_server_are_no_verified_copy(card, archive):
    recording = card.drive()
    with Archive(archive.server) as client:
        client.put(VEHICLE, recording.info.id, "000001.csv.gz", gzip.compress(b"other"))
    card.deliver(server=archive.server)
    assert recording.ledger.uploaded != "whole"


def test_a_redacted_upload_holds_no_zone_and_frees_no_labelled_drive(card, archive, monkeypatch):
    labelled, plain, _ = card.drive(30, press_at_s=2), card.drive(30), card.drive()
    card.deliver(server=archive.server, privacy_zones=(EVERYWHERE,))
    assert not archive.folder.exists()
    settings = {"server": archive.server, "privacy_zones": (Zone(*START, 200),)}
    card.deliver(**settings)
    (uploaded,) = open_drives([archive.folder / labelled.info.id])
    assert 200 < np.nanmin(distance_m(*START, uploaded.samples().lat, START[1])) < 430
    assert uploaded.labels()[0] == open_drives([labelled.folder])[0].labels()[0]
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
    card.deliver(**settings)
    assert (len(chunk_paths(labelled.folder)), plain.folder.exists()) == (3, False)


def test_an_enrolled_car_works_with_tls_logins_and_receipts(card, tmp_path, monkeypatch):
    monkeypatch.setattr(clock, "RECORDER_START_S", 0)
    folder, settings = tmp_path / "fleet", card.paths.settings
    ports = ["--port", free_port(), "--broker-port", free_port(), "--listen", "127.0.0.1"]
    welcome = run(road_fleet, "init", "--host", "127.0.0.1", "--folder", folder, *ports).output
    login = re.search(r"--login (\S+) (\S+)", welcome).groups()
    recordings = [card.drive(40), card.drive(12)]
    run(trainer, "setup", VEHICLE, "--settings", settings, "--zone", *START, 300)
    run(road_fleet, "enroll", VEHICLE, "--settings", settings, "--folder", folder)
    run(trainer, "setup", VEHICLE, "--settings", settings, "--login", *login)
    with serving(folder) as server, Courier(card.paths, *load_settings(settings)) as courier:
        wait_for(lambda: courier.health.idle_after and not courier.health.unsent_findings)
        assert ship(named_model("new"), VEHICLE, 60)[:2] == ("waiting", True)
        assert (courier.health.faults, courier.health.unsent_drives) == ([], 0)
        with server.fleet.database.read() as connection:
            stored = connection.execute(sa.select(runs.c.name, runs.c.unbroken, runs.c.last)).all()
        pull = ["pull", "--server", server.url, "--out", tmp_path / "out"]
        assert "certificate is not trusted" in run(trainer, *pull, status=1).output
        authority = ["--ca", server.fleet.folder.authority]
        assert "token" in run(trainer, *pull, *authority, "--token", "guess", status=1).output
        assert "0 already here" in run(trainer, *pull, *authority, "--token", login[1]).output
        assert "0 fetched" in run(trainer, *pull).output
        stranger = Card(tmp_path / "stranger")
        stranger.drive()
        guess = Server(server.url, "guess", server.fleet.folder.authority.read_text())
        with stranger.courier(server=guess) as refused:
            assert "token is missing, wrong or revoked" in wait_for(lambda: refused.health.faults)[0]
    ledgers = [recording.ledger for recording in recordings]
    assert sorted(stored) == sorted((ledger.run, ledger.sent, ledger.findings) for ledger in ledgers)
    assert (tmp_path / "out" / VEHICLE / recordings[0].info.id).is_dir()
