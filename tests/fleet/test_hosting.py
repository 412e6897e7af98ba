import hashlib
import os
import re
import signal
import ssl
import subprocess
from types import SimpleNamespace

import httpx
import pytest

from fleet import queries
from fleet.cli import main
from fleet.handle import open_fleet
from fleet.hosting.mosquitto import running_process
from fleet.serving import serving
from roadpulse.archive import Archive, RefusedError
from roadpulse.embedded_broker import free_port
from roadpulse.errors import RoadpulseError
from roadpulse.messages import topic
from roadpulse.mqtt import Connection
from roadpulse.settings import load_settings
from roadpulse.settings.links import Broker
from tests.support import program, run, wait_for
from tests.support.fleet import Car, rows, trip

INFO = b'{"id": "d1"}'


@pytest.fixture
def hosted(tmp_path, monkeypatch):
    program("mosquitto")
    folder = tmp_path / "city fleet 100%"
    monkeypatch.setenv("ROADPULSE_FLEET", str(folder))
    ports = "--port", free_port(), "--broker-port", free_port()
    printed = run(main, "init", "--host", "localhost", "--listen", "127.0.0.1", *ports).output
    cars = []
    for name in ("van-1", "van-2"):
        run(main, "enroll", name, "--settings", tmp_path / f"{name}.toml")
        settings, mistakes = load_settings(tmp_path / f"{name}.toml")
        assert (settings.vehicle, mistakes) == (name, [])
        cars.append(settings)
    password = re.search(r"Password: +(\w+)", printed)[1]
    trust = ssl.create_default_context(cadata=cars[0].server.ca_pem)
    trust.verify_flags |= ssl.VERIFY_X509_STRICT
    with httpx.Client(base_url=cars[0].server.url, verify=trust, trust_env=False) as web:
        yield SimpleNamespace(folder=folder, cars=cars, password=password, web=web)


def test_the_unit_verifies_and_the_secrets_are_private(hosted):
    unit = hosted.folder / "roadpulse-fleet.service"
    copy = hosted.folder.parent / unit.name
    copy.write_bytes(unit.read_bytes())
    verified = subprocess.run([program("systemd-analyze"), "verify", copy], capture_output=True, text=True)
    assert verified.returncode == 0
    assert unit.name not in verified.stderr
    for name in (".", "keys/ca.key", "keys/server.key", "fleet.toml", "mosquitto/passwords", "../van-1.toml"):
        assert (hosted.folder / name).stat().st_mode & 0o077 == 0
    stored = b"".join(path.read_bytes() for path in hosted.folder.rglob("*") if path.is_file())
    assert hosted.password.encode() not in stored


def test_the_web_needs_tls_and_a_login(hosted):
    web, (one, two), admin = hosted.web, hosted.cars, ("admin", hosted.password)
    with serving(hosted.folder) as server, Archive(one.server) as own, Archive(two.server) as other:
        with pytest.raises(httpx.TransportError):
            httpx.get(server.url.replace("https", "http"), trust_env=False)
        for path in ("/", "/static/main.js", "/api/v1/drives"):
            assert web.get(path).status_code == 401
            assert web.get(path, auth=("admin", "wrong")).status_code == 401
            assert web.get(path, auth=admin).status_code == 200
        assert web.get("/", auth=("van-1", one.server.token)).status_code == 403
        assert web.get("/", auth=admin, headers={"Origin": "https://elsewhere.example"}).status_code == 403

        own.put("van-1", "d1", "drive.json", INFO)
        assert other.drives() == []
        for attempt in (
            lambda: other.get("van-1", "d1", "drive.json"),
            lambda: other.put("van-1", "d2", "drive.json", INFO),
        ):
            with pytest.raises(RefusedError):
                attempt()
        file = "/api/v1/drives/van-1/d1/files/drive.json"
        assert web.get(file, headers={"Authorization": f"Bearer {hosted.password}"}).content == INFO
        assert web.put(file, auth=admin, content=INFO).status_code == 403
        run(main, "user", "admin", "--remove")
        assert web.get("/", auth=admin).status_code == 401


def test_at_the_broker_a_vehicle_reaches_only_its_own_topics(hosted):
    one, two = hosted.cars
    admin = Broker(one.broker.url, "user.admin", hosted.password, one.broker.ca_pem)
    with serving(hosted.folder) as server:
        with (
            pytest.raises(RoadpulseError, match="password"),
            Connection(Broker(admin.url, ca_pem=admin.ca_pem)),
        ):
            pass
        with (
            Car(one.broker, "van-1", [topic("van-1", "model")]) as first,
            Car(two.broker, "van-2", ["#"]) as second,
            Car(admin, "nobody", ["#"]) as user,
        ):
            for leaf in ("event", "status", "model", "receipt"):
                second.publish(leaf, b"forged", vehicle="van-1").wait_for_publish()
            second.publish("x", b"forged", vehicle="hazards").wait_for_publish()
            first.publish("model", b"its own").wait_for_publish()
            assert not first.heard
            user.publish("model", b"shipped", vehicle="van-1").wait_for_publish()
            first.deliver(trip())
            first.publish("status", b"{}")
            wait_for(lambda: topic("van-1", "status") in user.heard)
            second.deliver(trip("van-2", "d2"))
            assert first.heard == {topic("van-1", "model"): b"shipped"}
            assert set(user.heard) == {topic("van-1", "model"), topic("van-1", "status")}
            assert all("/van-2/" in name for name in second.heard)
        assert queries.overview(server.fleet).set_aside == 0


def test_a_hazard_is_posted_once(hosted):
    with serving(hosted.folder) as server, Car(hosted.cars[0].broker) as car:
        for drive in ("d1", "d2"):
            car.deliver(trip(drive=drive, events=[(42.0, "pothole")]))
        server.wait_until_derived()
        wait_for(lambda: car.hazards)
        car.heard.clear()
        car.deliver(trip(drive="d3", length_m=200))
        server.wait_until_derived()
        car.deliver(trip(drive="d4", length_m=200))
        assert not car.hazards


def test_revoking_ends_live_connections_and_a_dead_broker_is_started_again(hosted):
    one, two = hosted.cars
    with serving(hosted.folder) as server, Car(one.broker) as first, Car(two.broker, "van-2") as second:
        first.publish("status", b"{}", retain=True)
        first.deliver(trip())
        with Archive(one.server) as archive:
            archive.put("van-1", "d1", "drive.json", INFO)
            run(main, "revoke", "van-1", "--delete-data")
            with pytest.raises(RefusedError):
                archive.drives()
        wait_for(lambda: first.connection.refused)
        assert (rows(server.fleet, "findings"), list(hosted.folder.glob("drives/*"))) == (0, [])
        assert second.connection.problem is None
        os.kill(running_process(server.fleet.folder), signal.SIGKILL)
        second.deliver(trip("van-2", "d2"))
    assert running_process(server.fleet.folder) is None


def test_a_backup_restores_elsewhere_with_keys_logins_and_verdicts(hosted, tmp_path, database):
    one, backup, moved = hosted.cars[0], tmp_path / "backup.zip", tmp_path / "moved"
    with serving(hosted.folder) as server, Car(one.broker) as car, Archive(one.server) as archive:
        car.deliver(trip(events=[(42.0, "pothole")]))
        archive.put("van-1", "d1", "drive.json", INFO)
        server.wait_until_derived()
        judged = queries.add_verdict(server.fleet, queries.defects(server.fleet)[0].id, "false", "admin")
        run(main, "backup", backup)
    assert backup.stat().st_mode & 0o077 == 0
    assert "already holds" in run(main, "restore", backup, status=1).output
    (torn := tmp_path / "torn.zip").write_bytes(backup.read_bytes().replace(INFO, INFO.upper()))
    assert "damaged" in run(main, "restore", torn, "--folder", moved, "--database", database, status=1).output
    run(main, "restore", backup, "--folder", moved, "--database", database)
    with serving(moved) as server, Car(one.broker) as car, Archive(one.server) as archive:
        assert queries.defects(server.fleet) == [judged]
        assert archive.stored("van-1", "d1").files == {"drive.json": hashlib.sha256(INFO).hexdigest()}
        car.deliver(trip(drive="d2"))
        run(main, "backup", backup, "--folder", moved)
    run(main, "restore", backup, "--folder", tmp_path / "back")
    with open_fleet(tmp_path / "back") as fleet:
        assert queries.overview(fleet).drives == 2


def test_init_again_keeps_the_authority_and_enroll_keeps_other_cars_files(hosted, tmp_path):
    assert "Password" not in run(main, "init", "--host", "old.example").output
    assert "still call https://old.example" in run(main, "init", "--host", "127.0.0.1").output
    assert b"old.example" in ssl.PEM_cert_to_DER_cert((hosted.folder / "keys/server.pem").read_text())
    assert "shut out until" in run(main, "enroll", "van-2", "--settings", tmp_path / "new.toml").output
    with serving(hosted.folder):
        with pytest.raises(RoadpulseError, match="running already"), serving(hosted.folder):
            pass
        assert hosted.web.get("/", auth=("admin", hosted.password)).status_code == 200
    assert (
        "belongs to van-1"
        in run(main, "enroll", "van-3", "--settings", tmp_path / "van-1.toml", status=1).output
    )
