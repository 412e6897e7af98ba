from pathlib import Path
from typing import Any

import click


@click.command()
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A folder.")
@click.option("--seed", default=1, show_default=True, help="Fixes the driver, the sensors and the date.")
@click.option("--minutes", default=8.0, show_default=True)
@click.option(
    "--road-seed", type=int, help="Fixes the road, so that several cars can share it.  [default: --seed]"
)
@click.option(
    "--scene", default="mixed", show_default=True,
    help="mixed, streets, town, country, motorway, gentle, plain or roughness.",
)  # fmt: skip
@click.option(
    "--vehicle", default="saloon", show_default=True,
    help="saloon, hatchback, suv, van, pickup, sports or random.",
)  # fmt: skip
@click.option("--rate", "rate_hz", default=238.0, show_default=True, help="Samples a second.")
@click.option("--speed", "speed_kmh", type=float, help="Hold this many km/h throughout.")
@click.option("--gyro/--no-gyro", default=True, help="Whether there is a gyroscope.")
@click.option("--gps", type=click.Choice(["logger", "phone", "none"]), default="logger", show_default=True)
@click.option(
    "--mounting", type=(float, float, float), metavar="YAW PITCH ROLL",
    help="The sensor's angles in degrees.  [default: random]",
)  # fmt: skip
@click.option("--fault", type=click.Choice(["loose", "noisy", "stuck"]), help="Break the sensor.")
@click.option("--obstacle", is_flag=True, help="Swerve round an obstacle that lies on this road.")
def command(out: Path, gps: str, mounting: tuple[float, float, float] | None, **options: Any) -> None:
    """Simulate a labelled drive: OUT/drive-SEED.csv.gz and its labels."""
    from simulator.drive import simulate

    drive = simulate(gps=None if gps == "none" else gps, mounting=mounting or "random", **options)
    path = drive.save(out)
    km = (drive.path.along_m[-1] - drive.path.along_m[0]) / 1000
    click.echo(f"{path}: {options['minutes']:g} simulated minutes, {km:.1f} km, {len(drive.labels)} labels")
