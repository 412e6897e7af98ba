"""The studio's promises about its folder, its guard and its jobs."""

import os
import socket
import threading
import uuid
from dataclasses import replace

import httpx
import numpy as np
import psutil
import pytest
import uvicorn

from edge_infer import starter_model
from roadpulse import web
from roadpulse.errors import RoadpulseError
from roadpulse.label_files import read_labels
from roadpulse.labels import Span
from tests.support import run, wait_for
from tests.support.drives import simulated
from tests.support.studio import Studio, running_studio
from trainer.cli import main
from trainer.drives import Drive, open_drives, write_drive_file
from trainer.studio.folder import Folder
from trainer.studio.jobs import Jobs
from trainer.studio.routes import make_app
from trainer.studio.serving import guarded
from trainer.studio.tasks import score


class InProcess(httpx.Client):
    ask = Studio.ask

    def drop(self, files):
        drop = str(uuid.uuid4())
        for name, content in files.items():
            assert self.put("drop", params={"drop": drop, "name": name}, content=content).status_code == 200
        return self.ask("drop", {}, drop=drop)


@pytest.fixture
def samples():
    return simulated(1, 2, rate_hz=100).samples


@pytest.fixture
def folder(tmp_path, samples):
    (tmp_path / "roads").mkdir()
    write_drive_file(tmp_path / "roads/a.csv.gz", samples[:3000])
    return tmp_path / "roads"


@pytest.fixture
def studio(folder):
    server = uvicorn.Server(web.quiet_config(guarded(make_app(Folder(folder), Jobs()))))
    listener = web.listen("127.0.0.1", 0)
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/api/"
    with InProcess(base_url=url, headers={"Host": "localhost:8470"}, timeout=120, trust_env=False) as client:
        yield client
    server.should_exit = True
    thread.join()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "roads.example:8470"},
        {"Host": "localhost.example"},
        {"Origin": "http://localhost:8000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"},
    ],
)
def test_other_sites_are_refused(studio, folder, headers):
    assert studio.get("folder", headers=headers).status_code == 403
    edit = {"params": {"drive": "a.csv.gz"}, "json": {"role": "test"}}
    assert studio.post("remarks", headers=headers, **edit).status_code == 403
    assert not (folder / ".studio").exists()
    assert studio.post("remarks", headers={"Origin": "http://localhost:8470"}, **edit).status_code == 200


def test_nothing_outside_the_folder_is_reached(studio, folder, tmp_path, samples):
    outside = tmp_path / "outside"
    outside.mkdir()
    write_drive_file(outside / "b.csv.gz", samples[:3000])
    (outside / "b.mp4").write_text("private")
    (folder / "linked").symlink_to(outside)
    (folder / "b.mp4").symlink_to(outside / "b.mp4")
    (folder / "a.labels.csv").symlink_to(outside / "a.labels.csv")
    (folder / "logged").mkdir()
    (folder / "logged/000000.csv.gz").symlink_to(outside / "b.csv.gz")
    (folder / "models").symlink_to(outside)

    listing = studio.ask("folder")
    assert [it["key"] for it in listing["drives"]] == ["a.csv.gz", "logged"]
    assert listing["links_out"] == ["a.labels.csv", "b.mp4", "linked", "models"]
    for key in ("../outside/b.csv.gz", str(outside / "b.csv.gz"), "linked/b.csv.gz", "logged", "a.csv.gz"):
        assert "leads out" in studio.ask("drive", status=400, drive=key)
        assert "leads out" in studio.ask("summary", drive=key)["error"]
        assert "leads out" in studio.ask("check", [key], status=400)
    for key in ("b.mp4", "linked/b.mp4", "../outside/b.mp4"):
        assert "leads out" in studio.ask("video", status=400, video=key)
    (folder / "a.labels.csv").unlink()
    assert "leads out" in studio.ask("train", {"name": "m", "drives": ["a.csv.gz"]}, 400)
    assert "leads out" in studio.ask("import", {"gpx": ["../outside/b.gpx"]}, 400, drive="a.csv.gz")
    for drop, name in (("1", "../../../../outside/c.csv"), ("1", str(outside / "c.csv")), ("../..", "c.csv")):
        assert studio.put("drop", params={"drop": drop, "name": name}).status_code == 400
    assert sorted(it.name for it in outside.iterdir()) == ["b.csv.gz", "b.mp4"]


def test_a_drop_replaces_nothing(studio, folder):
    old = (folder / "a.csv.gz").read_bytes()
    (folder / "a.labels.csv").write_text("mine")
    outcome = studio.drop({"a.csv.gz": old, "a.labels.csv": b"theirs", "photo.jpg": b""})
    assert (outcome["added"], len(outcome["notes"])) == ([], 3)
    added = studio.drop({"a.csv.gz": b"other", "a.labels.csv": b"theirs"})["added"]
    assert added == ["dropped/a.csv.gz", "dropped/a.labels.csv"]
    assert studio.drop({"A.zip": b"would share the labels"})["added"] == ["dropped-2/A.zip"]
    assert "labels nothing" in studio.drop({"z.labels.csv": b""})["notes"][0]
    assert studio.drop({"12:30.csv": b""})["added"] == ["12-30.csv"]
    assert ((folder / "a.csv.gz").read_bytes(), (folder / "a.labels.csv").read_text()) == (old, "mine")


def test_the_loose_files_of_one_drive_get_a_folder(studio, folder):
    chunk = (folder / "a.csv.gz").read_bytes()
    assert studio.drop({"000000.csv.gz": chunk})["added"] == ["drive"]
    assert studio.drop({"trip/000000.csv.gz": chunk})["added"] == ["trip"]
    assert [it["key"] for it in studio.ask("folder")["drives"]] == ["a.csv.gz", "drive", "trip"]
    assert studio.ask("summary", drive="trip")["samples"] == 3000
    with pytest.raises(RoadpulseError, match="this is one drive"):
        Folder(folder / "trip")


@pytest.mark.parametrize("source", ["buttons", "codes"])
def test_a_first_edit_keeps_the_recordings_own_labels(studio, folder, samples, source):
    path, some = folder / "b.csv", samples[:6000]
    if source == "buttons":
        buttons = np.zeros((6000, 2))
        buttons[500:520, 0] = buttons[2000:2020, 1] = buttons[4000:4020, 1] = 1
        write_drive_file(path, replace(some, buttons=buttons))
    else:
        codes = np.repeat([1, 3, 1, 6, 1, 0], 1000)
        table = np.column_stack([some.time_s, some.accel_mps2, np.zeros(6000), codes])
        np.savetxt(path, table, "%.4f", ",", header="timestamp,x-accel,y-accel,z-accel,m,e", comments="")
    before, recording = Drive(path).labels(), path.read_bytes()
    new = Span(float(some.time_s[10]), float(some.time_s[90]), "manoeuvre", "turn_left")
    studio.ask("labels", {"add": [new]}, drive="b.csv")
    assert len(before) > 3
    assert read_labels(folder / "b.labels.csv") == sorted([*before, new])
    assert path.read_bytes() == recording


def test_a_label_file_from_elsewhere_is_kept_and_a_damaged_one_is_left_alone(studio, folder, samples):
    at, path = float(samples.time_s[100]), folder / "a.labels.csv"
    path.write_text(theirs := f"start;end;kind;label;comment\n{at};{at + 1};event;Pothole;by the school\n")
    for offset_s in (2, 4):
        studio.ask("labels", {"add": [[at + offset_s, at + 5, "event", "=1+1"]]}, drive="a.csv.gz")
    assert [span.label for span in read_labels(path)] == ["pothole", "=1+1", "=1+1"]
    assert [it.read_text() for it in (folder / ".studio/earlier-labels").iterdir()] == [theirs]
    for span in ([at, at - 1, "event", "x"], [at, at, "weather", "x"], [at, at, "event", "a\nb"]):
        studio.ask("labels", {"add": [span]}, 400, drive="a.csv.gz")
    path.write_text(damaged := "start,end,kind,label\nsoon,later,event,pothole\n")
    assert "line 2" in studio.ask("labels", {"add": [[at, at, "event", "x"]]}, 400, drive="a.csv.gz")
    assert path.read_text() == damaged


def test_labels_stay_with_their_samples_when_an_answer_changes_the_clock(studio, folder, samples):
    table = np.column_stack([np.arange(3000) / 100, samples.accel_mps2[:3000]])
    np.savetxt(folder / "b.csv", table, "%.4f", ",", header="time,ax,ay,az", comments="")
    edit = {"add": [[10, 11.5, "event", "pothole"]]}
    studio.ask("labels", edit, drive="b.csv")
    copy = studio.ask("import", {"start": ["2024-02-01T12:00:00Z"]}, drive="b.csv")
    assert Drive(folder / copy).labels() == [Span(1706788810, 1706788811.5, "event", "pothole")]
    assert "stands for it now" in studio.ask("labels", edit, 400, drive="b.csv")


def test_models_are_compared_only_on_drives_that_neither_learnt_from(studio, folder):
    for seed in (1, 2):
        simulated(seed, 2, rate_hz=100).save(folder)
    drives, keys = ["drive-1.csv.gz", "drive-2.csv.gz"], ["", "mine.model"]
    made = {"inputs": [{"drive": Drive(folder / drives[0]).info.id}]}
    replace(starter_model(), made=made).save(folder / keys[1])
    with pytest.raises(RoadpulseError, match="drive-1: a model here was trained on this"):
        score(folder, keys, drives[:1], lambda *_: None)
    score(folder, keys, drives, lambda *_: None)
    for key in keys:
        figures = studio.ask("figures", model=key)["test"]
        assert {it["drive"] for it in figures["kinds"]["event"]["cases"]} == {drives[1]}
        assert figures["seen"] == "drive-1"


def test_the_newest_model_comes_last(studio, folder):
    for number in (9, 10):
        (folder / f"model-{number}.model").touch()
        os.utime(folder / f"model-{number}.model", (number, number))
    assert studio.ask("folder")["models"] == ["model-9.model", "model-10.model"]


def test_remarks_last_and_are_no_drive(studio, folder):
    studio.ask("remarks", {"vehicle": "van", "role": "test"}, drive="a.csv.gz")
    studio.ask("summary", drive="a.csv.gz")
    assert "cannot name a vehicle" in studio.ask("remarks", {"vehicle": "a/b"}, 400, drive="a.csv.gz")
    assert (Folder(folder).remarks("a.csv.gz").vehicle, Folder(folder).remarks("a.csv.gz").role) == (
        "van",
        "test",
    )
    notes = []
    assert ([it.name for it in open_drives([folder], tell=notes.append)], notes) == (["a"], [])
    state = folder / ".studio/state.json"
    state.write_text(state.read_text().replace('"format": 1', '"format": 2'))
    assert "too new" in run(main, "studio", folder, status=1).output


def test_every_channel_has_a_value_for_every_sample(studio):
    def curve(name, smoothed=False):
        content = studio.get(
            "curve", params={"drive": "a.csv.gz", "name": name, "smoothed": smoothed}
        ).content
        return np.frombuffer(content, np.float64 if name == "time" else np.float32)

    names = [it["name"] for it in studio.ask("drive", drive="a.csv.gz")["channels"]]
    assert {len(curve(name, smoothed)) for name in [*names, "time"] for smoothed in (False, True)} == {3000}
    assert abs(curve("vertical").mean()) < 0.2
    for name in ("vertical", "pitch"):
        assert np.diff(curve(name, True)).std() < np.diff(curve(name)).std() / 2


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"options": {"overlap": ["2"]}}, "--overlap"),
        ({"options": {"area": ["2,2,1,1"]}}, "south must be less"),
        ({"options": {"features_out": ["x.csv"]}}, "no option"),
        ({"drives": []}, "No drive is chosen"),
        ({"name": "../m"}, "cannot name a model"),
        ({"name": "old"}, "there is a model of this name"),
    ],
)
def test_a_mistake_in_the_form_starts_no_work(studio, folder, changes, cause):
    (folder / "models").mkdir()
    (folder / "models/old.model").touch()
    assert cause in studio.ask("train", {"name": "m", "drives": ["a.csv.gz"]} | changes, 400)
    assert studio.ask("job") is None


def test_a_taken_port_is_named(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "another --port" in run(main, "studio", folder, "--port", taken.getsockname()[1], status=1).output
        )


def test_jobs_are_cancelled_score_models_and_end_with_the_studio(tmp_path):
    simulated(1, 2, rate_hz=100).save(tmp_path)
    drives = ["drive-1.csv.gz"]

    def workers():
        return [it for it in server.children() if "spawn_main" in " ".join(it.cmdline())]

    def has_ended(worker):
        return not psutil.wait_procs([worker], 0)[1] or worker.status() == psutil.STATUS_ZOMBIE

    with running_studio(tmp_path) as studio:
        server = psutil.Process(studio.process.pid)
        studio.ask("train", {"name": "m", "drives": drives})
        assert {it.laddr.ip for it in server.net_connections() if it.status == "LISTEN"} == {"127.0.0.1"}
        assert "still at work" in studio.ask("check", drives, 400)
        (worker,) = workers()
        assert studio.ask("cancel", {})["state"] == "cancelled"
        wait_for(lambda: not worker.is_running())
        assert studio.ask("folder")["models"] == []

        studio.ask("score", {"keys": [""], "drives": drives})
        assert studio.finished_job()["state"] == "done"
        figures = studio.ask("figures")["test"]
        assert {it["drive"] for it in figures["kinds"]["event"]["cases"]} == set(drives)
        assert not figures["labels_changed"]
        studio.ask("labels", {"remove": studio.ask("labels", drive=drives[0])["spans"][:1]}, drive=drives[0])
        assert studio.ask("figures")["test"]["labels_changed"]

        wait_for(lambda: not workers())
        studio.ask("train", {"name": "m", "drives": drives})
        (worker,) = workers()
        studio.process.kill()
        wait_for(lambda: has_ended(worker))
    assert not (tmp_path / "models").exists()
