import shutil
from types import SimpleNamespace

import pytest

from logger.courier import card as space
from roadpulse.archive import drive_digest, file_digests
from roadpulse.drive import chunk_paths
from roadpulse.embedded_broker import free_port
from roadpulse.settings.links import Broker
from tests.support.cards import Card


@pytest.fixture
def card(tmp_path):
    (tmp_path / "copied").mkdir()
    return Card(tmp_path)


@pytest.fixture
def leave_room_for(card, monkeypatch):
    """Makes the card so small that only so many drives' samples fit."""

    def shrink(count, short_of_bytes=space.RESERVE_BYTES):
        def usage(path):
            held = len(list(card.paths.drives.glob("*/000001.csv.gz")))
            return SimpleNamespace(free=short_of_bytes + count - held)

        monkeypatch.setattr(shutil, "disk_usage", usage)

    return shrink


def mark_copied(card, recording):
    (card.paths.state / "copied" / recording.folder.name).write_text(
        drive_digest(file_digests(recording.folder))
    )


def test_copied_drives_go_first_and_labelled_ones_never(card, leave_room_for):
    labelled, by_file, misread = card.drive(press_at_s=5), card.drive(), card.drive(press_at_s=5)
    older, newer, copied, newest = card.drive(), card.drive(), card.drive(press_at_s=5), card.drive()
    by_file.folder.with_name(f"{by_file.folder.name}.labels.csv").touch()
    mark_copied(card, copied)
    (card.paths.state / "copied" / misread.folder.name).write_text("0" * 64)
    assert card.deliver().faults == []
    left = [copied, older, newer]
    for count in (6, 5, 4):
        leave_room_for(count)
        assert card.deliver().faults == []
        assert not left.pop(0).folder.exists()
        assert all(recording.folder.exists() for recording in left)
    leave_room_for(0, short_of_bytes=0)
    assert "trainer pull" in card.deliver().faults[0]
    assert all(len(chunk_paths(kept.folder)) == 2 for kept in (labelled, by_file, misread, newest))


def test_unsent_findings_outlast_their_samples(card, leave_room_for):
    away = Broker(f"mqtt://127.0.0.1:{free_port()}")
    old, _ = card.drive(), card.drive()
    card.deliver(broker=away)
    findings = old.findings
    leave_room_for(0)
    card.deliver(broker=away)
    assert (chunk_paths(old.folder), old.findings) == ([], findings)
    leave_room_for(0, short_of_bytes=space.LAST_RESERVE_BYTES)
    card.deliver(broker=away)
    assert not old.folder.exists()
