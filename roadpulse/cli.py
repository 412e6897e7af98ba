"""What the four commands share: finding subcommands, one-line errors and the user's folder."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys
from pathlib import Path
from typing import Any

import click

from roadpulse.errors import RoadpulseError

UNIX_MODULES = ("fcntl", "termios", "pwd")


def home() -> Path:
    """The folder of the user's keys, vehicles and default server."""
    return Path(os.environ.get("ROADPULSE_HOME") or click.get_app_dir("roadpulse"))


class Commands(click.Group):
    """Offers the `command` of each module in a package. The module `import_` gives `import`."""

    def __init__(self, name: str, package: str, summary: str) -> None:
        super().__init__(name, help=summary, context_settings={"help_option_names": ["-h", "--help"]})
        self.package = package
        click.version_option(package_name="roadpulse")(self)

    def _modules(self) -> dict[str, str]:
        found = pkgutil.iter_modules(importlib.import_module(self.package).__path__)
        return {module.name.rstrip("_"): module.name for module in found if not module.name.startswith("_")}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if module := self._modules().get(cmd_name):
            command: click.Command = importlib.import_module(f"{self.package}.{module}").command
            return command
        return None

    def invoke(self, ctx: click.Context) -> Any:
        # The work is spread over the cores already, and BLAS's own threads would only spin beside it.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        atexit.register(gc.freeze)  # collecting the libraries' objects on the way out takes 50 ms
        if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it lacks most letters
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except RoadpulseError as error:
            raise click.ClickException(str(error)) from error
        except click.UsageError as error:
            path = (error.ctx or ctx).command_path
            raise click.UsageError(f"{error.format_message()} See '{path} --help'.") from error
        except ModuleNotFoundError as error:
            if error.name not in UNIX_MODULES:
                raise
            command = f"{ctx.command_path} {ctx.invoked_subcommand}"
            raise click.ClickException(f"`{command}` does not run on Windows. Use Linux or macOS.") from error
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(
                f"{error.filename}: {error.strerror}. Check the path and its permissions."
            ) from error
