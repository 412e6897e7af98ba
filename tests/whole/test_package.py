"""The package as users get it: built, installed outside the checkout, and running the demo."""

import os
import site
import subprocess
import sys
from pathlib import Path

import pytest

from roadpulse.findings import KINDS, read_findings
from roadpulse.model import Model
from simulator.cli import main
from tests.support import run

CHECKOUT = Path(__file__).parents[2]


def install(source, folder):
    """Only Roadpulse itself: its dependencies are this environment's."""
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile", "--no-build-isolation"]
    subprocess.run([*pip, "--target", folder, source], check=True)
    return {path.relative_to(folder) for path in folder.rglob("*") if ".dist-info" not in str(path)}


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, CHECKOUT]
    subprocess.run(build, check=True, capture_output=True)
    return folder / "site", install(next(folder.glob("*.whl")), folder / "site")


def test_the_wheel_runs_the_demo(from_wheel, tmp_path, page):
    # With -S the editable install's pointer to the checkout is not read.
    paths = os.pathsep.join([str(from_wheel[0]), *site.getsitepackages()])
    command = [sys.executable, "-S", from_wheel[0] / "bin" / "road-sim", "demo", "--out", "out"]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": paths}, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "distrusts: car-3." in done.stdout

    findings, model = (
        list(read_findings(tmp_path / "out/findings.jsonl")),
        Model.load(tmp_path / "out/car.model"),
    )
    assert {finding.model for finding in findings} == {model.id}
    assert {part.kind for part in model.parts if part.origin == "user"} == {"surface", "event"}
    for car in ("car-1", "car-2", "car-3"):
        own = sorted(
            (finding for finding in findings if finding.vehicle == car), key=lambda one: one.sequence
        )
        assert [finding.sequence for finding in own] == list(range(1, len(own) + 1))
        assert own[-1].last
    assert {finding.kind for finding in findings} == set(KINDS)
    assert not any(Path(os.environ["ROADPULSE_HOME"]).iterdir())

    page.goto((tmp_path / "out/map.html").as_uri())
    assert {"pothole", "cobblestone"} <= set(page.locator("#legend .name").all_inner_texts())


def test_a_git_url_gives_the_same_files(from_wheel, tmp_path):
    assert install(f"git+{CHECKOUT.as_uri()}", tmp_path) == from_wheel[1]


def test_the_demo_writes_over_nothing_but_its_own_files(tmp_path):
    (tmp_path / "map.html").write_text("mine")
    assert "Give another folder" in run(main, "demo", "--out", tmp_path, status=1).stderr
    assert (tmp_path / "map.html").read_text() == "mine"
