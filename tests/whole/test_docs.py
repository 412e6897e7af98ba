"""Blocks fenced `sh` are run. Those fenced `shell` need a Pi or a host, so only their words are checked."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

import fleet.cli
import logger.cli
import simulator.cli
import trainer.cli

CHECKOUT = Path(__file__).parents[2]
PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md"), *CHECKOUT.glob("hardware/*.md")])
COMMANDS = {module.main.name: module.main for module in (fleet.cli, logger.cli, simulator.cli, trainer.cli)}
COMMAND_LINE = re.compile(rf"(?:^|[ /`])({'|'.join(COMMANDS)}) ([a-z]+)\b([^`|#&\n]*)", re.MULTILINE)


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE)


def name_of(page):
    return str(page.relative_to(CHECKOUT))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=name_of)
def test_the_commands_run(page, tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = "\n".join(blocks(page, "sh"))
    done = subprocess.run(
        ["bash", "-euc", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_and_options_that_are_named_exist(page):
    code = "\n".join([*blocks(page, "shell"), *re.findall(r"`[^`\n]+`", page.read_text())]).replace(
        "\\\n", " "
    )
    for name, verb, rest in COMMAND_LINE.findall(code):
        command = COMMANDS[name].get_command(click.Context(COMMANDS[name]), verb)
        assert command, f"{name} {verb}"
        known = {"--help", *(option for one in command.params for option in (*one.opts, *one.secondary_opts))}
        assert {word.partition("=")[0] for word in shlex.split(rest) if word.startswith("--")} <= known, (
            f"{name} {verb}"
        )


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_architecture_page_names_every_folder():
    tracked = subprocess.check_output(["git", "ls-files"], cwd=CHECKOUT, text=True).splitlines()
    packages = {str(Path(path).parent) for path in tracked if path.endswith("__init__.py")}
    folders = {name for name in packages if name.count("/") == 1 and not name.endswith("commands")}
    folders |= {path.split("/")[0] for path in tracked if "/" in path}
    text = (CHECKOUT / "docs/architecture.md").read_text()
    assert {name for name in folders if not name.startswith("tests/")} == set(
        re.findall(r"`([\w./]+)/`", text)
    )
