from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("votes", metavar="VOTES.csv", type=FILE)
@click.option(
    "--method",
    type=click.Choice(["majority", "diagonal", "matrix", "adaptive"]),
    default="adaptive",
    show_default=True,
    help="`adaptive` learns each vehicle's matrix and how often roads change. The others are the paper's.",
)
@click.option(
    "--precision",
    metavar="MATRIX.csv",
    type=FILE,
    help="The true class in the first column, and a column for each predicted class. Counts or shares.",
)
@click.option(
    "--forget",
    metavar="FACTOR",
    type=click.FloatRange(0, 1),
    help="For the paper's methods: what a vote's weight is multiplied by each week. The paper has 0.5.",
)
@click.option("--adjust", is_flag=True, help="For `matrix`: apply the paper's broken-sensor rule.")
@click.option("--out", metavar="FILE.csv", type=FILE, required=True, help="Gets segment,label,confidence.")
def command(
    votes: Path, method: str, precision: Path | None, forget: float | None, adjust: bool, out: Path
) -> None:
    """Fuse a table of segment,vehicle,time,label into one label for each segment."""
    from fleet.fusion.files import fuse_file

    if method in ("diagonal", "matrix") and precision is None:
        raise click.UsageError(f"--method {method} needs --precision MATRIX.csv.")
    if forget is not None and (method == "adaptive" or not 0 <= forget <= 1):
        raise click.UsageError(
            "--forget takes 0 to 1 and one of the paper's methods: adaptive learns its own."
        )
    if adjust and method != "matrix":
        raise click.UsageError("--adjust is for --method matrix: adaptive finds broken sensors by itself.")
    summary = fuse_file(votes, out, method, precision, 1.0 if forget is None else forget, adjust)
    click.echo(f"Wrote {out}. Votes: {summary.votes:,}. Segments: {summary.segments:,}.")
    for vehicle in summary.broken:
        click.echo(f"{vehicle} disagrees with the others, so it counted little. Its sensor may be broken.")
