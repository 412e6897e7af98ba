"""What the daemon is doing, from its files alone."""

import shutil

import msgspec

from logger.health import CourierHealth, RecorderHealth, read_fresh_health
from logger.paths import Paths

BROKER_STATES = {True: "connected", False: "not connected", None: "none"}


class DaemonStatus(msgspec.Struct):
    recorder: RecorderHealth | None  # None for a process that is not running
    courier: CourierHealth | None
    drives: int
    free_bytes: int


def read_status(paths: Paths) -> DaemonStatus:
    paths.check_readable()
    recorder = read_fresh_health(paths.recorder_health, RecorderHealth)
    return DaemonStatus(
        recorder if recorder and recorder.state != "stopped" else None,
        read_fresh_health(paths.courier_health, CourierHealth),
        len(paths.drive_names()),
        shutil.disk_usage(paths.state).free,
    )


def describe(status: DaemonStatus) -> str:
    recorder, courier = status.recorder, status.courier
    rows = _recorder_rows(recorder) if recorder else [("Recorder", "not running")]
    if courier:
        rows += [
            ("Model", courier.model or "loading"),
            ("Broker", BROKER_STATES[courier.broker_connected]),
            ("Unsent", unsent(courier)),
        ]
    else:
        rows.append(("Courier", "not running"))
    rows.append(("Card", f"{_counted(status.drives, 'drive')}, {status.free_bytes / 1e9:.1f} GB free"))
    faults = dict.fromkeys(fault for health in (recorder, courier) if health for fault in health.faults)
    return "\n".join(f"{name:<10}{text}" for name, text in (*rows, *(("Fault", fault) for fault in faults)))


def unsent(courier: CourierHealth) -> str:
    return f"{_counted(courier.unsent_findings, 'finding')}, {_counted(courier.unsent_drives, 'drive')}"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _recorder_rows(health: RecorderHealth) -> list[tuple[str, str]]:
    state = [health.state, health.drive, "labelling" if health.labelling else None]
    fix = f"fix with {health.satellites or 'some'} satellites" if health.gps_fix else "no fix"
    rows = [
        ("Recorder", ", ".join(filter(None, state))),
        ("Sensor", f"{health.rate_hz:.1f} Hz" if health.rate_hz else "no samples"),
        ("GPS", f"{fix}, {health.gps_rate_hz:.1f} Hz" if health.gps_rate_hz else "not heard"),
    ]
    if health.powered is not None:
        battery = f", battery {health.battery_v:.2f} V" if health.battery_v else ""
        rows.append(("Power", f"{'on' if health.powered else 'off'}{battery}"))
    return rows
