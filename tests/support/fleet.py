"""A small town, drives through it, and a stand-in for a car's side of the broker."""

import subprocess
import sys
import time

import msgspec
import sqlalchemy as sa

from fleet.roads import read_network
from fleet.store import tables
from roadpulse.findings import encode_finding
from roadpulse.messages import HAZARDS, Receipt, topic
from roadpulse.mqtt import Connection
from tests.support import wait_for
from tests.support.routes import findings_along, straight_path, write_lines

DAY_S = 86_400


def main_street(folder, length_m=1000, name="town.geojson"):
    return write_lines(folder / name, [({"id": "M", "name": "Main Street"}, [(0, 0), (length_m, 0)])])


def town(folder, length_m=1000):
    return read_network(main_street(folder, length_m))


def trip(vehicle="van-1", drive="d1", days_ago=1.0, length_m=1000, run="run", **options):
    """Eastwards along Main Street at 10 m/s."""
    path = straight_path([(0, 0), (length_m, 0)])
    findings = findings_along(path, vehicle, drive, time.time() - days_ago * DAY_S, **options)
    findings.sort(key=lambda finding: (finding.last, finding.end))
    return [
        msgspec.structs.replace(finding, id=f"{drive}/{run}/{number}", model=run)
        for number, finding in enumerate(findings, 1)
    ]


def rows(fleet, table):
    with fleet.database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(getattr(tables, table)))


def start(*arguments):
    """`road-fleet serve` as a process, once it says that it is up."""
    command = [sys.executable, "-m", "fleet", "serve", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    assert process.stdout.readline().startswith(("Map:", "Working"))
    return process


class Car:
    def __init__(self, broker, name="van-1", topics=()):
        self.name, self.receipts, self.heard = name, {}, {}
        self.connection = Connection(
            broker, "", [topic(name, "receipt"), f"{HAZARDS}/+", *topics], self._hear
        )

    def __enter__(self):
        self.connection.__enter__()
        return self

    def __exit__(self, *exception):
        self.connection.stop()

    @property
    def hazards(self):
        return {name: body for name, body in dict(self.heard).items() if name.startswith(HAZARDS) and body}

    def publish(self, leaf, payload, retain=False, vehicle=None):
        return self.connection.client.publish(topic(vehicle or self.name, leaf), payload, 1, retain)

    def send(self, findings):
        for finding in findings:
            self.publish(finding.kind, encode_finding(finding))

    def deliver(self, findings, patience_s=2.0):
        """Resends from the last receipt until the whole run has one."""
        run = findings[0].drive, findings[0].run
        resend_s, seen = 0.0, 0

        def is_done():
            nonlocal resend_s, seen
            if (got := self.receipts.get(run, 0)) != seen:
                resend_s, seen = time.monotonic() + patience_s if resend_s else 0.0, got
            if got < len(findings) and time.monotonic() > resend_s and self.connection.problem is None:
                self.send(findings[got:])
                resend_s = time.monotonic() + patience_s
            return got >= len(findings)

        wait_for(is_done)

    def _hear(self, message):
        if message.topic == topic(self.name, "receipt"):
            receipt = msgspec.json.decode(message.payload, type=Receipt)
            self.receipts[receipt.drive, receipt.run] = receipt.sequence
        else:
            self.heard[message.topic] = message.payload
