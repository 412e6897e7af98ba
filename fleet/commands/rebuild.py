from pathlib import Path

import click

from fleet.commands._advice import counted
from fleet.commands._folder import fleet_option


@click.command()
@fleet_option
def command(folder: Path) -> None:
    """Derive everything again from the stored findings. Defects keep their ids and verdicts."""
    from fleet.derive.worker import rebuild
    from fleet.handle import open_fleet
    from fleet.queries import overview

    with open_fleet(folder) as fleet:
        rebuild(fleet)
        totals = overview(fleet)
    click.echo(f"Rebuilt from {counted(totals.findings, 'finding')} of {counted(totals.drives, 'drive')}.")
