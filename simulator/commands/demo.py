from pathlib import Path

import click


@click.command()
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A folder.")
@click.option("--serve", is_flag=True, help="Stay on the fleet's live web map until Ctrl-C.")
def command(out: Path, serve: bool) -> None:
    """Run the whole chain with no hardware: record, fit, ship, classify, publish, fuse and map."""
    import shlex
    import time

    from simulator.demo import demo

    with demo(out, click.echo) as server:
        click.echo(f"Open {out / 'map.html'}. What came over MQTT is in {out / 'findings.jsonl'}.")
        if serve:
            click.echo(f"The live map and repair list: {server.url}")
            while True:
                time.sleep(1)
    click.echo(
        f"For the live map and repair list: road-fleet serve --folder {shlex.quote(str(out / 'fleet'))}"
    )
