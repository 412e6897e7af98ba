"""Gets a reading of the chips: the running recorder's if there is one, else with its drivers."""

import contextlib
import time
from collections.abc import Callable, Iterator

from logger.health import RecorderHealth, read_fresh_health
from logger.paths import Paths
from logger.recorder.controls import Controls
from logger.recorder.gps import FAULT_AFTER_S, GpsStream
from logger.recorder.hardware import Hardware
from logger.recorder.imu import POLL_S, ImuStream
from logger.recorder.readings import health_of
from logger.recorder.supply import open_supply
from roadpulse.errors import RoadpulseError
from roadpulse.settings import Settings

SHORTEST_S = 4.0  # for the sensor's rate to be measured
GPS_STEADY_S = 3.0
PRESS_WITHIN_S = 20.0


def watch_recorder(
    paths: Paths, first: RecorderHealth, wants_presses: bool, sleep: Callable[[float], None] = time.sleep
) -> RecorderHealth:
    """Its `presses` count from now."""
    health, presses = first, (0, 0)
    for _ in range(int(PRESS_WITHIN_S) if wants_presses else 0):
        sleep(1.0)
        health = read_fresh_health(paths.recorder_health, RecorderHealth) or health
        presses = (max(0, health.presses[0] - first.presses[0]), max(0, health.presses[1] - first.presses[1]))
        if all(presses):
            break
    health.presses = presses
    return health


def probe(hardware: Hardware, settings: Settings, wants_presses: bool) -> RecorderHealth:
    """Takes a few seconds, or until the receiver has been tried at every baud. Records nothing."""
    imu = ImuStream(hardware, settings.imu, lambda *gap: None)
    gps = GpsStream(hardware, settings.gps, lambda *gap: None)
    controls = Controls(hardware, settings)
    bus_bits_per_s, gps_since_s = 0.0, 0.0
    with contextlib.closing(imu), contextlib.closing(gps), contextlib.closing(controls):
        controls.poll(hardware.clock.monotonic_s())  # its library is slow to load
        for now_s, spent_s in _ticks(hardware, POLL_S[settings.imu.rate_hz]):
            controls.poll(now_s)
            gps.poll(now_s)
            imu.poll(now_s)
            imu.take()
            # The best, since a busy processor slows single reads.
            bus_bits_per_s = max(bus_bits_per_s, imu.bus_bits_per_s or 0)
            gps_since_s = gps_since_s if gps.rate_hz else spent_s
            heard = gps.fault or spent_s - gps_since_s > GPS_STEADY_S or spent_s > FAULT_AFTER_S + 1
            pressed = all(controls.presses) and not any(controls.levels or ())
            if spent_s > SHORTEST_S and heard and (not wants_presses or pressed or spent_s > PRESS_WITHIN_S):
                break
        health = health_of(now_s, imu, gps, controls)
        health.faults = [fault for fault in (imu.fault(now_s), gps.fault, controls.fault) if fault]
        health.bus_bits_per_s = bus_bits_per_s or None
    _probe_supply(hardware, settings, health)
    return health


def _ticks(hardware: Hardware, step_s: float) -> Iterator[tuple[float, float]]:
    clock = hardware.clock
    began_s = clock.monotonic_s()
    while True:
        now_s = clock.monotonic_s()
        yield now_s, now_s - began_s
        clock.sleep(max(0.0, now_s + step_s - clock.monotonic_s()))


def _probe_supply(hardware: Hardware, settings: Settings, health: RecorderHealth) -> None:
    try:
        with contextlib.closing(open_supply(hardware, settings)) as supply:
            health.powered = supply.powered(hardware.clock.monotonic_s())
            health.battery_v = supply.battery_v()
    except RoadpulseError as error:
        health.faults.append(str(error))
    except OSError:
        pass  # shows as a missing reading
