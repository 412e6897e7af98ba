from pathlib import Path

import click

from fleet.commands._folder import database_option, fleet_option


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@fleet_option
@database_option
def command(file: Path, folder: Path, database: str) -> None:
    """Make a server from a backup, in an empty folder. Cars and users keep their logins."""
    from fleet.hosting.backup import restore

    restore(file, folder, database)
    click.echo(
        f"Restored into {folder}. `road-logger resend` on a car sends again what came after the backup."
    )
