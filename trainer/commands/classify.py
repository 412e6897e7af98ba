from pathlib import Path
from typing import Any

import click

from trainer.commands._fitting import OutputFile, cluster_option, end_with, model_option, spare_recordings
from trainer.commands._reading import reads_drives, tell


@click.command()
@click.option(
    "--out", required=True, type=OutputFile(), help="A .html map, or .jsonl .csv .geojson .gpkg .kml .shp."
)
@model_option
@click.option("--vehicle", help="The name to put in the findings, in place of the drive's own.")
@cluster_option
@reads_drives
def command(
    drives: list[Any], out: Path, model_file: Path | None, vehicle: str | None, cluster: str | None
) -> None:
    """Find surfaces, events, roughness and manoeuvres, as the car would."""
    from roadpulse.maps.export import export_findings
    from roadpulse.messages import check_vehicle_name
    from trainer.classify import Runs, load_model
    from trainer.progress import progress_bar

    spare_recordings(drives, out)
    name = check_vehicle_name(vehicle) if vehicle else None
    with progress_bar() as progress:
        runs = Runs(
            drives, load_model(model_file), vehicle_of=lambda _: name, cluster=cluster, progress=progress
        )
        export_findings(runs, out)
    for note in runs.notes:
        tell(note)
    counts = ", ".join(f"{count} {kind}" for kind, count in sorted(runs.counts.items()))
    source = "" if model_file else " They are the starter model's, which knows only simulated roads."
    click.echo(f"Wrote {out}: {counts} findings.{source}")
    end_with(runs.failures)
