"""Says what the car does: `python examples/commentary.py`. Put your own sensor in place of `read_sensor`."""

from collections.abc import Iterator

from edge_infer.live import Avoidance, Happening, LaneChange, Live, Overtake, RoadEvent, Turn, UTurn
from simulator.drive import simulate


def read_sensor() -> Iterator[tuple]:
    """Time, acceleration, rotation rate and speed (NaN between fixes), from a simulated phone."""
    samples = simulate(seed=7, minutes=5, scene="town", rate_hz=50, gps="phone").samples
    yield from zip(samples.time_s, samples.accel_mps2, samples.gyro_radps, samples.speed_mps, strict=True)


def say(happening: Happening) -> None:
    match happening:
        case LaneChange(side, sideways_m):
            print(f"Changed lane to the {side} ({sideways_m:+.1f} m), now in lane {happening.finding.lane}")
        case Overtake():
            print("That was an overtake")
        case Avoidance(side):
            print(f"Swerved {side}")
        case Turn(side, angle_deg):
            print(f"Turned {side} ({angle_deg:+.0f}°)")
        case UTurn():
            print("Turned round")
        case RoadEvent("pothole"):
            print("Hit a pothole")


live = Live()
for time_s, accel_mps2, gyro_radps, speed_mps in read_sensor():
    for happening in live.feed(time_s, accel_mps2, gyro_radps, speed_mps=speed_mps):
        say(happening)
for happening in live.finish():
    say(happening)
