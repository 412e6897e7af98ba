"""Drive, record, fit, ship, drive again, receive, fuse and map."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import shapely

from fleet import queries
from fleet.ingest.files import import_network
from fleet.roads import read_network
from fleet.serving import Server, serving
from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.findings import KINDS
from roadpulse.maps.layers import Layer, write_layers
from roadpulse.messages import topic
from roadpulse.mqtt import Connection
from roadpulse.settings.links import Broker
from roadpulse.settings.writing import write_settings
from simulator.demo.snapshot import fused_map
from simulator.drive import SimulatedDrive, simulate
from simulator.replay import replay
from trainer import summary
from trainer.cars.setup import setup
from trainer.cars.ship import ship
from trainer.drives import Drive, open_drives
from trainer.fitting.fit import fit
from trainer.fitting.options import Options

Say = Callable[[str], None]
CARS: dict[str, dict[str, Any]] = {
    "car-1": {"vehicle": "saloon"},
    "car-2": {"vehicle": "hatchback"},
    "car-3": {"vehicle": "saloon", "fault": "noisy"},
}
TRAINING_SEED, TRAINING_MINUTES = 1, 10
SURVEY_ROAD, SURVEY_MINUTES = 2, 5
ORIGIN = (49.0, 8.4)
HOUR_S = 3600
MARK = ".roadpulse-demo"
OWN_NAMES = ("map.html", "findings.jsonl", "car.model", "roads.geojson", "cars", "fleet", "home", "simulated")


@contextmanager
def demo(folder: Path, say: Say) -> Iterator[Server]:
    """Leaves `map.html` and `findings.jsonl` in the folder. The server runs until the block ends."""
    _clear(folder)
    keys = folder / "home"  # the user's own play no part
    with serving(folder / "fleet") as server:
        for name in CARS:
            (folder / "cars" / name).mkdir(parents=True)
            setup(name, folder / "cars" / name, keys=keys)
        model_file = _train(folder, say)
        for name in CARS:
            settings = folder / "cars" / name / "roadpulse.toml"
            write_settings(settings, {"broker": {"url": server.broker_url}, "server": {"url": server.url}})
            ship(model_file, name, keys=keys)
        say(f"3. Signed the model and shipped it to {len(CARS)} cars over MQTT.")
        _survey(folder, server, say)
        server.wait_until_derived()
        replace_file(folder / "map.html", fused_map(server.fleet).encode())
        broken = [one.name for one in queries.vehicles(server.fleet) if one.broken]
        say(
            f"5. The server fused them: {len(queries.defects(server.fleet, None))} defects. "
            f"Sensors that it distrusts: {', '.join(broken) or 'none'}."
        )
        yield server


def _clear(folder: Path) -> None:
    """Removes an earlier demo's files, and nobody else's."""
    there = [folder / name for name in OWN_NAMES if (folder / name).exists()]
    if there and not (folder / MARK).exists():
        raise RoadpulseError(f"{there[0]}: the demo would write over it. Give another folder.")
    for path in there:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARK).touch()


def _hours_ago_s(hours: int) -> float:
    """Recent, so that the map is not stale, and on the hour, so that demos differ little."""
    return (time.time() // HOUR_S - hours) * HOUR_S


def _record(folder: Path, name: str, drive: SimulatedDrive) -> list[Path]:
    return replay(Drive(drive.save(folder / "simulated")), folder / "cars" / name).drives


def _train(folder: Path, say: Say) -> Path:
    """The label file only tells the passenger when to press. The fit sees the button columns alone."""
    name, origin = next(iter(CARS)), (ORIGIN[0] + 0.1, ORIGIN[1])
    drive = simulate(TRAINING_SEED, TRAINING_MINUTES, start_s=_hours_ago_s(9), origin=origin, **CARS[name])
    recorded = _record(folder, name, drive)
    say(f"1. Recorded {TRAINING_MINUTES} simulated minutes in {name}, with a passenger at the buttons.")
    result = fit(open_drives(recorded), Options())
    result.model.save(folder / "car.model")
    say("2. Fitted a model from the button presses alone.")
    for kind, one in result.kinds.items():
        say(f"   {kind}, simulated: {summary.headline(one)}")
    for path in recorded:  # only the survey is to reach the server
        shutil.move(path, folder / "simulated" / "recorded")
    return folder / "car.model"


def _survey(folder: Path, server: Server, say: Say) -> None:
    start_s = _hours_ago_s(8)
    drives = {
        name: simulate(
            10 + n, SURVEY_MINUTES, road_seed=SURVEY_ROAD, start_s=start_s + n * HOUR_S, origin=ORIGIN, **car
        )
        for n, (name, car) in enumerate(CARS.items())
    }
    road = max((drive.road for drive in drives.values()), key=lambda road: road.length_m)
    line = shapely.LineString(road.centreline()[:, ::-1])
    write_layers(
        folder / "roads.geojson",
        {"roads": Layer([line], {"id": ["1"], "name": ["Simulated Road"], "oneway": ["yes"]})},
    )
    import_network(server.fleet, read_network(folder / "roads.geojson"))
    received: list[bytes] = []
    topics = [topic("+", kind) for kind in KINDS]
    with Connection(
        Broker(server.broker_url),
        topics=topics,
        on_message=lambda message: received.append(bytes(message.payload)),
    ):
        for name, drive in drives.items():
            _record(folder, name, replace(drive, labels=[]))
    replace_file(folder / "findings.jsonl", b"".join(line + b"\n" for line in dict.fromkeys(received)))
    say(f"4. All drove another road, one with a broken sensor, and published {len(set(received))} findings.")
