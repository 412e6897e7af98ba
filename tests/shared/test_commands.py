import subprocess
import sys

import pytest

from roadpulse.files import replace_file, replacing
from tests.support import run
from trainer.cli import main

HEAVY = ("numpy", "polars", "scipy", "sklearn", "sqlalchemy", "fastapi", "httpx", "paho", "cryptography")


@pytest.mark.parametrize("package", ["logger", "trainer", "fleet", "simulator"])
def test_help_loads_no_heavy_library(package):
    script = f"import sys, {package}.cli as cli; cli.main(['-h'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1].split()
    assert f"{package}.commands" in loaded
    assert not set(HEAVY) & set(loaded)


@pytest.mark.parametrize(
    "arguments",
    [("classify", "none.csv", "--out", "x.jsonl"), ("classify", "--bogus"), ("fit",), ("nothing",)],
)
def test_a_mistake_gives_one_line(arguments, tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "trainer", *arguments], capture_output=True, text=True, cwd=tmp_path
    )
    assert done.returncode in (1, 2)
    assert len(done.stderr.splitlines()) == 1


def test_a_file_that_is_no_model_is_named(road_folder, tmp_path):
    (tmp_path / "m").write_text("words")
    refusal = run(
        main, "classify", road_folder, "--model", tmp_path / "m", "--out", tmp_path / "x.jsonl", status=1
    )
    assert f"{tmp_path / 'm'}: damaged, or not a model" in refusal.stderr


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def write_then_fail():
        with replacing(tmp_path / "file") as file:
            file.write(b"new")
            raise KeyboardInterrupt

    replace_file(tmp_path / "file", b"old")
    with pytest.raises(KeyboardInterrupt):
        write_then_fail()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
