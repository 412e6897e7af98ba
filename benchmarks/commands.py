"""Each command as a whole process, and the Python API, on simulated input: wall time and peak memory.

Short runs are the best of three. The server, the studio and the daemon have benchmarks of their own.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

import fleet.cli
import logger.cli
import simulator.cli
import trainer.cli
from benchmarks.harness import Figure, best_s, process_cost
from edge_infer import Pipeline
from roadpulse.drive import COLUMNS
from roadpulse.maps.export import EXTENSIONS
from simulator.drive import simulate

RATE_HZ = 238


def helps() -> Figure:
    costs = {}
    for main in (fleet.cli.main, logger.cli.main, simulator.cli.main, trainer.cli.main):
        for verb in ("", *main.list_commands(click.Context(main))):
            costs[f"{main.name} {verb}".strip()] = process_cost(main.name, *verb.split(), "--help", repeats=3)
    slowest = max(costs, key=costs.__getitem__)
    return Figure(f"`--help`, the slowest of {len(costs)} (`{slowest}`)", str(costs[slowest]), "0.2 s")


def on_a_drive(folder: Path, minutes: int) -> Iterator[Figure]:
    drive, out = folder / f"drive-{minutes}.csv.gz", folder / "out"
    phone_file, found = folder / f"phone-{minutes}.csv", folder / "out.jsonl"
    runs = {
        "road-sim drive": ("--out", folder, "--seed", minutes, "--minutes", minutes),
        "road-sim replay": (drive, "--state", folder / f"state-{minutes}"),
        "trainer inspect": (drive,),
        "trainer label": (drive,),
        "trainer evaluate": (drive, "--report", out.with_suffix(".html")),
        "trainer import": (phone_file, "--out", folder / f"imported-{minutes}.csv.gz"),
    }
    for command, arguments in runs.items():
        if command == "trainer import":
            _save_as_a_phone_would(drive, phone_file)
        yield Figure(f"`{command}`, {minutes} min", str(process_cost(*command.split(), *arguments)))
    recorded = process_cost("trainer", "classify", folder / f"state-{minutes}" / "drives", "--out", found)
    yield Figure(f"`trainer classify` on a logger's folder, {minutes} min", str(recorded))
    costs = {
        end: process_cost("trainer", "classify", drive, "--out", out.with_suffix(end)) for end in EXTENSIONS
    }
    for extension in (".html", max(costs, key=costs.__getitem__)):
        yield Figure(f"`trainer classify` to {extension}, {minutes} min", str(costs[extension]))
    server = ("--folder", folder / f"fleet-{minutes}")
    runs = {
        "import": (found, "--vehicle", "van"),
        "rebuild": (),
        "export": ("--out", folder / "defects.gpkg"),
    }
    for verb, arguments in runs.items():
        yield Figure(
            f"`road-fleet {verb}`, {minutes} min", str(process_cost("road-fleet", verb, *server, *arguments))
        )


def _save_as_a_phone_would(drive: Path, path: Path) -> None:
    import polars as pl

    names = ("Time", "ax", "ay", "az", "wx", "wy", "wz", None, "Latitude", "Longitude", "Speed (m/s)")
    chosen = {old: new for old, new in zip(COLUMNS, names, strict=False) if new}
    table = (
        pl.read_csv(drive, schema_overrides=dict.fromkeys(chosen, pl.Float64)).select(*chosen).rename(chosen)
    )
    table.write_csv(path, separator=";", decimal_comma=True)


def api() -> Iterator[Figure]:
    samples = simulate(3, 10).samples
    for seconds in (0.1, 1, 60):

        def work(rows: int = round(seconds * RATE_HZ)) -> None:
            pipeline = Pipeline()
            for first in np.arange(0, len(samples), rows):
                pipeline.feed(samples[first : first + rows])

        yield Figure(
            f"`Pipeline.feed`, {seconds:g} s at a time", f"{600 / best_s(work, 2):.0f} times real time"
        )


def measure(folder: Path) -> Iterator[Figure]:
    yield helps()
    home = ("env", f"ROADPULSE_HOME={folder / 'home'}")
    yield Figure("`trainer setup`", str(process_cost(*home, "trainer", "setup", "car", "--settings", folder)))
    for minutes in (6, 60):
        yield from on_a_drive(folder, minutes)
    yield from api()
    demo = process_cost(sys.executable, "-m", "simulator", "demo", "--out", folder / "demo")
    yield Figure("`road-sim demo`", str(demo), "60 s")
