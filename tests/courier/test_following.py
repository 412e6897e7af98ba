import gzip

import pytest

from logger.courier.models import install_local
from logger.courier.resend import ask_to_resend
from logger.recorder.recovery import recover
from roadpulse.drive import chunk_path, chunk_paths
from tests.support import wait_for
from tests.support.cards import Card, named_model
from trainer.classify import Run
from trainer.drives import open_drives


@pytest.fixture
def card(tmp_path):
    return Card(tmp_path)


def classified(recording, model=None):
    return list(Run(open_drives([recording.folder])[0], model))


def test_a_drive_followed_live_gives_the_findings_of_the_trainer(card):
    with card.courier() as courier:
        recording = card.start_drive(30)
        for _ in range(10):
            recording.write(3)
            assert courier.wait_until_idle(60).idle_after is None
        live = recording.findings
        recording.close()
        health = courier.wait_until_idle(60)
    assert len(live) >= 13
    assert recording.findings == classified(recording)
    assert recording.findings[-1].last
    assert (health.idle_after, health.faults) == (recording.folder.name, [])
    assert recording.ledger.totals.km == 0.75


def test_a_member_is_read_only_when_it_is_whole(card):
    recording = card.start_drive().write(5)
    member = gzip.compress(recording.members[5])
    recording.written += 1
    with card.courier() as courier, chunk_path(recording.folder, 1).open("ab", buffering=0) as file:
        for piece in (member[:100], member[100:]):
            file.write(piece)
            courier.wait_until_idle(60)
        recording.close()
        courier.wait_until_idle(60)
    assert recording.findings == classified(recording)


def test_torn_and_lost_chunks_cost_only_their_own_rows(card):
    recording = card.drive(50)
    first, second, third, *_ = chunk_paths(recording.folder)
    first.write_bytes(first.read_bytes()[:-900] + bytes(4096))
    second.write_bytes(b"")
    third.unlink()
    card.deliver()
    assert recording.findings == classified(recording)


def test_a_drive_mended_after_a_power_cut_is_read_again(card):
    recording = card.start_drive().write(9)
    path = chunk_path(recording.folder, 1)
    data = path.read_bytes()
    path.write_bytes(data[:4096] + bytes(4096) + data[8192:])
    with card.courier() as courier:
        courier.wait_until_idle(60)
        recover(card.paths.drives, recording.info)
        courier.wait_until_idle(60)
    assert recording.findings == classified(recording)


def test_after_a_crash_the_run_is_repeated_with_its_own_model_and_ids(card, tmp_path):
    for name in ("old", "new"):
        named_model(name).save(tmp_path / name)
    install_local(card.paths, tmp_path / "old")
    recording = card.start_drive(30).write(20)
    card.deliver()
    before = recording.findings
    with (recording.folder / "findings.jsonl").open("ab") as file:
        file.write(b'{"id":"torn')
    install_local(card.paths, tmp_path / "new")
    recording.close()
    following = card.drive()
    card.deliver()
    assert before
    assert recording.findings[: len(before)] == before
    assert recording.findings == classified(recording, named_model("old"))
    assert {finding.model for finding in following.findings} == {named_model("new").id}


@pytest.mark.parametrize("harm", ["rows", "info", "no info"])
def test_one_bad_drive_does_not_block_the_rest(card, harm):
    bad, good = card.drive(), card.drive()
    if harm == "rows":
        chunk_path(bad.folder, 2).write_bytes(gzip.compress(b"1,49.123456 north,3\n"))
    elif harm == "info":
        (bad.folder / "drive.json").write_bytes(bytes(100))
    else:
        (bad.folder / "drive.json").unlink()
    (fault,) = card.deliver().faults
    assert bad.folder.name in fault
    assert "49.12" not in fault
    assert good.findings[-1].last


def test_resend_tries_a_failed_drive_again(card):
    recording = card.drive()
    whole = chunk_path(recording.folder, 2).read_bytes()
    chunk_path(recording.folder, 2).write_bytes(gzip.compress(b"1,2,three\n"))
    assert card.deliver().faults
    chunk_path(recording.folder, 2).write_bytes(whole)
    ask_to_resend(card.paths, [])
    assert card.deliver().faults == []
    assert recording.findings == classified(recording)


def test_the_calibration_is_remembered_from_the_newest_drive(card):
    card.drive(12), card.drive(30)
    card.deliver()
    remembered = card.paths.calibration.read_text()
    card.paths.calibration.unlink()
    alone = Card(card.paths.state / "alone")
    alone.drive(30)
    alone.deliver()
    assert remembered == alone.paths.calibration.read_text()
    assert '"state":"level"' in remembered


def test_finished_drives_are_not_read_again(card):
    old = card.drive()
    card.deliver()
    for path in chunk_paths(old.folder):
        path.write_bytes(gzip.compress(b"not rows\n"))
    with card.courier() as courier:
        new = card.drive()
        wait_for(lambda: courier.health.idle_after == new.folder.name)
    assert old.ledger.failure is None
    assert old.findings[-1].last
