import json

import msgspec
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given, settings
from hypothesis import strategies as st

from fleet import queries
from fleet.derive.worker import derive_all
from fleet.handle import open_fleet
from fleet.ingest import messages
from fleet.ingest.messages import Message, store_messages
from fleet.store import tables
from roadpulse.errors import RoadpulseError
from roadpulse.findings import encode_finding
from roadpulse.messages import KindSummary, ModelSummary, Status, topic
from tests.support.fleet import rows, trip


def sent(findings, vehicle="van-1"):
    return [Message(topic(vehicle, finding.kind), encode_finding(finding)) for finding in findings]


def store(fleet, batch):
    with fleet.database.write() as connection:
        return [(vehicle, receipt.sequence) for vehicle, receipt in store_messages(connection, batch)]


def test_the_migrations_give_the_schema(either_fleet):
    with either_fleet.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_database_from_a_newer_version_is_refused(fleet):
    with fleet.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(RoadpulseError, match="newer Roadpulse"), open_fleet(fleet.folder.root):
        pass


def test_a_receipt_is_the_highest_unbroken_number_in_any_order(either_fleet):
    drives = iter(range(1000))

    @settings(max_examples=15)
    @given(st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=8), max_size=4))
    def check(batches):
        run, before, have = (
            sent(trip(drive=f"d{next(drives)}", length_m=150)),
            rows(either_fleet, "findings"),
            set(),
        )
        for numbers in batches:
            have |= set(numbers)
            unbroken = min(set(range(1, 11)) - have) - 1
            assert store(either_fleet, [run[number - 1] for number in numbers]) == [("van-1", unbroken)]
        assert rows(either_fleet, "findings") == before + len(have)

    check()


def test_the_topic_names_the_vehicle(fleet):
    store(fleet, sent(trip("van-1", events=[(42.0, "pothole")])))
    assert store(fleet, sent(trip("van-1", run="forged"), "van-2")) == [("van-2", 60)]
    derive_all(fleet)
    assert [(each.name, each.model) for each in queries.vehicles(fleet)] == [
        ("van-1", "run"),
        ("van-2", "forged"),
    ]
    assert len(queries.defects(fleet)) == 1


def test_the_newest_complete_run_counts_else_the_live_one(fleet):
    old, new = sent(trip(run="old")), sent(trip(run="new"))
    steps = [(old[:9], "old"), (old, "old"), (new[1:], "old"), (new[:1], "new"), (old, "new")]
    for batch, counted in steps:
        store(fleet, batch)
        assert queries.vehicles(fleet)[0].model == counted


def test_bad_messages_are_counted_and_set_aside_within_a_bound(either_fleet, monkeypatch):
    monkeypatch.setattr(messages, "KEPT_ASIDE", 5)
    good = sent(trip(length_m=100))
    fields = json.loads(good[0].payload)
    changes = [{"id": "d9/run/0"}, {"id": "../x/1"}, {"label": "a\0b"}, {"lat": 91}, {"more": "x" * 40_000}]
    payloads = [
        b"",
        b"\xff\xfe",
        b"[]",
        b'{"x":' + b"[" * 30_000,
        *(json.dumps(fields | c).encode() for c in changes),
    ]
    uneven = Status(model=ModelSummary("m", {"surface": KindSummary("user", ["a", "b"], [[1], [1, 2]])}))
    bad = [Message(topic("van-1", "surface"), payload) for payload in payloads]
    bad += [Message(topic("van-1", "status"), payload) for payload in (b"{", msgspec.json.encode(uneven))]
    bad += [Message(topic("Van 1", "pass"), good[0].payload)]
    assert store(either_fleet, bad + good) == [("van-1", 6)]
    assert (queries.overview(either_fleet).set_aside, rows(either_fleet, "set_aside")) == (len(bad), 5)
    assert [(each.name, each.set_aside) for each in queries.vehicles(either_fleet)] == [
        ("van-1", len(bad) - 1)
    ]
    derive_all(either_fleet)


def test_a_faulty_finding_does_not_block_its_run_and_can_be_made_good(fleet):
    run = sent(trip(events=[(2.0, "pothole")]))
    faulty = run[0]._replace(payload=run[0].payload.replace(b"0.9", b"1.9", 1))
    assert store(fleet, [faulty, *run[1:]]) == [("van-1", len(run))]
    derive_all(fleet)
    assert queries.defects(fleet) == []
    store(fleet, run[:1])
    derive_all(fleet)
    assert len(queries.defects(fleet)) == 1


def test_status_gives_last_contact_and_survives_the_will(fleet):
    status = Status(faults=["No GPS"], model=ModelSummary("m", {}))
    store(fleet, [Message(topic("van-1", "status"), msgspec.json.encode(status), retained=True)])
    assert queries.vehicles(fleet)[0].last_contact_utc is None
    store(fleet, [Message(topic("van-1", "status"), msgspec.json.encode(Status(online=False)))])
    [van] = queries.vehicles(fleet)
    assert van.last_contact_utc
    assert van.status == msgspec.structs.replace(status, online=False)
