import click

from logger.commands._paths import paths_options
from logger.paths import Paths


@click.command()
@click.option("--press", is_flag=True, help="Also wait up to 20 s for a press of each button.")
@paths_options
def command(paths: Paths, press: bool) -> None:
    """Check each part, and say how to cure what fails.

    Safe while the service runs. The report is also left beside the settings file.
    The exit status is 1 if a check fails.
    """
    from logger.doctor.examination import examine, leave_report
    from logger.doctor.verdicts import report
    from logger.recorder.hardware import real_hardware

    if paths.state.exists():  # before an install, the chips can still be probed
        paths.check_readable()
    if press:
        click.echo("Press each button once.", err=True)
    verdicts = examine(paths, real_hardware(paths.runtime), press)
    click.echo(report(verdicts), nl=False)
    try:
        leave_report(paths, verdicts)
    except OSError as error:
        click.echo(f"{error.filename}: {error.strerror}, so the report is not kept there.", err=True)
    if any(verdict.grade == "FAIL" for verdict in verdicts):
        raise SystemExit(1)
