"""Runs the `measure()` of each module here, and prints a Markdown table for each."""

import importlib
import os
import pkgutil
import tempfile
from pathlib import Path

import click

NAMES = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if not module.ispkg and module.name not in ("__main__", "harness")
]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
def main(names: tuple[str, ...]) -> None:
    """Measure accuracy, speed and memory. With no names, all of it."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the commands do
    for name in names or NAMES:
        print(f"\n`python -m benchmarks {name}`\n\n| What | Measured | Target |\n|---|---|---|")
        with tempfile.TemporaryDirectory() as folder:
            for figure in importlib.import_module(f"benchmarks.{name}").measure(Path(folder)):
                print(f"| {' | '.join(figure)} |", flush=True)


if __name__ == "__main__":
    main()
