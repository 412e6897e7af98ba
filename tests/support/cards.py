"""A card as the recorder leaves it, and the other end of the broker."""

import gzip
import math
from functools import cache

import msgspec
import numpy as np

from edge_infer import Model, starter_model
from logger.courier import Courier
from logger.courier.ledger import LEDGER_NAME, Ledger
from logger.paths import Paths
from roadpulse.calibration import Calibration
from roadpulse.drive import COLUMNS, DriveInfo, chunk_path, write_info
from roadpulse.findings import KINDS, decode_finding, read_findings
from roadpulse.messages import Status, topic
from roadpulse.mqtt import Connection
from roadpulse.samples import Samples
from roadpulse.settings import Settings

VEHICLE = "van-1"
START = (49.0, 8.4)
RATE_HZ, SPEED_MPS = 50, 25.0
HEADER = (",".join(COLUMNS) + "\n").encode()


@cache
def straight_drive(seconds, press_at_s=None):
    """Due north from START, so a pass every 2 s."""
    time_s = np.arange(seconds * RATE_HZ) / RATE_HZ
    noise = np.random.default_rng(0).normal(0, 0.2, (len(time_s), 6))
    fix = np.where(np.arange(len(time_s)) % 5, np.nan, 1.0)
    pressed = np.zeros(len(time_s)) if press_at_s is None else abs(time_s - press_at_s) < 0.2
    motion = (noise * [1, 1, 1, 0.01, 0.01, 0.01] + [0, 0, 9.81, 0, 0, 0]).T
    gps = [1.75e9 + time_s, START[0] + time_s * SPEED_MPS / 111_195, START[1], SPEED_MPS]
    columns = [1.7e9 + time_s, *motion, *(fix * column for column in gps), pressed, 0 * time_s]
    return Samples.from_columns(dict(zip(COLUMNS, columns, strict=True)))


def texts_of(samples, rows_each):
    table = np.column_stack(list(samples.to_columns().values())).round(7).tolist()
    rows = [",".join("" if math.isnan(cell) else f"{cell:.15g}" for cell in row) + "\n" for row in table]
    return ["".join(rows[first : first + rows_each]).encode() for first in range(0, len(rows), rows_each)]


@cache
def members(seconds, press_at_s=None):
    """The text of each second."""
    return texts_of(straight_drive(seconds, press_at_s), RATE_HZ)


def named_model(name):
    return Model(starter_model().parts, {"name": name})


class Recording:
    CHUNK_S = 10

    def __init__(self, folder, seconds, press_at_s=None):
        self.folder, self.members, self.written = folder, members(seconds, press_at_s), 0
        self.info = DriveInfo(id=folder.name.partition("-")[2], vehicle=VEHICLE, calibration=Calibration())
        folder.mkdir(parents=True)
        write_info(folder, self.info)

    def write(self, seconds):
        for text in self.members[self.written : self.written + seconds]:
            with chunk_path(self.folder, self.written // self.CHUNK_S + 1).open("ab") as file:
                file.write(gzip.compress(text if self.written % self.CHUNK_S else HEADER + text, 1))
            self.written += 1
        return self

    def close(self):
        self.write(len(self.members))
        write_info(self.folder, msgspec.structs.replace(self.info, ended="ignition"))
        return self

    @property
    def findings(self):
        return list(read_findings(self.folder / "findings.jsonl"))

    @property
    def ledger(self):
        return msgspec.json.decode((self.folder / LEDGER_NAME).read_bytes(), type=Ledger)


class Card:
    def __init__(self, folder):
        self.paths, self.count = Paths.under(folder), 0

    def start_drive(self, seconds=12, press_at_s=None):
        self.count += 1
        return Recording(self.paths.drives / f"{self.count:06d}-{self.count:016x}", seconds, press_at_s)

    def drive(self, seconds=12, press_at_s=None):
        return self.start_drive(seconds, press_at_s).close()

    def courier(self, **settings):
        return Courier(self.paths, Settings(**{"vehicle": VEHICLE, **settings}))

    def deliver(self, **settings):
        with self.courier(**settings) as courier:
            return courier.wait_until_idle(60)


class Listener(Connection):
    """Collects what the car publishes."""

    def __init__(self, broker, **options):
        self.findings, self.statuses, self.on_finding = [], [], lambda finding: None
        super().__init__(broker, topics=[topic(VEHICLE, "+")], on_message=self._take, **options)

    def _take(self, message):
        leaf = message.topic.rpartition("/")[2]
        if leaf in KINDS:
            self.findings.append(decode_finding(message.payload))
            self.on_finding(self.findings[-1])
        elif leaf == "status":
            self.statuses.append(msgspec.json.decode(message.payload, type=Status))

    def publish(self, leaf, payload, retain=False):
        return self.client.publish(topic(VEHICLE, leaf), payload, 1, retain)
