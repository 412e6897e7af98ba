from pathlib import Path
from typing import TextIO

import click


def latitude(text: str) -> float:
    return float(click.FLOAT(text.removesuffix(",")))  # maps copy a place as "49.0094, 8.4044"


@click.command()
@click.argument("name")
@click.option(
    "--settings",
    "path",
    type=click.Path(path_type=Path),
    default="roadpulse.toml",
    show_default=True,
    help="The file to write or add to, or its folder, such as the card's boot partition.",
)
@click.option("--broker", metavar="URL", help="mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS.")
@click.option("--username", help="The car's login at the broker.")
@click.option("--password", help="Its password. Asked for if --username comes without it.")
@click.option(
    "--ca",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    help="The broker's certificate authority (PEM), unless it is a public one.",
)
@click.option("--login", type=(str, str), metavar="USER PASSWORD", help="Your own broker login, for `ship`.")
@click.option("--wifi", type=(str, str), multiple=True, metavar="NAME PASSWORD", help="Adds a network.")
@click.option("--country", metavar="XX", help="Two letters, such as DE. WiFi stays off without.")
@click.option(
    "--zone",
    "zones",
    type=(latitude, float, float),
    multiple=True,
    metavar="LAT LON METRES",
    help="Adds a privacy zone: no position in it leaves the car.",
)
def command(
    name: str,
    path: Path,
    broker: str | None,
    username: str | None,
    password: str | None,
    ca: TextIO | None,
    login: tuple[str, str] | None,
    wifi: tuple[tuple[str, str], ...],
    country: str | None,
    zones: tuple[tuple[float, float, float], ...],
) -> None:
    """Write the settings file for a car's card.

    Makes your keys the first time. Run it again to add or change something: the rest is kept.
    """
    from roadpulse.cli import home
    from trainer.cars.setup import describe, settings_file, setup

    if username and password is None:
        password = click.prompt(f"Password of {username} at the broker", hide_input=True, err=True)
    given = {"url": broker, "username": username, "password": password, "ca_pem": ca.read() if ca else None}
    changes = {key: value for key, value in given.items() if value is not None}
    settings = setup(name, path, broker=changes, wifi=wifi, country=country, zones=zones, login=login)
    click.echo(f"Wrote {settings_file(path)} for {name}. Copy it to the card's boot partition (bootfs).")
    click.echo("\n".join([*describe(settings), f"Your keys are in {home()}. Keep a copy."]))
