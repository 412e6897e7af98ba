import time

import msgspec

from fleet.serving import serving
from roadpulse.geo import distance_m
from roadpulse.hazards import Hazard
from roadpulse.settings.links import Broker
from roadpulse.settings.writing import write_settings
from simulator.drive import simulate
from simulator.replay import replay
from tests.support import wait_for
from tests.support.fleet import Car
from trainer.drives import open_drives


def test_three_cars_that_swerve_at_one_place_raise_a_hazard(tmp_path):
    """From physics through the emulated chips, the real daemon, MQTT and the server to a fourth car."""
    with serving(tmp_path / "fleet") as server, Car(Broker(server.broker_url), "fourth") as fourth:
        for seed, vehicle in enumerate(("hatchback", "van", "suv"), 1):
            start_s = round(time.time()) - 4000 + 1000 * seed
            drive = simulate(
                seed, 1.2, road_seed=21, scene="plain", vehicle=vehicle, obstacle=True, start_s=start_s
            )
            settings = tmp_path / f"{vehicle}.toml"
            write_settings(
                settings,
                {"vehicle": vehicle, "broker": {"url": server.broker_url}, "server": {"url": server.url}},
            )
            replay(*open_drives([drive.save(tmp_path)]), tmp_path / vehicle, settings_file=settings)
            server.wait_until_derived()
            assert seed > 1 or not fourth.hazards
        (message,) = wait_for(lambda: fourth.hazards).values()
    hazard = msgspec.json.decode(message, type=Hazard)
    assert hazard.label == "swerve"
    assert distance_m(hazard.lat, hazard.lon, *drive.road.position(drive.road.obstacle_m)) < 15
