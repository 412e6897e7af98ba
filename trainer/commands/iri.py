from pathlib import Path

import click

from trainer.commands._reading import FILE


@click.command()
@click.argument("profile", type=FILE)
@click.option(
    "--section", "section_m", type=click.FloatRange(1), default=100, show_default=True, help="In metres."
)
def command(profile: Path, section_m: float) -> None:
    """Print the true IRI of a surveyed profile: a table of `distance` and `height`, in metres."""
    from trainer.roughness.profiles import profile_sections

    sections = profile_sections(profile, section_m)
    click.echo("start_m,end_m,iri")
    for start_m, end_m, iri in zip(*sections, strict=True):
        click.echo(f"{start_m:.2f},{end_m:.2f},{iri:.3f}")
