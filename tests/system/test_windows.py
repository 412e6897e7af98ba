import os
import subprocess
import sys

import pytest

# Those that Windows lacks. The standard library notes what it has before they go.
WITHOUT_UNIX = """import importlib, subprocess, sys
sys.modules.update(fcntl=None, termios=None)
importlib.import_module(sys.argv.pop(1) + ".cli").main()
"""


@pytest.mark.parametrize("words", ["logger run --state .", "simulator demo --out ."])
def test_a_command_that_needs_unix_says_so_in_one_line(words, tmp_path):
    command = [sys.executable, "-c", WITHOUT_UNIX, *words.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert f"{words.split()[1]}` does not run on Windows" in line


def test_a_letter_that_the_output_lacks_is_escaped(tmp_path):
    command = [sys.executable, "-m", "trainer", "card", "--out", "Győr.html"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert rb"Gy\u0151r.html" in subprocess.check_output(command, cwd=tmp_path, env=environment)
