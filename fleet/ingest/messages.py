"""Storing a batch of MQTT messages in one transaction. The topic names the vehicle, never the payload."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from fleet.store import tables, tasks
from fleet.store.database import count_up, put
from fleet.store.runs import (
    LARGEST_FINDING_BYTES,
    Entry,
    add_entries,
    add_vehicle,
    entry_of,
    split_id,
)
from roadpulse.findings import Finding, decode_finding
from roadpulse.messages import RESERVED_NAMES, VEHICLE_NAME, ModelSummary, Receipt, Status

LARGEST_STATUS_BYTES = 256_000
KEPT_ASIDE = 1000  # the newest ones; all are counted
KEPT_BYTES = 2000  # of each
LARGEST_COUNT = 10**12
UNREADABLE = (ValueError, RecursionError, msgspec.DecodeError)


class Message(NamedTuple):
    topic: str
    payload: bytes
    retained: bool = False  # replayed by the broker, so no sign of life


# Reads only a finding's id, held to the same pattern.
_Identified: Any = msgspec.defstruct("_Identified", [("id", Finding.__annotations__["id"])])


def store_messages(connection: sa.Connection, messages: Sequence[Message]) -> list[tuple[str, Receipt]]:
    """Gives each vehicle's receipts, to be sent once the transaction is committed."""
    vehicles = tables.vehicles
    revoked = set(connection.scalars(sa.select(vehicles.c.name).where(vehicles.c.revoked)))
    by_run: dict[tuple[str, str, str], list[Entry]] = defaultdict(list)
    heard, aside = set(), []
    for message in messages:
        vehicle, leaf = message.topic.split("/")[-2:]
        if vehicle in revoked or (leaf == "status" and not message.payload):
            continue
        if vehicle in RESERVED_NAMES or not VEHICLE_NAME.fullmatch(vehicle):
            aside.append(_aside(message, None, "the topic does not name a vehicle"))
            continue
        if not message.retained:
            heard.add(vehicle)
        entry = None
        try:
            if leaf == "status":
                _store_status(connection, vehicle, _checked(message.payload, LARGEST_STATUS_BYTES))
            else:
                entry = entry_of(
                    decode_finding(_checked(message.payload, LARGEST_FINDING_BYTES)), message.payload
                )
        except UNREADABLE as error:
            aside.append(_aside(message, vehicle, str(error)))
            entry = None if leaf == "status" else _placeholder(message.payload)
        if entry:
            by_run[vehicle, entry.drive, entry.run].append(entry)

    put(connection, vehicles, [{"name": name, "last_contact_utc": time.time()} for name in heard])
    _set_aside(connection, aside)
    return [
        (vehicle, Receipt(drive, run, add_entries(connection, vehicle, entries, tasks.LIVE)))
        for (vehicle, drive, run), entries in by_run.items()
    ]


def store_model(connection: sa.Connection, vehicle: str, model: ModelSummary) -> None:
    """Keeps its confusion matrices, which are the fleet's starting belief in the vehicle."""
    key, summary = {"vehicle": vehicle, "id": model.id}, msgspec.json.encode(model)
    if connection.scalar(sa.select(tables.models.c.summary).filter_by(**key)) != summary:
        put(connection, tables.models, [key | {"summary": summary}])
        tasks.ask(connection, [tasks.Key("learn")], tasks.LAST)


def _checked(payload: bytes, largest_bytes: int) -> bytes:
    if len(payload) > largest_bytes:
        raise ValueError(f"larger than {largest_bytes // 1000} kB")
    return payload


def _placeholder(payload: bytes) -> Entry | None:
    """Lets receipts pass a faulty finding, which the car would otherwise resend for ever."""
    try:
        named = msgspec.json.decode(_checked(payload, LARGEST_FINDING_BYTES), type=_Identified)
        drive, run, sequence = split_id(named.id)
        return Entry(drive, run, sequence, None, False, payload)
    except UNREADABLE:
        return None


def _store_status(connection: sa.Connection, vehicle: str, payload: bytes) -> None:
    status = msgspec.json.decode(payload, type=Status)
    if status.model:
        _check_model(status.model)
        store_model(connection, vehicle, status.model)
    before = connection.scalar(sa.select(tables.vehicles.c.status).filter_by(name=vehicle))
    if before and not status.online and not status.model:
        # The broker's word that the car has gone says nothing of its model or health.
        status = msgspec.json.decode(before, type=Status)
        status.online = status.recording = False
    put(connection, tables.vehicles, [{"name": vehicle, "status": msgspec.json.encode(status)}])


def _check_model(model: ModelSummary) -> None:
    if not model.id.isprintable() or len(model.id) > 100:
        raise ValueError("the model's id is not a name")
    for kind, part in model.kinds.items():
        sizes = {len(part.confusion), len(set(part.classes)), len(part.classes), *map(len, part.confusion)}
        counts = [count for row in part.confusion for count in row]
        if part.confusion and (len(sizes) > 1 or not 0 <= min(counts) <= max(counts) <= LARGEST_COUNT):
            raise ValueError(
                f"the confusion matrix of {kind!r} does not hold a count for each pair of classes"
            )


def _aside(message: Message, vehicle: str | None, reason: str) -> dict[str, Any]:
    return {
        "utc": time.time(),
        "vehicle": vehicle,
        "topic": ascii(message.topic[:200])[1:-1],
        "reason": ascii(reason[:200])[1:-1],
        "beginning": message.payload[:KEPT_BYTES],
    }


def _set_aside(connection: sa.Connection, rows: list[dict[str, Any]]) -> None:
    if not rows:
        return
    table, vehicles = tables.set_aside, tables.vehicles
    total = count_up(connection, "set_aside", len(rows))
    numbered = [row | {"id": number} for number, row in enumerate(rows, total - len(rows) + 1)]
    connection.execute(table.insert(), numbered[-KEPT_ASIDE:])
    connection.execute(table.delete().where(table.c.id <= total - KEPT_ASIDE))
    for name, count in Counter(row["vehicle"] for row in rows if row["vehicle"]).items():
        add_vehicle(connection, name)
        connection.execute(
            vehicles.update().filter_by(name=name).values(set_aside=vehicles.c.set_aside + count)
        )
