from pathlib import Path

import click

from fleet.commands._advice import show_start
from fleet.commands._folder import database_option, fleet_option


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@fleet_option
@database_option
def command(file: Path, folder: Path, database: str) -> None:
    """Make a server from a backup, in an empty folder. Cars and users keep their logins."""
    from fleet.handle import open_fleet
    from fleet.hosting.backup import restore

    restore(file, folder, database)
    click.echo(
        f"Restored into {folder}. `road-logger resend` on a car sends again what came after the backup."
    )
    with open_fleet(folder) as fleet:
        if fleet.config.hosting:
            show_start(fleet)
