import subprocess
import sys
from collections import defaultdict

import msgspec
import pytest

from logger.cli import main
from logger.courier import outbox
from roadpulse.embedded_broker import embedded_broker, free_port
from roadpulse.messages import Receipt
from roadpulse.settings.links import Broker, Server
from roadpulse.settings.writing import write_settings
from tests.support import run, wait_for
from tests.support.cards import VEHICLE, Card, Listener


@pytest.fixture
def card(tmp_path):
    return Card(tmp_path)


@pytest.fixture
def listener(mosquitto):
    with Listener(mosquitto.broker) as listener:
        yield listener


@pytest.fixture
def with_server(mosquitto, monkeypatch):
    """Settings under which only receipts count. Nothing listens for uploads."""
    monkeypatch.setattr(outbox, "PATIENCE_S", 0.3)
    monkeypatch.setattr(outbox, "LONGEST_PATIENCE_S", 0.3)
    return {"broker": mosquitto.broker, "server": Server(f"http://127.0.0.1:{free_port()}")}


class Receipts:
    """Answers as the fleet server does, except for the findings that `loses` picks."""

    def __init__(self, listener, loses=lambda finding: False):
        self.stored, self.listener, self.loses = defaultdict(set), listener, loses
        listener.on_finding = self.take

    def take(self, finding):
        if not self.loses(finding):
            stored = self.stored[finding.drive]
            stored.add(finding.sequence)
            unbroken = next(number for number in range(len(stored) + 1) if number + 1 not in stored)
            self.listener.publish(
                "receipt", msgspec.json.encode(Receipt(finding.drive, finding.run, unbroken))
            )


def confirmed(recording):
    path = recording.folder / "courier.json"
    return (
        path.exists() and recording.ledger.classified and recording.ledger.sent == recording.ledger.findings
    )


def test_findings_wait_offline_and_then_go_once(card, mosquitto):
    recordings = [card.drive(60), card.drive(), card.drive()]
    mosquitto.kill()
    offline = card.deliver(broker=mosquitto.broker)
    expected = [finding for recording in recordings for finding in recording.findings]
    assert (offline.unsent_findings, offline.faults, offline.broker_connected) == (len(expected), [], False)
    mosquitto.start()
    with Listener(mosquitto.broker) as listener:
        assert card.deliver(broker=mosquitto.broker).unsent_findings == 0
        card.deliver(broker=mosquitto.broker)
        wait_for(lambda: sum(not status.online for status in listener.statuses) == 2)
    assert sorted(listener.findings, key=lambda f: (f.drive, f.sequence)) == expected
    assert listener.statuses[-1].last_drive.id == recordings[-1].info.id


def test_a_broker_that_comes_back_gets_the_rest(card, mosquitto):
    with card.courier(broker=mosquitto.broker) as courier:
        recording = card.start_drive(30).write(10)
        assert courier.wait_until_idle(60).broker_connected
        mosquitto.kill()
        recording.close()
        wait_for(lambda: courier.health.unsent_findings)
        mosquitto.start()
        wait_for(lambda: confirmed(recording))


def test_the_embedded_broker_serves_too(card):
    recording = card.drive()
    with embedded_broker() as url, Listener(Broker(url)) as listener:
        card.deliver(broker=Broker(url))
        wait_for(lambda: len(listener.findings) == len(recording.findings))
    assert sorted(listener.findings, key=lambda finding: finding.sequence) == recording.findings


def test_a_wrong_password_is_reported_as_such(card, mosquitto):
    recording = card.drive()
    health = card.deliver(broker=Broker(mosquitto.url, mosquitto.username, "guess"))
    assert "wrong user name or password" in health.faults[0]
    assert health.unsent_findings == len(recording.findings)


def test_with_a_server_an_acknowledgement_is_not_enough(card, listener, with_server):
    recording = card.drive(200)
    card.deliver()
    health = card.deliver(**with_server)
    assert health.unsent_findings == len(recording.findings) > outbox.WINDOW
    assert max(finding.sequence for finding in listener.findings) <= outbox.WINDOW
    Receipts(listener)
    with card.courier(**with_server):
        wait_for(lambda: confirmed(recording))


def test_findings_that_a_full_broker_queue_dropped_are_sent_again(card, mosquitto, with_server):
    """The broker acknowledges them all, and keeps five for the absent server."""
    mosquitto.kill()
    mosquitto.config.write_text(
        mosquitto.config.read_text() + "max_queued_messages 5\nmax_inflight_messages 5\n"
    )
    mosquitto.start()
    with Listener(mosquitto.broker, client_id="server", clean_session=False):
        pass
    recording = card.drive(60)
    card.deliver(**with_server)
    server = Listener(mosquitto.broker, client_id="server", clean_session=False)
    receipts = Receipts(server)
    with server:
        assert len(server.findings) < len(recording.findings)
        with card.courier(**with_server):
            wait_for(lambda: confirmed(recording))
    assert receipts.stored[recording.info.id] == {finding.sequence for finding in recording.findings}


def test_drives_that_the_server_never_confirms_do_not_block_another(card, listener, with_server):
    *_, wanted, _ = [card.drive() for _ in range(outbox.DRIVES_AT_ONCE + 2)]
    Receipts(listener, loses=lambda finding: finding.drive != wanted.info.id)
    with card.courier(**with_server):
        wait_for(lambda: confirmed(wanted))


def test_a_server_restored_from_a_backup_gets_what_it_lost(card, listener, with_server):
    recording, receipts = card.drive(), Receipts(listener)
    with card.courier(**with_server):
        wait_for(lambda: confirmed(recording))
        everything = receipts.stored.pop(recording.info.id)
        listener.publish("receipt", b"\xff not a receipt")
        receipts.take(recording.findings[0])
        wait_for(lambda: receipts.stored[recording.info.id] == everything)


def test_resend_sends_the_named_drive_again_and_mends_its_file(card, mosquitto, listener):
    first, second = card.drive(), card.drive()
    card.deliver(broker=mosquitto.broker)
    expected = first.findings
    wait_for(lambda: len(listener.findings) == len(expected + second.findings))
    listener.findings.clear()
    (first.folder / "findings.jsonl").write_bytes(bytes(300))
    assert "no drive '7'" in run(main, "resend", "7", "--state", card.paths.state, status=1).output
    run(main, "resend", "1", "--state", card.paths.state)
    card.deliver(broker=mosquitto.broker)
    wait_for(lambda: len(listener.findings) == len(expected))
    assert listener.findings == expected


def test_a_killed_courier_leaves_its_will_and_then_carries_on(card, mosquitto, listener):
    write_settings(card.paths.settings, {"vehicle": VEHICLE, "broker": mosquitto.broker})
    recording = card.start_drive(30).write(20)
    command = [sys.executable, "-m", "logger", "run", "--only", "courier", "--state", card.paths.state]
    with subprocess.Popen(command) as process:
        try:
            wait_for(lambda: listener.findings)
        finally:
            process.kill()
    wait_for(lambda: not listener.statuses[-1].online)
    assert listener.statuses[-2].model.id == recording.ledger.model
    recording.close()
    card.deliver(broker=mosquitto.broker)
    wait_for(lambda: listener.findings[-1].last)
    assert {finding.id: finding for finding in listener.findings} == {f.id: f for f in recording.findings}
    assert all(finding in recording.findings for finding in listener.findings)
