from pathlib import Path

import click


@click.command()
@click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--vehicle", "vehicles", metavar="NAME", required=True, multiple=True, help="May be repeated.")
@click.option(
    "--wait",
    "wait_s",
    type=click.FloatRange(0, 3600),
    default=10.0,
    show_default=True,
    help="Seconds to wait for the answer of a car that is online.",
)
def command(model: Path, vehicles: tuple[str, ...], wait_s: float) -> None:
    """Sign a model and send it to a car.

    The broker holds it for a car that is away. Shipping an older model rolls back.
    """
    from trainer.cars.ship import ship

    refused = False
    for vehicle in vehicles:
        outcome = ship(model, vehicle, wait_s)
        refused |= outcome.state == "refused"
        click.echo(outcome.text, err=outcome.state == "refused")
    if refused:
        raise SystemExit(1)
