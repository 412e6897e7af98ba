"""The courier's own process, with a year of drives on the card and a real Mosquitto.

A simulated drive at 238 Hz is appended in real time, half a second at a time as the recorder does. CPU
time counts from the first finding on. An event's delay runs from its last sample to a subscriber.
Then an hour's findings, classified offline, are delivered.
"""

import gzip
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np
import psutil

from benchmarks.harness import Figure
from logger.courier.ledger import LEDGER_NAME, Ledger
from roadpulse.drive import DriveInfo, chunk_path, write_info
from roadpulse.settings.writing import write_settings
from simulator.drive import simulate
from tests.support import wait_for
from tests.support.cards import HEADER, VEHICLE, Card, Listener, texts_of
from tests.support.mosquitto import Mosquitto

YEAR_OF_DRIVES = 1500
LIVE_S, STEP_S = 50, 0.5
BACKLOG_MINUTES = 60


def measure(folder: Path) -> Iterator[Figure]:
    broker, card = Mosquitto(folder), Card(folder / "card")
    for card.count in range(1, YEAR_OF_DRIVES + 1):
        old = card.paths.drives / f"{card.count:06d}-{card.count:016x}"
        old.mkdir(parents=True)
        (old / LEDGER_NAME).write_bytes(msgspec.json.encode(Ledger(model="old", classified=True)))
    write_settings(card.paths.settings, {"vehicle": VEHICLE, "broker": broker.broker})
    broker.start()
    try:
        with Listener(broker.broker) as listener:
            yield from _live(card, listener)
            yield _backlog(card, broker, listener)
    finally:
        broker.kill()


def _live(card: Card, listener: Listener) -> Iterator[Figure]:
    drive = simulate(1, 3, scene="streets")
    samples, arrivals_s = drive.samples[238 * 30 : 238 * (30 + LIVE_S)], {}
    listener.on_finding = lambda finding: arrivals_s.setdefault(finding.id, time.monotonic())
    texts = texts_of(samples, round(238 * STEP_S))
    command = [sys.executable, "-m", "logger", "run", "--only", "courier", "--state", card.paths.state]
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: listener.statuses)
            recording = card.start_drive()
            write_info(recording.folder, DriveInfo(id=recording.info.id, calibration=drive.calibration))
            began_s, counted = time.monotonic(), None
            for number, text in enumerate([HEADER + texts[0], *texts[1:]], 1):
                time.sleep(max(0.0, began_s + number * STEP_S - time.monotonic()))
                with chunk_path(recording.folder, 1).open("ab") as file:
                    file.write(gzip.compress(text))
                if listener.findings and not counted:
                    counted = (time.monotonic(), sum(process.cpu_times()[:2]))
            share = (sum(process.cpu_times()[:2]) - counted[1]) / (time.monotonic() - counted[0])
            memory_mb = process.memory_info().rss / 1e6
        finally:
            process.terminate()
    recording.members = []
    recording.close()
    yield Figure(f"Courier while driving, {YEAR_OF_DRIVES} drives on the card", f"{share:.1%} of a core")
    yield Figure("Courier's memory", f"{memory_mb:.0f} MB")
    events = [finding for finding in listener.findings if finding.kind == "event"]
    delays_s = [arrivals_s[event.id] - began_s - (event.end - samples.time_s[0]) for event in events]
    measured = f"median {np.median(delays_s):.1f} s, worst {max(delays_s):.1f} s" if events else "no events"
    yield Figure(f"From an event to a subscriber ({len(events)} simulated)", measured, "3 s")


def _backlog(card: Card, broker: Mosquitto, listener: Listener) -> Figure:
    card.drive(60 * BACKLOG_MINUTES)
    card.deliver()
    listener.findings.clear()
    began_s = time.monotonic()
    card.deliver(broker=broker.broker)
    rate = len(listener.findings) / (time.monotonic() - began_s)
    return Figure("Findings that waited offline, to the broker", f"{rate:.0f} a second")
