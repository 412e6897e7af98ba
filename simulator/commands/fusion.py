from pathlib import Path

import click


@click.command()
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="fusion",
    show_default=True,
    help="The folder for the figures and their curves.",
)
@click.option(
    "--segments",
    type=click.IntRange(100, 200_000),
    default=10_000,
    show_default=True,
    help="The simulated road's length. The paper's broken-sensor rule needs 5,000.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def command(out: Path, segments: int, seed: int) -> None:
    """Reproduce the fusion paper's four scenarios and its Figures 5 to 8."""
    from simulator.fusion.report import reproduce

    for line in reproduce(out, segments, seed):
        click.echo(line)
