"""The fleet server on a made-up city of 200,000 segments, with simulated findings.

Ingest: four vans publish 40,000 findings, one a message, over TLS to the Mosquitto that `init` sets up. The
server is paused meanwhile, so that the vans' work is not counted. The clock runs from its waking until all
have receipts and are matched, clustered and learnt from. Routes have 5 m of correlated GPS error, and a
pothole every 500 m. PostgreSQL runs on the same machine, with its default settings.

A year of twenty vans: ten million random readings are written straight into the database, as 33,000 legs.
So are a million visits: a place on every tenth segment, passed 50 times and hit on a third of those passes.
"""

import itertools
import os
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.harness import Figure, best_s
from fleet import queries
from fleet.defects import Place
from fleet.derive.readings import ROW, Packed
from fleet.derive.worker import derive_all, is_derived
from fleet.handle import Fleet, open_fleet
from fleet.hosting.setup import set_up
from fleet.hosting.vehicles import enroll
from fleet.ingest.files import import_findings, import_network
from fleet.roads import Network
from fleet.store import tasks
from fleet.store.blobs import blob_version
from fleet.store.database import count_up
from fleet.store.folder import Hosting
from fleet.store.network import NETWORK
from fleet.store.places import mark_changed
from fleet.store.runs import add_vehicle
from fleet.store.tables import drives, legs, places, visits
from roadpulse.embedded_broker import LOOPBACK, free_port
from roadpulse.findings import Finding, encode_finding
from roadpulse.settings import load_settings
from tests.support import wait_for
from tests.support.fleet import DAY_S, Car, start
from tests.support.postgres import cluster
from tests.support.routes import drive, findings_along, grid_city, routes

FINDINGS, VANS = 40_000, 4
YEAR_LEGS, LEG_READINGS, YEAR_VANS = 33_000, 303, 20
PLACE_PASSES, YEAR_DRIVES = 50, 5_000
TARGET = "5,000 a second"


def measure(folder: Path) -> Iterator[Figure]:
    network = grid_city(folder, 158)
    runs = simulated_runs(network)
    count = sum(map(len, runs))
    yield from over_mqtt(folder / "sqlite", network, runs)
    with cluster() as postgres:
        yield from over_mqtt(folder / "postgresql", network, runs, postgres.new_database())
    with open_fleet(folder / "imported", create=True) as fleet:
        import_network(fleet, network)
        seconds = best_s(lambda: (import_findings(fleet, itertools.chain(*runs[1:])), derive_all(fleet)), 1)
        rate = (count - len(runs[0])) / seconds
        yield Figure("Findings imported and matched, SQLite", f"{rate:,.0f} a second", TARGET)
        yield from after_a_year(fleet, network, runs[0])


def simulated_runs(network: Network) -> list[list[Finding]]:
    rng, runs = np.random.default_rng(0), []
    for number, route in enumerate(routes(network, rng)):
        path = drive(network, route, rng).path
        events = [(float(time_s), "pothole", 8.0) for time_s in path[25::50, 0]]
        utc = time.time() - 2 * DAY_S + 3600 * number
        found = findings_along(path, f"van-{number % VANS}", f"d{number}", utc, events=events)
        found.sort(key=lambda finding: (finding.last, finding.end))
        runs.append([msgspec.structs.replace(f, id=f"d{number}/run/{n}") for n, f in enumerate(found, 1)])
        if sum(map(len, runs)) >= FINDINGS:
            break
    return runs


def over_mqtt(
    folder: Path, network: Network, runs: list[list[Finding]], database: str = ""
) -> Iterator[Figure]:
    with ExitStack() as stack:
        fleet = stack.enter_context(open_fleet(folder / "served", create=True, database=database))
        set_up(fleet, Hosting(LOOPBACK, LOOPBACK, free_port(), free_port()))
        import_network(fleet, network)
        server = start("--folder", fleet.folder.root)
        stack.callback(server.wait)
        stack.callback(server.terminate)
        cars = {}
        for name in (f"van-{number}" for number in range(VANS)):
            enroll(fleet, name, path := folder / f"{name}.toml")
            time.sleep(0.3)  # Mosquitto reads its logins again
            cars[name] = stack.enter_context(Car(load_settings(path)[0].broker, name))
        messages = [(cars[f.vehicle], f.kind, encode_finding(f)) for f in itertools.chain(*runs)]
        server.send_signal(signal.SIGSTOP)
        try:
            for sent in [car.publish(kind, payload) for car, kind, payload in messages]:
                sent.wait_for_publish()
            started_s, before_s = time.perf_counter(), cpu_s(server.pid)
        finally:
            server.send_signal(signal.SIGCONT)
        wait_for(lambda: sum(sum(car.receipts.values()) for car in cars.values()) == len(messages), 600)
        wait_for(lambda: is_derived(fleet), 600)
        seconds, busy_s = time.perf_counter() - started_s, cpu_s(server.pid) - before_s
    store, rate = "PostgreSQL" if database else "SQLite", len(messages) / seconds
    yield Figure(f"Findings ingested and matched, Mosquitto and {store}", f"{rate:,.0f} a second", TARGET)
    rate = len(messages) / busy_s
    yield Figure(f"Ingest alone, by its process's CPU time, {store}", f"{rate:,.0f} a second")


def cpu_s(process_id: int) -> float:
    fields = Path(f"/proc/{process_id}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def after_a_year(fleet: Fleet, network: Network, run: list[Finding]) -> Iterator[Figure]:
    add_a_year(fleet, len(network))
    yield Figure(
        "A year of 20 vans: all fused, as at a start", f"{best_s(lambda: queries.conditions(fleet), 1):.1f} s"
    )
    import_findings(fleet, run)
    derive_all(fleet)
    yield Figure(
        "A year of 20 vans: fused after one more drive",
        f"{best_s(lambda: queries.conditions(fleet), 1):.2f} s",
    )
    past_s = best_s(lambda: queries.conditions(fleet, time.time() - 180 * DAY_S), 1)
    yield Figure("A year of 20 vans: fused for a date half a year ago", f"{past_s:.1f} s")
    yield Figure(
        "A year of 20 vans: a segment's history",
        f"{best_s(lambda: queries.history(fleet, network.ids[9])):.2f} s",
    )
    yield from repair_lists(fleet, network)


def repair_lists(fleet: Fleet, network: Network) -> Iterator[Figure]:
    add_a_years_visits(fleet, network)
    seconds = best_s(lambda: derive_all(fleet), 1)
    count = len(queries.defects(fleet))
    yield Figure(f"A year of 20 vans: {count:,} defects judged, as after a rebuild", f"{seconds:.1f} s")
    for when, at_s in (
        ("now", None),
        ("a week ago", time.time() - 7 * DAY_S),
        ("half a year ago", time.time() - 180 * DAY_S),
    ):
        seconds = best_s(partial(queries.defects, fleet, at_s), 1)
        yield Figure(f"A year of 20 vans: the repair list {when}", f"{seconds:.2f} s")


def add_a_year(fleet: Fleet, segments: int) -> None:
    rng, rows = np.random.default_rng(1), []
    labels = ["smooth", "damaged_asphalt", "cobblestone", "unpaved", "good", "pothole"]
    truth = rng.choice(4, segments, p=[0.8, 0.12, 0.05, 0.03])
    with fleet.database.write() as connection:
        same = {
            "undated": 0,
            "network": blob_version(connection, NETWORK),
            "version": count_up(connection, "changes"),
        }
        for number, utc in enumerate(
            np.linspace(time.time() - 368 * DAY_S, time.time() - 3 * DAY_S, YEAR_LEGS)
        ):
            found = np.zeros(LEG_READINGS, ROW)
            found["segment"] = (rng.integers(segments) + np.arange(LEG_READINGS)) % segments
            found["utc"], found["roughness"] = utc, rng.lognormal(1, 0.2, LEG_READINGS)
            is_right = rng.random(LEG_READINGS) < 0.8
            found["surface"] = np.where(is_right, truth[found["segment"]], rng.integers(4, size=LEG_READINGS))
            found["event"] = 4 + (rng.random(LEG_READINGS) < 0.02)
            whose = {"drive": 0, "number": number, "vehicle": f"van-{number % YEAR_VANS}", "first_utc": utc}
            rows.append(same | whose | {"readings": msgspec.msgpack.encode(Packed(labels, found.tobytes()))})
        connection.execute(legs.insert(), rows)


def add_a_years_visits(fleet: Fleet, network: Network) -> None:
    rng, year_ago_s = np.random.default_rng(2), time.time() - 365 * DAY_S
    clean = dict.fromkeys(("label", "confidence", "severity", "lat", "lon"))
    same = {"leg": 0, "start": 0.0, "end": 0.0, "starter": False}
    with fleet.database.write() as connection:
        first = count_up(connection, "drives", YEAR_DRIVES) - YEAR_DRIVES + 1
        for number in range(YEAR_DRIVES):
            add_vehicle(connection, vehicle := f"van-{number % YEAR_VANS}")
            connection.execute(drives.insert().values(id=first + number, vehicle=vehicle, name=f"y{number}"))
        passes = []
        for row in range(0, len(network), 10):
            lon, lat = network.points(row).mean(axis=0).tolist()
            hit = {"label": "pothole", "confidence": 0.9, "severity": 6.0, "lat": lat, "lon": lon}
            numbers = np.sort(rng.choice(YEAR_DRIVES, PLACE_PASSES, replace=False))
            times_s = year_ago_s + (numbers + rng.random()) * 364 * DAY_S / YEAR_DRIVES
            is_hit = np.append(True, rng.random(PLACE_PASSES - 1) < 1 / 3)
            place = Place(
                f"p{row}", "event", lat, lon, network.heading_deg(row), int(is_hit.sum()), "pothole"
            )
            connection.execute(places.insert(), place._asdict() | {"first_utc": times_s[0], "changes": 0})
            passes += [
                same | (hit if found else clean) | {"place": place.id, "drive": first + number, "utc": utc}
                for number, utc, found in zip(numbers.tolist(), times_s.tolist(), is_hit, strict=True)
            ]
        connection.execute(visits.insert(), sorted(passes, key=lambda visit: visit["drive"]))  # as they come
        mark_changed(connection, None, tasks.LAST)
