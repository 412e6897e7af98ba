"""The whole round in Chromium, on real drives."""

import json
import shlex

import pytest
from playwright.sync_api import expect

from roadpulse.label_files import read_labels
from roadpulse.model import Model
from tests.support import run
from tests.support.studio import bench, drag, point, running_studio, saved
from trainer.cli import main

PATIENCE_MS = 90_000


@pytest.mark.timeout(600)
def test_import_correct_train_inspect_export_and_ship(page, data, mosquitto, tmp_path, monkeypatch):
    folder = tmp_path / "my roads"
    login = ["--username", mosquitto.username, "--password", mosquitto.password]
    run(main, "setup", "van", "--settings", tmp_path, "--broker", mosquitto.url, *login)
    page.set_default_timeout(PATIENCE_MS)
    with running_studio(folder) as studio:
        page.goto(studio.url)
        page.get_by_text("No drives yet").wait_for()
        page.set_input_files("#pick-files", sorted((data / "bumps").iterdir()))
        page.locator("#drive-list tr", has_text="car-3").get_by_label("Role").wait_for()
        for name, vehicle in (("car-1", "bus"), ("car-2", "van"), ("car-3", "van")):
            box = page.locator("#drive-list tr", has_text=name).get_by_label("Vehicle")
            box.fill(vehicle)
            with page.expect_response("**/api/remarks*"):
                box.press("Enter")

        correct_a_label(page, folder)
        assert (folder / "car-3.csv.gz").read_bytes() == (data / "bumps/car-3.csv.gz").read_bytes()
        command = train(page)
        inspect_an_error(page, studio)

        page.get_by_role("link", name="Check and ship").first.click()
        page.get_by_role("button", name="Classify").click()
        page.frame_locator("#checked iframe").get_by_text("Events").wait_for()
        with page.expect_download() as download:
            page.get_by_role("button", name="JSON lines").click()
        findings = [json.loads(line) for line in download.value.path().read_text().splitlines()]
        page.get_by_role("button", name="Ship", exact=True).click()
        page.get_by_text("is waiting at the broker").wait_for()
        compare_with_the_starter(page, studio)

    model = Model.load(folder / "models/model-1.model")
    assert {(it["vehicle"], it["model"]) for it in findings} == {("van", model.id), ("bus", model.id)}
    assert any(it["label"] == "pothole" for it in findings)
    assert [source["name"] for source in model.made["inputs"]] == ["car-2", "car-3"]
    assert model.made["options"]["drop"] == ["light_damage"]
    assert model.made["options"]["area"]
    monkeypatch.chdir(folder)
    run(main, *shlex.split(command)[1:])
    assert (folder / "model-1-again.model").read_bytes() == (folder / "models/model-1.model").read_bytes()


def correct_a_label(page, folder):
    before = read_labels(folder / "car-3.labels.csv")
    wrong = next(span for span in before[5:] if span.label == "light_damage")
    page.locator("#drive-list tr", has_text="car-3").get_by_role("link", name="Label").click()
    page.wait_for_selector("#uncertain")
    page.mouse.click(*point(page, (wrong.start + wrong.end) / 2, "event"))
    page.keyboard.press("3")
    saved(page)
    assert set(read_labels(folder / "car-3.labels.csv")) ^ set(before) == {
        wrong,
        wrong._replace(label="pothole"),
    }


def train(page):
    page.get_by_role("link", name="Train").click()
    page.select_option("#train-vehicle", "van")
    page.get_by_label("light damage").uncheck()
    page.click("#where summary")
    page.click("#draw-area")
    page.locator("#area-map").scroll_into_view_if_needed()
    box = page.locator("#area-map").bounding_box()
    drag(page, (box["x"] + 3, box["y"] + 3), (box["x"] + box["width"], box["y"] + box["height"]))
    page.click("#method summary")
    page.select_option("[name=preset]", "paper")
    page.fill("[name=folds]", "2")
    page.click("#start-training")
    page.wait_for_selector("#command, #messages .bad")
    expect(page.locator(".plots img")).to_have_count(2)
    return page.inner_text("#command")


def inspect_an_error(page, studio):
    cell = page.locator(".matrix button:enabled:not(.right)").first
    title, count = cell.get_attribute("title"), int(cell.inner_text())
    cases = [
        it
        for it in studio.ask("figures", model="models/model-1.model")["fit"]["kinds"]["event"]["cases"]
        if f"Labelled {it['true']}, found {it['predicted']}".replace("_", " ") == title
    ]
    assert len(cases) == count
    cell.click()
    page.wait_for_selector(".versus")
    expect(page.locator("#review")).to_contain_text(f"1 of {count}")
    assert bench(page, "bench.key") == cases[0]["drive"]
    assert cases[0]["start"] <= bench(page, "bench.cursor") <= cases[0]["end"]


def compare_with_the_starter(page, studio):
    studio.ask("remarks", {"role": "test"}, drive="car-1.csv.gz")
    page.get_by_role("link", name="Compare").click()
    page.get_by_role("button", name="Score both").click()
    page.wait_for_selector("meter")
    values = [
        studio.ask("figures", model=key)["test"]["kinds"]["event"]["value"]
        for key in ("", "models/model-1.model")
    ]
    shown = (
        page.locator("tr", has_text="F1").locator("meter").evaluate_all("(all) => all.map((it) => it.value)")
    )
    assert shown == pytest.approx(values)
