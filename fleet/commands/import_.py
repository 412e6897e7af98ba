from pathlib import Path
from typing import TYPE_CHECKING

import click

from fleet.commands._advice import missing_roads
from fleet.commands._folder import database_option, fleet_option

if TYPE_CHECKING:
    from fleet.ingest.files import Imported

FINDINGS, MODEL = (".jsonl", ".ndjson"), (".model",)


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@fleet_option
@database_option
@click.option("--vehicle", metavar="NAME", help="Whose findings they are, in place of what they say.")
@click.option("--id-column", metavar="NAME", help="Of centrelines: the city's own ids.")
@click.option("--name-column", metavar="NAME", help="Of centrelines: the street names.")
@click.option("--oneway-column", metavar="NAME", help="Of centrelines: which are one-way.")
@click.option("--layer", metavar="NAME", help="Of a file with several layers.")
@click.option("--crs", metavar="CODE", help="Of centrelines that do not state theirs, as EPSG:25832.")
def command(
    files: tuple[Path, ...], folder: Path, database: str, vehicle: str | None, **options: str | None
) -> None:
    """Import a road network (OSM, GeoPackage, Shapefile, GeoJSON), findings (.jsonl) or a .model.

    A network replaces the one before. A drive classified again replaces its earlier run. A model gives the
    starting belief in findings that it made.
    """
    from fleet import queries
    from fleet.derive.worker import derive_all
    from fleet.handle import open_fleet
    from fleet.ingest.files import import_findings, import_model, import_network
    from fleet.roads import read_network
    from roadpulse.errors import RoadpulseError
    from roadpulse.findings import read_findings
    from roadpulse.model import Model

    if len(networks := [path for path in files if path.suffix.lower() not in FINDINGS + MODEL]) > 1:
        raise click.UsageError(
            f"{networks[0]} and {networks[1]} are both road networks. Merge them into one."
        )
    with open_fleet(folder, create=True, database=database) as fleet:
        undated = sum(each.undated for each in queries.vehicles(fleet))
        try:
            for path in files:
                if path in networks:
                    before, network = queries.network(fleet), read_network(path, **options)
                    import_network(fleet, network)
                    replaced = f", in place of the {len(before):,} before" if before else ""
                    click.echo(f"{path}: {len(network):,} directed segments{replaced}")
                elif path.suffix.lower() in MODEL:
                    import_model(fleet, model := Model.load(path))
                    click.echo(f"{path}: model {model.id}")
                elif runs := import_findings(fleet, read_findings(path), vehicle):
                    click.echo("\n".join(f"{path}: {_told(run)}" for run in runs))
                else:
                    raise RoadpulseError(f"{path}: holds no findings. Give a .jsonl from `trainer classify`.")
        except RoadpulseError:
            derive_all(fleet)  # the files before it are in
            raise
        derive_all(fleet)
        if (lost := sum(each.undated for each in queries.vehicles(fleet)) - undated) > 0:
            click.echo(f"{lost:,} findings have no believable `utc`. They are kept, and left off the map.")
        click.echo(missing_roads(fleet), nl=False)


def _told(run: "Imported") -> str:
    text = f"{run.findings:,} findings of {run.vehicle}'s drive {run.drive}"
    if not run.counted:
        return f"{text}, not counted, since they are not a whole run and the drive has another"
    return text + ("" if run.complete else ", not a whole run") + (", counted once" if run.replaced else "")
