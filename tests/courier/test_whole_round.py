"""Real recordings through the real commands. Only the chips are emulated."""

import subprocess

import pytest

from roadpulse.findings import read_findings
from roadpulse.model import Model
from roadpulse.settings.links import Broker
from roadpulse.settings.writing import write_settings
from simulator.cli import main as road_sim
from tests.support import program, run, wait_for
from tests.support.cards import VEHICLE, straight_drive
from trainer.cli import main as trainer
from trainer.drives import write_drive_file


@pytest.mark.parametrize(
    ("folder", "fitted_on", "replayed", "kind"),
    [
        ("bumps", ["car-1", "car-2"], "car-3", "event"),
        ("quality", ["good-1", "fair-1", "bad-2"], "bad-1", "surface"),
    ],
)
def test_mosquitto_sub_prints_the_findings_of_a_shipped_model(
    data, mosquitto, tmp_path, folder, fitted_on, replayed, kind
):
    model, card, heard = tmp_path / "roads.model", tmp_path / "card", tmp_path / "heard.jsonl"
    card.mkdir()
    run(trainer, "fit", *(data / folder / f"{name}.csv.gz" for name in fitted_on), "--out", model)
    login = ["--username", mosquitto.username, "--password", mosquitto.password]
    run(trainer, "setup", VEHICLE, "--settings", card, "--broker", mosquitto.url, *login)
    run(trainer, "ship", model, "--vehicle", VEHICLE, "--wait", 0)

    subscriber = [program("mosquitto_sub"), "-L", f"{mosquitto.url}/roadpulse/v1/+/{kind}", "-c", "-i", "sub"]
    subscriber += ["-q", "1", "-u", mosquitto.username, "-P", mosquitto.password]
    subprocess.run([*subscriber, "-E"], check=True)  # the session now exists, so nothing can be missed
    with heard.open("wb") as file, subprocess.Popen(subscriber, stdout=file) as process:
        try:
            run(road_sim, "replay", data / folder / f"{replayed}.csv.gz", "--state", card)
            run(trainer, "classify", card / "drives", "--model", model, "--out", tmp_path / "desk.jsonl")
            expected = [finding for finding in read_findings(tmp_path / "desk.jsonl") if finding.kind == kind]
            wait_for(lambda: heard.read_bytes().count(b"\n") >= len(expected))
        finally:
            process.terminate()
    assert list(read_findings(heard)) == expected
    assert {finding.model for finding in expected} == {Model.load(model).id}


def test_a_replay_names_a_wrong_password(mosquitto, tmp_path):
    write_drive_file(tmp_path / "short.csv.gz", straight_drive(12))
    write_settings(
        tmp_path / "roadpulse.toml", {"broker": Broker(mosquitto.url, mosquitto.username, "guess")}
    )
    result = run(road_sim, "replay", tmp_path / "short.csv.gz", "--state", tmp_path, status=1)
    assert "wrong user name or password" in result.output
