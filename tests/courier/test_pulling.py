import getpass
import socket
import subprocess
from pathlib import Path

import pytest

from roadpulse.archive import drive_digest, file_digests
from roadpulse.embedded_broker import free_port
from roadpulse.findings import read_findings
from roadpulse.model import Model
from simulator.cli import main as road_sim
from simulator.drive import simulate
from tests.support import program, run, wait_for
from tests.support.cards import VEHICLE, Card
from trainer.cars import pull_car
from trainer.cars.setup import setup
from trainer.cli import main


class Car(Card):
    """A card behind a real sshd on loopback, with the limits of the car's own."""

    def __init__(self, folder):
        super().__init__(folder / "card")
        (self.paths.state / "copied").mkdir(parents=True)
        self.paths.drives.mkdir()
        self.port, self.folder, self.out = free_port(), folder, folder / "out"
        (folder / "authorized").write_text("\n".join(setup(VEHICLE, self.paths.settings).system.ssh_keys))
        (folder / "sshd.conf").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\n"
            f"AuthorizedKeysFile {folder}/authorized\n"
            "StrictModes no\nPidFile none\nUsePAM yes\nAuthenticationMethods publickey\n"
            "Subsystem sftp internal-sftp\n"
            "ForceCommand internal-sftp -P symlink,hardlink,setstat,fsetstat,lsetstat,mkdir\n"
        )

    def start(self):
        """With a new host key."""
        (self.folder / "host").unlink(missing_ok=True)
        subprocess.run(
            [program("ssh-keygen"), "-qt", "ed25519", "-N", "", "-f", self.folder / "host"], check=True
        )
        if getpass.getuser() == "root":
            Path("/run/sshd").mkdir(exist_ok=True)
        self.process = subprocess.Popen([program("sshd"), "-De", "-f", self.folder / "sshd.conf"])
        wait_for(self._listens)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def pull(self, *options, status=0):
        place = ["--user", getpass.getuser(), "--state", self.paths.state, "--out", self.out]
        return run(main, "pull", f"127.0.0.1:{self.port}", *place, *options, status=status).output

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def car(tmp_path):
    car = Car(tmp_path)
    car.start()
    yield car
    car.stop()


def test_new_drives_are_fetched_and_marked(car):
    bad, good, running = car.drive(), car.drive(), car.start_drive().write(5)
    (bad.folder / "drive.json").write_text('{"id": "1", "vehicle": "../..", "ended": "ignition"}')
    output = car.pull(status=1)
    assert all(
        text in output for text in ("host key is SHA256:", "cannot name", "being recorded", "1 fetched")
    )
    assert f"trainer classify {car.out / VEHICLE} --out map.html" in output
    assert [path.name for path in car.out.glob("*/*")] == [good.folder.name]
    assert file_digests(car.out / VEHICLE / good.folder.name) == file_digests(good.folder)
    (marker,) = (car.paths.state / "copied").iterdir()
    assert (marker.name, marker.read_text()) == (good.folder.name, drive_digest(file_digests(good.folder)))
    running.close()
    assert "1 fetched, 1 already here" in car.pull(status=1)


def test_an_interrupted_fetch_marks_nothing_and_carries_on(car, monkeypatch):
    recording, read, asked = car.drive(30), pull_car._read, []

    def failing(sftp, path):
        asked.append(Path(path).name)
        if asked[-1] == "000002.csv.gz" and asked.count(asked[-1]) == 1:
            sftp.close()
        return read(sftp, path)

    monkeypatch.setattr(pull_car, "_read", failing)
    assert "connection was lost" in car.pull(status=1)
    assert not list((car.paths.state / "copied").iterdir())
    assert not (car.out / VEHICLE / recording.folder.name).exists()
    car.pull()
    assert asked.count("000001.csv.gz") == 1
    assert file_digests(car.out / VEHICLE / recording.folder.name) == file_digests(recording.folder)


def test_a_changed_host_key_and_an_unknown_user_key_are_refused(car):
    car.pull()
    car.stop()
    assert "no answer" in car.pull(status=1)
    car.start()
    assert "host key has changed" in car.pull(status=1)
    car.pull("--new-host-key")
    assert "First meeting" not in car.pull()
    (car.folder / "authorized").write_text("")
    assert "does not know this computer's key" in car.pull(status=1)


def test_the_whole_round_needs_no_server_and_no_broker(car, tmp_path):
    def drive(seed, minutes):
        played = simulate(seed, minutes, scene="streets").save(tmp_path)
        run(road_sim, "replay", played, "--state", car.paths.state)

    drive(1, 4)
    assert "1 fetched" in car.pull()
    model = car.paths.settings.with_name("roadpulse.model")
    run(main, "fit", car.out, "--out", model)
    drive(2, 0.5)
    assert "1 fetched, 1 already here" in car.pull()
    recorded = max(car.paths.drives.iterdir())
    run(
        main,
        "classify",
        car.out / VEHICLE / recorded.name,
        "--model",
        model,
        "--out",
        tmp_path / "desk.jsonl",
    )
    findings = list(read_findings(recorded / "findings.jsonl"))
    assert findings == list(read_findings(tmp_path / "desk.jsonl"))
    assert {finding.model for finding in findings} == {Model.load(model).id}
