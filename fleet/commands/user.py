from pathlib import Path

import click

from fleet.commands._advice import show_login
from fleet.commands._folder import fleet_option


@click.command()
@click.argument("name", required=False)
@click.option("--remove", is_flag=True, help="Shut the user out.")
@fleet_option
def command(name: str | None, remove: bool, folder: Path) -> None:
    """Give a person a login, or a new password. With no NAME, list the users.

    It serves for the map, for `trainer pull --server` and for `trainer ship`.
    """
    from fleet.handle import open_fleet
    from fleet.hosting.logins import add_user, remove_user, users

    if remove and name is None:
        raise click.UsageError("--remove needs a NAME.")
    with open_fleet(folder) as fleet:
        if name is None:
            click.echo("\n".join(users(fleet)) or "There are no users.")
        elif remove:
            remove_user(fleet, name)
            click.echo(f"{name} can no longer log in.")
        else:
            show_login(fleet, name, add_user(fleet, name))
