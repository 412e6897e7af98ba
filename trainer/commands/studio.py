import sys
from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8470, show_default=True, help="0 takes any free one."
)
def command(folder: Path, port: int) -> None:
    """Label, train and check in a browser. FOLDER holds the drives, and is made if it is missing."""
    from trainer.studio.serving import serve

    def announce(address: str) -> None:
        click.echo(f"The studio is at {address} until you press Ctrl+C.")
        if sys.stdout.isatty():
            click.launch(address)

    serve(folder, port, announce)
