from pathlib import Path
from typing import Any

import click

from trainer.commands._fitting import (
    OutputFile,
    cluster_option,
    present,
    result_options,
    selection_options,
    spare_recordings,
)
from trainer.commands._reading import FILE, reads_drives


@click.command()
@click.option("--out", required=True, type=OutputFile(), help="The model file to write.")
@click.option("--preset", type=click.Choice(["default", "paper"]), help="`paper` is the published method.")
@result_options
@selection_options
@click.option(
    "--thin", type=click.IntRange(2), metavar="N", help="Train on at most N examples of each class."
)
@click.option("--surface-window", "surface_window_m", type=click.FloatRange(5, 500), help="In metres.")
@click.option("--event-window", "event_window_m", type=click.FloatRange(1, 50), help="In metres.")
@click.option("--overlap", type=click.FloatRange(0, 0.9), help="The share of a window that the next repeats.")
@click.option("--resample", "resample_per_m", type=click.FloatRange(4, 500), help="Points for each metre.")
@click.option("--feature-count", type=click.IntRange(1), help="How many features MANOVA picks.")
@click.option("--aggregate", type=click.IntRange(1), metavar="N", help="Reduce them to N discriminant axes.")
@click.option("--kernel", type=click.Choice(["rbf", "poly", "linear"]), help="`poly` has degree 2.")
@click.option("--penalty", type=click.FloatRange(0, 1e4, min_open=True), help="The SVM's C.")
@click.option("--feature", "user_features", multiple=True, metavar="NAME", help="Add an installed feature.")
@click.option("--folds", type=click.IntRange(2, 50), help="For cross-validation; 5 unless given.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), help="0 unless given.")
@click.option("--features-out", type=OutputFile(), help="Write the labelled windows' features as CSV.")
@click.option("--features-in", multiple=True, type=FILE, help="Also learn from such a table.")
@cluster_option
@reads_drives
def command(
    drives: list[Any],
    out: Path,
    report: Path | None,
    export: Path | None,
    features_out: Path | None,
    features_in: tuple[Path, ...],
    cluster: str | None,
    **chosen: Any,
) -> None:
    """Learn each kind that the drives' labels hold, and score it on road that it has not seen."""
    from trainer.fitting.fit import fit
    from trainer.fitting.options import Options
    from trainer.progress import progress_bar

    if not drives and not features_in:
        raise click.UsageError("Give one or more drives, or --features-in.")
    spare_recordings(drives, out, report, features_out, inputs=features_in)
    options = Options(**{name: value for name, value in chosen.items() if value is not None})
    with progress_bar() as progress:
        result = fit(
            drives,
            options,
            progress=progress,
            cluster=cluster,
            features_in=features_in,
            features_out=features_out,
        )
    result.model.save(out)
    click.echo(f"Wrote {out} (model {result.model.id}).")
    present(result, report, export)


# Feature tables can stand in for drives.
next(parameter for parameter in command.params if parameter.name == "paths").required = False
