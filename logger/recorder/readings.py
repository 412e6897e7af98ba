"""What the drivers know of the chips and buttons, for the recorder's report and the doctor's probe."""

from logger.health import RecorderHealth
from logger.recorder.controls import Controls
from logger.recorder.gps import GpsStream
from logger.recorder.imu import ImuStream


def health_of(now_s: float, imu: ImuStream, gps: GpsStream, controls: Controls) -> RecorderHealth:
    """The caller adds its state and faults."""
    return RecorderHealth(
        monotonic_s=now_s,
        state="stopped",
        imu_address=imu.chip.address if imu.chip else None,
        rate_hz=imu.rate_hz,
        gravity_mps2=imu.gravity_mps2,
        bus_bits_per_s=imu.bus_bits_per_s,
        overruns=imu.overruns,
        gps_port=gps.path,
        gps_baud=gps.baud,
        gps_rate_hz=gps.rate_hz,
        gps_fix=gps.has_fix,
        satellites=gps.satellites,
        utc_less_monotonic_s=gps.utc_less_monotonic_s,
        buttons_down=controls.levels,
        presses=controls.presses,
    )
