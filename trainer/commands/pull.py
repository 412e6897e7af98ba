import shlex
from collections import Counter
from pathlib import Path
from typing import TextIO

import click


@click.command()
@click.argument("car", required=False, metavar="[NAME.local]")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="drives", show_default=True)
@click.option("--new-host-key", is_flag=True, help="Accept the car's new host key, after a new card.")
@click.option("--user", default="roadpulse-pull", show_default=True, help="The login on the car.")
@click.option("--state", default="/var/lib/roadpulse", show_default=True, help="The logger's folder there.")
@click.option("--server", metavar="URL", help="Fetch from the fleet server instead.")
@click.option("--token", default="", envvar="ROADPULSE_TOKEN", help="From `road-fleet user`. Remembered.")
@click.option(
    "--ca",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    help="The server's certificate authority (PEM). Remembered.",
)
def command(
    car: str | None,
    out: Path,
    new_host_key: bool,
    user: str,
    state: str,
    server: str | None,
    token: str,
    ca: TextIO | None,
) -> None:
    """Fetch new drives from a car or the server.

    Each goes to OUT/VEHICLE/. An interrupted fetch carries on where it stopped.
    """
    if car and not server:
        from trainer.cars.pull_car import pull_from_car

        results = pull_from_car(car, out, user=user, state=state, new_host_key=new_host_key, tell=click.echo)
    elif server and not car:
        from trainer.cars.pull_server import pull_from_server

        results = pull_from_server(server, out, token, ca.read() if ca else "")
    else:
        raise click.UsageError("Give either a car's address or --server URL.")
    counts: Counter[str] = Counter()
    folders = set()
    for result in results:
        counts[result.state] += 1
        if result.state == "fetched":
            folders.add(str(Path(result.text).parent))
        if result.state != "present":
            click.echo(result.text, err=result.state == "failed")
    click.echo(f"{counts['fetched']} fetched, {counts['present']} already here.")
    if folders:
        click.echo(f"For a map: trainer classify {shlex.join(sorted(folders))} --out map.html")
    if counts["failed"]:
        raise click.ClickException(f"{counts['failed']} could not be fetched, for the reasons above.")
