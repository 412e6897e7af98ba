"""Helpers and real services for the tests."""

import os
import shutil
import time

import pytest
from click.testing import CliRunner


def program(name):
    path = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    if not path:
        pytest.skip(f"{name} is not installed")
    return path


def wait_for(condition, timeout_s=60):
    deadline_s = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "the condition never came true"
        time.sleep(0.05)
    return result


def run(main, *arguments, status=0):
    """Runs one of the four commands in this process. A traceback fails the test."""
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
