import random
import time

import msgspec
import pytest

from fleet import queries
from fleet.defects import judging
from fleet.derive.worker import is_derived
from fleet.handle import open_fleet
from fleet.ingest.files import import_network
from fleet.serving import serving
from roadpulse.embedded_broker import free_port
from roadpulse.hazards import Hazard, hazard_topic
from roadpulse.settings.links import Broker
from tests.support import wait_for
from tests.support.fleet import Car, rows, start, town, trip

POTHOLE = [(42.0, "pothole", 8.0)]


def test_alone_it_takes_live_runs_and_raises_and_clears_a_hazard(tmp_path):
    with serving(tmp_path / "fleet") as server, Car(Broker(server.broker_url)) as car:
        assert server.url.startswith("http://127.0.0.1:")
        car.publish("event", b"not JSON")
        car.deliver(trip(days_ago=0.2, events=POTHOLE))
        car.deliver(trip(drive="live", days_ago=0.01, events=POTHOLE)[:-9])
        server.wait_until_derived()
        [defect] = queries.defects(server.fleet)
        with Car(Broker(server.broker_url), "van-2") as later:
            hazard = msgspec.json.decode(
                wait_for(lambda: later.hazards)[hazard_topic(defect.id)], type=Hazard
            )
        assert (hazard.label, hazard.heading_deg) == ("pothole", pytest.approx(90, abs=1))
        assert hazard.expires_utc > time.time()
        wait_for(lambda: car.hazards)
        queries.add_verdict(server.fleet, defect.id, "repaired", "engineer")
        wait_for(lambda: not car.hazards)
        assert queries.overview(server.fleet).set_aside == 1


def test_hazards_expire_and_outlive_a_broker_but_not_their_cause(tmp_path, mosquitto, monkeypatch):
    swerve = {"days_ago": 0.01, "events": [(42.0, "avoidance_left")]}
    with Car(mosquitto.broker) as car:
        car.connection.client.publish(hazard_topic("forgotten"), b"{}", 1, retain=True).wait_for_publish()
    with serving(tmp_path / "fleet", broker=mosquitto.broker) as server:
        for name in ("van-1", "van-2"):
            with Car(mosquitto.broker, name) as car:
                car.deliver(trip(name, name, **swerve))
        server.wait_until_derived()
        expected = [hazard_topic(queries.defects(server.fleet)[0].id)]
        for _ in range(2):
            with Car(mosquitto.broker) as car:
                wait_for(lambda: list(car.hazards) == expected)
            mosquitto.kill()
            mosquitto.start()
        with Car(mosquitto.broker) as car:
            wait_for(lambda: car.hazards)
            later = time.time() + judging.SWERVE_HAZARD_S + 3600
            monkeypatch.setattr("fleet.derive.hazards.time", type("Clock", (), {"time": lambda: later}))
            wait_for(lambda: not car.hazards)


def test_nothing_is_lost_or_counted_twice_when_everything_is_killed(tmp_path, mosquitto, database, request):
    folder, length_m = tmp_path / "fleet", 30_000
    options = "--folder", folder, "--port", free_port(), "--broker", mosquitto.url
    options += "--login", mosquitto.username, mosquitto.password
    findings = trip(length_m=length_m, events=[(float(time_s), "pothole") for time_s in range(42, 2900, 100)])
    jumbled = random.Random(0).sample(findings[:900] * 2, 1500)
    with open_fleet(folder, create=True, database=database) as fleet, Car(mosquitto.broker) as car:
        import_network(fleet, town(tmp_path, length_m))
        processes = [start(*options)]
        try:
            car.send(findings[:100] + jumbled)
            promised = wait_for(lambda: car.receipts.get(("d1", "run")))
            processes[0].kill()
            processes[0].wait()
            assert rows(fleet, "findings") >= promised
            car.send(findings[900:1300])
            processes.append(start(*options))
            car.send(findings[1300:1600])
            mosquitto.kill()
            if database:
                request.getfixturevalue("postgres").stop()
            mosquitto.start()
            if database:
                request.getfixturevalue("postgres").start()
                processes.append(
                    start("--only", "work", "--folder", tmp_path / "worker", "--database", database)
                )
            car.deliver(findings)
            car.send(jumbled[:50])
            wait_for(lambda: is_derived(fleet))
        finally:
            for process in processes:
                process.terminate()
            statuses = [process.wait() for process in processes]
        assert set(statuses[1:]) == {0}
        assert rows(fleet, "findings") == len(findings)
        passes = queries.conditions(fleet).passes
        assert (passes.max(), passes.sum()) == (1, len(passes) / 2)
        assert [(each.hits, each.passes) for each in queries.defects(fleet)] == [(1, 1)] * 29
