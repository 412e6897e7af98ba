"""Installs the daemon's code beside the version in use, and switches over only once it loads."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from scripts.pi_setup.steps import PROJECT, run

HOME = Path("/opt/roadpulse")
COMMAND = Path("/usr/local/bin/road-logger")
# The trainer's and the server's libraries would take several times the space.
CAR_LIBRARIES = (
    "click",
    "cryptography",
    "gpiozero",
    "httpx",
    "msgspec",
    "numpy",
    "paho-mqtt",
    "pynmea2",
    "pyserial",
    "smbus2",
)
# `pip download` asks which of these the libraries need by its own Python, and the car's may be older.
BACKPORTS = ["typing-extensions"]
# Importing compiles just what the car uses, which a read-only root could not do later.
LOAD_ALL = """\
import importlib, pkgutil, edge_infer, logger, gpiozero, httpx, lgpio
import gpiozero.pins.lgpio
httpx.Client().close()
for package in (logger, edge_infer):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        importlib.import_module(module.name)
"""


def car_requirements(with_lgpio: bool) -> list[str]:
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    libraries = [line for line in project["dependencies"] if re.split(r"[^\w-]", line)[0] in CAR_LIBRARIES]
    return libraries + (project["optional-dependencies"]["pi"] if with_lgpio else [])


def fetch_wheels(folder: Path, *pip_options: str, with_lgpio: bool) -> None:
    """All that `install_software` asks pip for, so that it can run with no index."""
    build = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["build-system"]
    wanted = car_requirements(with_lgpio) + build["requires"] + BACKPORTS
    download = (sys.executable, "-m", "pip", "download", "-q", "--only-binary=:all:")
    run(*download, "-d", folder, *pip_options, *wanted)


def install_software(with_lgpio: bool) -> None:
    current = HOME / "current"
    spare = HOME / ("b" if current.resolve().name == "a" else "a")
    shutil.rmtree(spare, ignore_errors=True)
    python = spare / "bin/python"
    # The system's packages stay visible for its lgpio and RPi.GPIO.
    run(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", spare)
    with tempfile.TemporaryDirectory(dir=spare) as scratch:  # /tmp may be a small part of the memory
        env = os.environ | {"TMPDIR": scratch, "LG_WD": scratch}
        pip: list[str | Path] = [python, "-m", "pip", "install", "--quiet", "--no-cache-dir", "--no-compile"]
        pip += ["--ignore-installed", "--no-warn-conflicts", "--disable-pip-version-check"]
        subprocess.run([*pip, "--only-binary=:all:", *car_requirements(with_lgpio)], env=env, check=True)
        subprocess.run([*pip, "--no-deps", PROJECT], env=env, check=True)
        subprocess.run([python, "-I", "-c", LOAD_ALL], env=env, cwd=scratch, check=True)
    run("sync", "--file-system", spare)
    _link(current, spare)
    _link(COMMAND, current / "bin" / COMMAND.name)


def _link(path: Path, target: Path) -> None:
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    draft.symlink_to(target)
    draft.replace(path)
