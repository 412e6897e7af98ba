"""The courier's part when the car starts and stops: the clock before TLS, and the wait for a network."""

import time

import pytest

from fleet.hosting.certificates import write_certificates
from logger.courier import clock, courier
from logger.health import RecorderHealth, write_health
from roadpulse.embedded_broker import free_port
from roadpulse.settings.links import Broker
from tests.support import wait_for
from tests.support.cards import Card

DAY_S = 86_400


@pytest.fixture
def card(tmp_path, monkeypatch):
    monkeypatch.setattr(clock, "NTP_MARK", tmp_path / "synchronized")
    monkeypatch.setattr(clock, "RECORDER_START_S", 0)
    monkeypatch.setattr(courier, "RECORDER_START_S", -10)
    monkeypatch.setattr("logger.health.STALE_S", 600)
    card = Card(tmp_path / "card")
    card.paths.runtime.mkdir(parents=True)
    return card


@pytest.fixture
def tls(mosquitto, tmp_path):
    write_certificates(tmp_path / "tls", ["127.0.0.1"])
    mosquitto.kill()
    with mosquitto.config.open("a") as config:
        config.write(f"certfile {tmp_path}/tls/server.pem\nkeyfile {tmp_path}/tls/server.key\n")
    mosquitto.start()
    authority = (tmp_path / "tls" / "ca.pem").read_text()
    return Broker(f"mqtts://127.0.0.1:{mosquitto.port}", mosquitto.username, mosquitto.password, authority)


def recorder(state="recording", gps_ahead_s=None):
    offset_s = None if gps_ahead_s is None else time.time() + gps_ahead_s - time.monotonic()
    return RecorderHealth(monotonic_s=time.monotonic(), state=state, utc_less_monotonic_s=offset_s)


def test_no_tls_until_the_clock_agrees_with_gps(card, tls):
    recording = card.drive()
    write_health(card.paths.recorder_health, recorder())
    with card.courier(broker=tls) as running:
        for gps_ahead_s in (None, 3 * DAY_S):
            write_health(card.paths.recorder_health, recorder(gps_ahead_s=gps_ahead_s))
            health = running.wait_until_idle(60)
            assert (health.broker_connected, health.unsent_findings) == (False, len(recording.findings))
        write_health(card.paths.recorder_health, recorder(gps_ahead_s=0))
        assert running.wait_until_idle(60).unsent_findings == 0


def test_ntp_a_replay_or_no_recorder_ends_the_wait(card):
    assert clock.clock_is_set(None, running_s=5)
    assert clock.clock_is_set(recorder(gps_ahead_s=-900 * DAY_S), running_s=5)
    assert not clock.clock_is_set(recorder(), running_s=9999)
    clock.NTP_MARK.touch()
    assert clock.clock_is_set(recorder(), running_s=0)


def test_an_unknown_certificate_is_a_fault(card, tls):
    (fault,) = card.deliver(broker=Broker(tls.url, tls.username, tls.password)).faults
    assert "certificate is not trusted" in fault


def test_after_the_ignition_it_looks_for_a_network_before_it_lets_the_power_go(card, monkeypatch):
    recording = card.drive()
    write_health(card.paths.recorder_health, recorder("leaving"))
    with card.courier(broker=Broker(f"mqtt://127.0.0.1:{free_port()}")) as running:
        assert running.wait_until_idle(60).idle_after is None
        monkeypatch.setattr(courier, "NETWORK_PATIENCE_S", 0)
        wait_for(lambda: running.health.idle_after == recording.folder.name)
    with card.courier() as running:
        monkeypatch.setattr(courier, "NETWORK_PATIENCE_S", 600)
        assert running.wait_until_idle(60).idle_after == recording.folder.name
