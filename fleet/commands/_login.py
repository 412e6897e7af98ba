"""Showing a new login, once."""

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
