import math
from pathlib import Path
from typing import Any

import click

from trainer.commands._fitting import OutputFile, end_with, model_option, spare_recordings
from trainer.commands._reading import FILE, reads_drives


@click.command()
@click.option(
    "--reference",
    required=True,
    type=FILE,
    help="A table of start_lat, start_lon, end_lat, end_lon and iri (m/km).",
)
@model_option
@click.option("--out", required=True, type=OutputFile(), help="The model file to write.")
@reads_drives
def command(drives: list[Any], reference: Path, model_file: Path | None, out: Path) -> None:
    """Scale one car's estimated IRI to sections of known roughness."""
    from trainer.classify import load_model
    from trainer.roughness.reference import calibrate

    spare_recordings(drives, out, inputs=[reference])
    result = calibrate(load_model(model_file), drives, reference)
    result.model.save(out)
    for number, (true, estimated) in enumerate(zip(result.true, result.estimated, strict=True), 1):
        found = "not driven" if math.isnan(estimated) else f"now estimated as {estimated:.2f}"
        click.echo(f"Section {number}: IRI {true:.2f} m/km, {found}.")
    click.echo(f"Wrote {out}: estimates are scaled by {result.gain:.2f}.")
    end_with(result.failures)
