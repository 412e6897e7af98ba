"""Runs every check, and leaves the report beside the settings file."""

import contextlib
import math
import os
import pwd
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from logger.courier.clock import clock_is_set
from logger.doctor.chips import judge_buttons, judge_gps, judge_sensor
from logger.doctor.host import judge_card, judge_port
from logger.doctor.links import judge_broker, judge_server
from logger.doctor.power import judge_power
from logger.doctor.readings import probe, watch_recorder
from logger.doctor.status import unsent
from logger.doctor.verdicts import Verdict, report
from logger.health import CourierHealth, RecorderHealth, read_fresh_health
from logger.paths import Paths
from logger.recorder.gps import default_port
from logger.recorder.hardware import Hardware
from logger.recorder.lock import only_recorder
from logger.recorder.lsm9ds1 import NAME
from logger.system.card import writable
from logger.system.plan import plan_system
from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.settings import Settings, load_settings

REPORT_NAME = "roadpulse-report.txt"
PARTS = (
    *("Settings", "Recorder", "Sensor", "Rate", "Gravity", "I2C bus", "GPS", "GPS port", "GPS fix"),
    *("Buttons", "Power", "Battery", "Restart", "Card", "Courier", "Broker", "Server"),
)


def examine(paths: Paths, hardware: Hardware, wants_presses: bool = False) -> list[Verdict]:
    """Never disturbs a running recorder."""
    settings, mistakes = load_settings(paths.settings)
    wrong = [*mistakes, *(f"{paths.settings}: {line}" for line in plan_system(settings).mistakes)]
    verdicts = [Verdict("FAIL", "Settings", line) for line in wrong]
    verdicts = verdicts or [Verdict("ok", "Settings", f"{paths.settings}, for {settings.vehicle}.")]
    port = settings.gps.port or default_port(hardware.board)
    with _as_owner_of(paths.state):
        service, health = _read(paths, settings, hardware, wants_presses)
        verdicts.append(service)
        if health:
            verdicts += _judge_parts(health, paths, settings, hardware, wants_presses, mistakes)
        verdicts.append(judge_card(paths, settings))
        verdicts += _judge_courier(paths, health, settings, {verdict.text for verdict in verdicts})
    verdicts += judge_port(port, paths)
    return sorted(verdicts, key=lambda verdict: PARTS.index(verdict.part))


def leave_report(paths: Paths, verdicts: list[Verdict]) -> Path:
    """For someone who has only the card and a laptop."""
    path = paths.settings.with_name(REPORT_NAME)
    heading = f"Roadpulse doctor, {datetime.now(UTC):%Y-%m-%d %H:%M} UTC by the Pi's clock\n\n"
    with writable(path.parent):
        replace_file(path, (heading + report(verdicts)).encode())
    return path


@contextlib.contextmanager
def _as_owner_of(folder: Path) -> Iterator[None]:
    """Root would pass checks that the daemon's user fails, and leave files that it cannot use."""
    if os.geteuid() or not folder.exists() or not folder.stat().st_uid:
        yield
        return
    owner, group, groups = folder.stat(), os.getegid(), os.getgroups()
    with contextlib.suppress(KeyError):  # a card from another system
        os.initgroups(pwd.getpwuid(owner.st_uid).pw_name, owner.st_gid)
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(group)
        os.setgroups(groups)


def _read(
    paths: Paths, settings: Settings, hardware: Hardware, wants_presses: bool
) -> tuple[Verdict, RecorderHealth | None]:
    try:
        with only_recorder(paths):
            health = probe(hardware, settings, wants_presses)
    except RoadpulseError:  # the lock is taken
        running = read_fresh_health(paths.recorder_health, RecorderHealth)
        if running is None or running.state == "stopped":
            cure = "Check again shortly, then see `journalctl -u roadpulse-recorder`."
            return Verdict("FAIL", "Recorder", f"It is starting or has hung. {cure}"), None
        found = f"State: {running.state}. The readings below are the running recorder's."
        return Verdict("ok", "Recorder", found), watch_recorder(paths, running, wants_presses)
    except OSError as error:
        return Verdict("FAIL", "Recorder", f"{error.filename}: {error.strerror}. Run this with sudo."), None
    cure = "Start it with `sudo systemctl start roadpulse-recorder`."
    return Verdict("WARN", "Recorder", f"Not running, so the chips were probed directly. {cure}"), health


def _judge_parts(
    health: RecorderHealth,
    paths: Paths,
    settings: Settings,
    hardware: Hardware,
    wanted_presses: bool,
    mistakes: list[str],
) -> Iterator[Verdict]:
    yield from judge_sensor(health, settings)
    yield from judge_gps(health, hardware.board)
    yield from judge_buttons(health, settings, wanted_presses)
    yield from judge_power(health, settings, hardware, paths.settings.with_name("config.txt"))
    # Each of the drivers' faults begins with what it is about.
    subjects = {
        "Sensor": (NAME, "/dev/i2c-"),
        "GPS": (f"{health.gps_port}:",),
        "Power": (settings.power.preset, "INA219", "GPIO: cannot use the power"),
        "Buttons": ("GPIO",),
        "Card": (str(paths.drives),),
    }
    for fault in dict.fromkeys(health.faults):
        if fault.startswith(str(paths.settings)):
            if fault not in mistakes:
                yield Verdict("WARN", "Settings", "The recorder still runs on older settings. Reboot.")
        else:
            part = next((part for part, starts in subjects.items() if fault.startswith(starts)), "Recorder")
            yield Verdict("FAIL", part, fault)


def _judge_courier(
    paths: Paths, recorder: RecorderHealth | None, settings: Settings, said: set[str]
) -> Iterator[Verdict]:
    running = recorder is not None and recorder.state != "stopped"
    has_time = clock_is_set(recorder if running else None, math.inf)
    links = [judge_broker(settings.broker, has_time), judge_server(settings.server, has_time)]
    yield from links
    if courier := read_fresh_health(paths.courier_health, CourierHealth):
        yield Verdict("ok", "Courier", f"Model: {courier.model}. Unsent: {unsent(courier)}.")
        said = said | {link.text for link in links}
        for fault in courier.faults:
            if fault not in said and not fault.startswith(str(paths.settings)):
                yield Verdict("FAIL", "Courier", fault)
    else:
        cause = "Not running, so nothing is classified or sent. See `journalctl -u roadpulse-courier`."
        yield Verdict("FAIL" if running else "WARN", "Courier", cause)
