"""What the fleet learns about its vehicles from the roads that they share."""

import msgspec
import numpy as np
import sqlalchemy as sa

from fleet.derive.ledger import MOST_CLASSES, VOTED_KINDS, Readings, ledger_of
from fleet.fusion import Beliefs, Confusion, Votes, learn
from fleet.handle import Fleet
from fleet.roughness import learn_scales
from fleet.store import tasks
from fleet.store.blobs import blob_version, read_blob, write_blob
from fleet.store.models import newest_models, summary_of
from fleet.store.places import mark_changed
from fleet.store.tables import legs
from roadpulse.labels import NOTHING

LEARNT = "learnt"
RECENT_READINGS = 50_000  # of each vehicle, about 2,500 km: a sensor that breaks or is mended soon shows
PAUSE_PER_LEG_S, SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 0.5, 5.0, 3600.0
FALSE_ALARM_SHARE = 0.15  # of its segments with an event, beyond the share of the median vehicle


class Learnt(msgspec.Struct, frozen=True):
    beliefs: dict[str, Beliefs] = {}  # by kind
    starting: dict[str, dict[str, Confusion]] = {}  # by kind and vehicle, from the vehicles' models
    broken: list[str] = []
    roughness_scales: dict[str, float] = {}


def learnt_of(fleet: Fleet, connection: sa.Connection) -> Learnt:
    def load(_: object) -> Learnt:
        return msgspec.json.decode(read_blob(connection, LEARNT) or b"{}", type=Learnt)

    return fleet.kept(LEARNT, blob_version(connection, LEARNT), load)


def ask_to_learn(connection: sa.Connection) -> None:
    tasks.ask(connection, [tasks.Key("learn")], tasks.LAST, _pause_s(connection))


def learn_about_vehicles(fleet: Fleet, task: tasks.Task) -> None:
    with fleet.database.read() as connection:
        readings, before = ledger_of(fleet, connection).readings, learnt_of(fleet, connection)
        starting = _starting_matrices(connection)
    readings = _recent(readings)
    votes = {kind: readings.votes(kind) for kind in VOTED_KINDS}
    beliefs: dict[str, Beliefs] = {kind: learn(votes[kind], starting[kind]) for kind in VOTED_KINDS}
    # Few events are no fault, since careful drivers steer round them.
    alarmists = set(beliefs["event"].broken) & _alarmists(votes["event"])
    broken = sorted({*beliefs["surface"].broken, *alarmists})
    learnt = Learnt(beliefs, starting, broken, _scales(readings, broken))
    with fleet.database.write() as connection:
        if tasks.close(connection, task, _pause_s(connection)) and learnt != before:
            write_blob(connection, LEARNT, msgspec.json.encode(learnt))
            if broken != before.broken:
                mark_changed(connection, None, tasks.LAST)


def trusted_roughness(readings: Readings, broken: list[str]) -> Readings:
    return readings[np.isfinite(readings.roughness)].without(broken)


def _pause_s(connection: sa.Connection) -> float:
    """The more there is, the less one more drive teaches."""
    count = connection.execute(sa.select(sa.func.count()).select_from(legs)).scalar_one()
    return min(max(count * PAUSE_PER_LEG_S, SHORTEST_PAUSE_S), LONGEST_PAUSE_S)


def _starting_matrices(connection: sa.Connection) -> dict[str, dict[str, Confusion]]:
    starting: dict[str, dict[str, Confusion]] = {kind: {} for kind in VOTED_KINDS}
    for vehicle, model in newest_models(connection).items():
        summary = summary_of(connection, vehicle, model)
        for kind, part in summary.kinds.items() if summary else ():
            if kind in starting and 0 < len(part.confusion) <= MOST_CLASSES:
                starting[kind][vehicle] = Confusion(part.classes, part.confusion)
    return starting


def _recent(readings: Readings) -> Readings:
    since_utc = np.zeros(len(readings.vehicles))
    for vehicle in np.flatnonzero(np.bincount(readings.vehicle) > RECENT_READINGS):
        times_utc = readings.utc[readings.vehicle == vehicle]
        since_utc[vehicle] = np.partition(times_utc, -RECENT_READINGS)[-RECENT_READINGS]
    return readings[readings.utc >= since_utc[readings.vehicle]]


def _alarmists(votes: Votes) -> set[str]:
    if not len(votes):
        return set()
    is_event = np.array([name != NOTHING["event"] for name in votes.classes])[votes.label]
    counts = np.bincount(votes.vehicle)
    shares = np.bincount(votes.vehicle, is_event) / np.maximum(counts, 1)
    many = np.flatnonzero(shares > np.median(shares[counts > 0]) + FALSE_ALARM_SHARE)
    return {votes.vehicles[code] for code in many.tolist()}


def _scales(readings: Readings, broken: list[str]) -> dict[str, float]:
    rough = trusted_roughness(readings, broken)
    segment, vehicle = rough.segment.astype(np.intp), rough.vehicle.astype(np.intp)
    scales = learn_scales(segment, vehicle, rough.roughness.astype(float), len(rough.vehicles))
    return {rough.vehicles[code]: float(scales[code]) for code in np.unique(vehicle).tolist()}
