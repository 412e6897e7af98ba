from pathlib import Path

import click

from fleet.commands._folder import fleet_option


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@fleet_option
def command(file: Path, folder: Path) -> None:
    """Write the database, the uploaded drives and the keys to one zip file. The server may go on running."""
    from fleet.handle import open_fleet
    from fleet.hosting.backup import back_up

    with open_fleet(folder) as fleet:
        back_up(fleet, file)
    click.echo(f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB). It holds keys and trips: keep it safe.")
