"""Judges a reading of the sensor, the receiver and the buttons."""

from collections.abc import Iterator

from logger.doctor.verdicts import Verdict
from logger.health import RecorderHealth
from logger.recorder.gps import FAST_BAUD, default_port
from logger.recorder.lsm9ds1 import IDENTITY, NAME
from roadpulse.settings import Settings

RATE_TOLERANCE = 0.08  # real chips have run 5% slow
GRAVITY_MPS2, GRAVITY_TOLERANCE_MPS2 = 9.81, 2.0  # typical offsets of 90 mg an axis come to 1.5
FAST_BUS_BITS_PER_S = 150_000  # a 400 kHz bus measures less than that, but a 100 kHz one never more
BITS_PER_SAMPLE = 168
FULLEST_BUS = 0.6
SLOWEST_GPS_HZ = 4.0
CONFIGURE_BUS = "Run scripts/install, which sets i2c_arm_baudrate=400000 and core_freq_min, and reboot."


def judge_sensor(health: RecorderHealth, settings: Settings) -> Iterator[Verdict]:
    if health.imu_address is None:
        return
    yield Verdict("ok", "Sensor", f"{NAME} at {health.imu_address:#04x}, chip ID {IDENTITY:#04x}.")
    nominal_hz = settings.imu.rate_hz
    if health.rate_hz:
        found = f"{health.rate_hz:.1f} Hz, set to {nominal_hz}."
        if abs(health.rate_hz / nominal_hz - 1) > RATE_TOLERANCE:
            cure = "Reboot if the setting has changed. Otherwise mend the bus, or replace the sensor."
            yield Verdict("FAIL", "Rate", f"{found} {cure}")
        else:
            yield Verdict("ok", "Rate", found)
    if health.gravity_mps2 is not None:
        found = f"{health.gravity_mps2:.2f} m/s²."
        if abs(health.gravity_mps2 - GRAVITY_MPS2) > GRAVITY_TOLERANCE_MPS2:
            cure = "Check again at a standstill; if it stays so, replace the sensor."
            yield Verdict("FAIL", "Gravity", f"{found} It should be near {GRAVITY_MPS2}. {cure}")
        else:
            yield Verdict("ok", "Gravity", found)
    if speed := health.bus_bits_per_s:
        found = f"{speed / 1000:.0f} kbit/s measured; the sensor's buffer overflowed {health.overruns} times."
        if speed >= FAST_BUS_BITS_PER_S:
            yield Verdict("ok", "I2C bus", found)
        else:
            is_full = nominal_hz * BITS_PER_SAMPLE / speed > FULLEST_BUS
            yield Verdict("FAIL" if is_full else "WARN", "I2C bus", f"{found} That is slow. {CONFIGURE_BUS}")


def judge_gps(health: RecorderHealth, board: str) -> Iterator[Verdict]:
    if health.gps_baud is None:
        if health.gps_port == "/dev/serial0" != default_port(board):
            cause = "On this board /dev/serial0 is the debug connector."
            yield Verdict("FAIL", "GPS", f"{cause} Leave `port` under [gps] empty.")
        elif not any(fault.startswith(f"{health.gps_port}:") for fault in health.faults):
            yield Verdict("WARN", "GPS", f"{health.gps_port}: still trying each baud. Check again shortly.")
        return
    found = f"{health.gps_port} at {health.gps_baud} baud, {health.gps_rate_hz or 0:.1f} Hz."
    if health.gps_baud != FAST_BAUD or (health.gps_rate_hz or 0) < SLOWEST_GPS_HZ:
        cure = "It has not taken the commands for more. Check the wire from pin 8 to its RX."
        yield Verdict("WARN", "GPS", f"{found} {cure}")
    else:
        yield Verdict("ok", "GPS", found)
    if health.gps_fix:
        yield Verdict("ok", "GPS fix", f"Yes, with {health.satellites or 'some'} satellites.")
    else:
        cure = "Give it open sky for a few minutes. Behind a coated windscreen, fit an outside antenna."
        yield Verdict("WARN", "GPS fix", f"None. {cure}")


def judge_buttons(health: RecorderHealth, settings: Settings, wanted_presses: bool) -> Iterator[Verdict]:
    if health.buttons_down is None:
        return
    pins = (settings.pins.surface_button, settings.pins.event_button)
    for name, pin, down, presses in zip(
        ("surface", "event"), pins, health.buttons_down, health.presses, strict=True
    ):
        button = f"The {name} button on GPIO {pin}"
        if down and not (wanted_presses and presses and health.state != "stopped"):
            cure = "If nobody holds it, it is shorted: on a four-legged button, use two diagonal legs."
            yield Verdict("FAIL", "Buttons", f"{button} is down. {cure}")
        elif not wanted_presses:
            yield Verdict("ok", "Buttons", f"{button} is up. Try it with --press.")
        elif presses:
            yield Verdict("ok", "Buttons", f"{button} works.")
        else:
            yield Verdict("FAIL", "Buttons", f"{button} gave no press. Wire it between that pin and ground.")
