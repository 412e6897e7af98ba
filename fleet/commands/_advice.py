"""What several commands tell the user."""

import getpass
import shlex
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from fleet.handle import Fleet


def show_login(fleet: "Fleet", name: str, secret: str) -> None:
    from fleet.hosting.logins import hosting_of
    from fleet.hosting.mosquitto import broker_login

    url = hosting_of(fleet).url
    click.echo(f"Map:        {url}\nUser:       {name}\nPassword:   {secret}  (shown only now)")
    click.echo(f"Authority:  {fleet.folder.authority}  (for the browser, and for --ca)")
    click.echo(f"Fetch:      trainer pull --server {url} --token {secret} --ca ca.pem")
    click.echo(f"Ship:       trainer setup VEHICLE --login {broker_login('user', name)} {secret}\n")


def show_start(fleet: "Fleet") -> None:
    unit = fleet.folder.unit
    click.echo(f"Start it:   sudo cp {shlex.quote(str(unit))} /etc/systemd/system/")
    click.echo(f"            sudo systemctl enable {unit.stem} && sudo systemctl restart {unit.stem}")
    click.echo(f"Its log:    sudo journalctl -u {unit.stem}")
    if getpass.getuser() == "root":
        click.echo("The unit runs as root, without root's powers. It is safer to give it a user of its own.")


def missing_roads(fleet: "Fleet") -> str:
    """One line, or nothing."""
    from fleet import queries

    if queries.network(fleet) is None:
        return "There are no roads yet, so only defects are shown. Add them: road-fleet import CITY.osm.pbf\n"
    if off := queries.drives_off_network(fleet):
        return f"{counted(off, 'drive')} crossed none of the imported roads. Only defects are shown there.\n"
    return ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
