"""Options shared by `fit`, `evaluate` and `classify`."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from trainer.commands._reading import FILE

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class OutputFile(click.Path):
    """Checked before the long work, not after it."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not Path(value).parent.is_dir():
            self.fail(f"the folder {Path(value).parent} does not exist.", param, ctx)
        return super().convert(value, param, ctx)


def _time(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not like 2026-05-31 or 2026-05-31T14:00+02:00.") from None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def _area(context: click.Context, option: click.Parameter, text: str | None) -> tuple[float, ...] | None:
    if text is None:
        return None
    try:
        south, west, north, east = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not four numbers with commas between.") from None
    if south >= north or west >= east:
        raise click.BadParameter("south must be less than north, and west less than east.")
    return south, west, north, east


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


selection_options = together(
    click.option("--vehicle", "vehicles", multiple=True, help="Only this vehicle's drives."),
    click.option("--since", callback=_time, metavar="TIME", help="Only driving after this, in UTC."),
    click.option("--until", callback=_time, metavar="TIME", help="Only driving before this, in UTC."),
    click.option("--area", callback=_area, metavar="S,W,N,E", help="Only driving inside this box."),
    click.option("--drop", multiple=True, metavar="CLASS", help="Ignore the spans with this label."),
)
result_options = together(
    click.option("--report", type=OutputFile(), help="Write the HTML report here."),
    click.option(
        "--export",
        type=click.Path(file_okay=False, path_type=Path),
        help="Write held-out predictions, figures and plots into this folder.",
    ),
)
model_option = click.option(
    "--model",
    "model_file",
    type=FILE,
    help="From `trainer fit`. Without it, the starter model.",
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="A Dask scheduler to share the drives out to."
)


def end_with(failures: Sequence[str]) -> None:
    """The batch went on without these drives, and the exit status says so."""
    for failure in failures:
        click.echo(f"Error: {failure}", err=True)
    if failures:
        raise click.exceptions.Exit(1)


def spare_recordings(
    drives: Sequence[Any], *outputs: Path | None, inputs: Sequence[Path | None] = ()
) -> None:
    """A slip of the hand, such as `--out *.zip`, must not write over a drive, its labels or another input."""
    from trainer.importers.folders import is_drive_file

    taken = {path.resolve() for path in (*inputs, *(drive.path for drive in drives)) if path}
    for path in filter(None, outputs):
        if path.name.endswith((".labels.csv", ".csv.gz")) or is_drive_file(path):
            raise click.ClickException(f"{path}: that is a drive's or a label file's name. Choose another.")
        if path.resolve() in taken:
            raise click.ClickException(f"{path}: that name is given twice. Choose another for the output.")
        taken.add(path.resolve())


def present(result: Any, report: Path | None, export: Path | None) -> None:
    from trainer.summary import print_result

    print_result(result)
    if report or export:
        from trainer.report import export_result, write_report

        for path, write in ((report, write_report), (export, export_result)):
            if path:
                write(result, path)
                click.echo(f"Wrote {path}.")
    end_with(result.failures)
