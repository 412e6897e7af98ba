from pathlib import Path
from typing import Any

import click

from trainer.commands._fitting import (
    cluster_option,
    model_option,
    present,
    result_options,
    selection_options,
    spare_recordings,
)
from trainer.commands._reading import reads_drives


@click.command()
@model_option
@result_options
@selection_options
@cluster_option
@reads_drives
def command(
    drives: list[Any],
    model_file: Path | None,
    report: Path | None,
    export: Path | None,
    cluster: str | None,
    **chosen: Any,
) -> None:
    """Score a model on labelled drives that it was not fitted on."""
    from trainer.classify import load_model
    from trainer.evaluate import evaluate
    from trainer.fitting.options import Selection
    from trainer.progress import progress_bar

    spare_recordings(drives, report, inputs=[model_file])
    with progress_bar() as progress:
        result = evaluate(
            load_model(model_file), drives, Selection(**chosen), progress=progress, cluster=cluster
        )
    present(result, report, export)
