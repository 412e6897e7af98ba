from pathlib import Path

import click

from fleet.commands._folder import fleet_option


@click.command()
@click.argument("name")
@click.option(
    "--delete-data", is_flag=True, help="Also delete its findings and drives, and all that rests on them."
)
@fleet_option
def command(name: str, delete_data: bool, folder: Path) -> None:
    """Shut a car out, at once."""
    from fleet.derive.worker import derive_all
    from fleet.handle import open_fleet
    from fleet.hosting.vehicles import revoke

    with open_fleet(folder) as fleet:
        revoke(fleet, name, delete_data)
        if delete_data:
            derive_all(fleet)
    data = "is deleted, except from backups" if delete_data else "is kept; --delete-data deletes it"
    click.echo(f"{name} is revoked. Its data {data}.")
