from datetime import datetime
from pathlib import Path

import click

from fleet.commands._folder import fleet_option


@click.command()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    required=True,
    help="By extension: .geojson .gpkg .shp .kml .csv. For labels, a new folder.",
)
@click.option(
    "--layer",
    type=click.Choice(["segments", "defects", "streets", "labels"]),
    help="Only this. `labels` are the verdicts, for `trainer fit`.  [default: segments and defects]",
)
@click.option("--date", type=click.DateTime(["%Y-%m-%d"]), help="As things stood at that day's end, in UTC.")
@fleet_option
def command(out: Path, layer: str | None, date: datetime | None, folder: Path) -> None:
    """Write the road condition and the repair list to a file."""
    from fleet.exports import end_of_day_s, export, export_labels
    from fleet.handle import open_fleet

    if layer == "labels" and date:
        raise click.UsageError("--date is not for labels, which follow the verdicts as they stand.")
    with open_fleet(folder) as fleet:
        if layer == "labels":
            drives, absent = export_labels(fleet, out)
            click.echo(f"{out}: drives with labels: {drives}.")
            for drive in absent:
                click.echo(
                    f"The drive {drive} was never uploaded. Put it beside its labels, under that name."
                )
        else:
            for path in export(fleet, out, layer, end_of_day_s(date.date()) if date else None):
                click.echo(path)
