import click

from logger.commands._paths import paths_options
from logger.paths import Paths


@click.command()
@click.option(
    "--only", type=click.Choice(["record", "courier"]), help="Run one of the two processes, as systemd does."
)
@paths_options
def command(paths: Paths, only: str | None) -> None:
    """Record, classify and send until stopped."""
    if only == "courier":
        from logger.courier import main as run_courier

        run_courier(paths)
        return
    from logger.recorder.process import main as run_recorder

    if only == "record":
        run_recorder(paths)
        return
    from logger.together import courier_beside

    with courier_beside(paths):
        run_recorder(paths)
