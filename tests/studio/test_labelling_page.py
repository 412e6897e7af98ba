"""The labelling page, by mouse and keyboard in Chromium."""

import itertools
import subprocess
from dataclasses import replace
from urllib.parse import urlencode

import pytest

from roadpulse.label_files import labels_path, read_labels, write_labels
from roadpulse.labels import Span
from tests.support import program, wait_for
from tests.support.drives import simulated
from tests.support.studio import bench, drag, drawn, point, running_studio, saved
from trainer.drives import write_drive_file

NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with running_studio(tmp_path_factory.mktemp("studio")) as running:
        yield running


@pytest.fixture
def samples():
    return simulated(1, 2, rate_hz=100).samples


@pytest.fixture
def path(studio, samples):
    path = studio.folder / f"drive <b>{next(NUMBERS)} & #.csv.gz"
    write_drive_file(path, samples)
    return path


def show(page, studio, path):
    page.set_default_timeout(120_000)
    page.goto(f"{studio.url}#label?{urlencode({'drive': path.name})}")
    page.wait_for_selector("#uncertain")
    return bench(page, "bench.drive.first")


def labels_after(page, path, *keys):
    for key in keys:
        page.keyboard.press(key)
    saved(page)
    return read_labels(labels_path(path))


def test_spans_are_added_moved_resized_and_undone_by_mouse(page, studio, path):
    first = show(page, studio, path)

    def only_span():
        (span,) = labels_after(page, path)
        return span.label, round(span.start - first), round(span.end - first)

    drag(page, point(page, first + 20), point(page, first + 30))
    assert not labels_path(path).exists()
    page.locator("#classes").get_by_text("pothole").click()
    assert only_span() == ("pothole", 20, 30)
    drag(page, point(page, first + 25, "event"), point(page, first + 45, "event"))
    assert only_span() == ("pothole", 40, 50)
    drag(page, point(page, first + 50, "event"), point(page, first + 60, "event"))
    assert only_span() == ("pothole", 40, 60)
    page.click("#delete")
    assert labels_after(page, path) == []
    page.click("#undo")
    page.click("#undo")
    assert only_span() == ("pothole", 40, 50)
    page.click("#redo")
    assert only_span() == ("pothole", 40, 60)


def test_the_keyboard_does_it_all_and_others_edits_stay(page, studio, path):
    first = show(page, studio, path)
    (made,) = labels_after(page, path, "ArrowUp", "ArrowRight", *["Shift+ArrowRight"] * 3, "4")
    assert made[2:] == ("surface", "cobblestone")
    assert (made.start - first, made.end - first) == pytest.approx((1.2, 4.8), abs=0.01)
    (moved,) = labels_after(page, path, ".", "ArrowRight", "ArrowRight", "]")
    assert (moved.start - first, moved.end - first) == pytest.approx((1.8, 7.2), abs=0.01)

    theirs = Span(first + 50, first + 51, "event", "<img src=x onerror=fail()>")
    write_labels(labels_path(path), [moved, theirs])
    page.fill("#new-class", "Wet leaves")
    assert labels_after(page, path, "Enter") == [moved._replace(label="wet_leaves"), theirs]
    assert labels_after(page, path, "Delete", "Control+z", "Control+z") == [moved, theirs]

    write_labels(labels_path(path), [moved._replace(label="unpaved"), theirs])
    assert labels_after(page, path, "1") == [moved._replace(label="unpaved"), theirs]
    assert "changed elsewhere" in page.inner_text("#messages")
    page.keyboard.press("ArrowDown")
    assert theirs.label in page.inner_text("#classes")


def test_one_key_settles_each_finding(page, studio, path):
    show(page, studio, path)
    found = [it for it in studio.ask("review", drive=path.name)["uncertain"] if it["kind"] == "event"]
    assert [it["confidence"] for it in found] == sorted(it["confidence"] for it in found)
    page.keyboard.press("u")
    page.wait_for_selector(".versus")
    other = "manhole" if found[2]["predicted"] != "manhole" else "pothole"
    spans = labels_after(page, path, "Enter", "x", "4" if other == "manhole" else "3")

    def label_at(place):
        return next(
            (it.label for it in spans if it.start <= (place["start"] + place["end"]) / 2 <= it.end), None
        )

    assert [label_at(place) for place in found[:4]] == [found[0]["predicted"], "good", other, None]
    assert len(labels_after(page, path, "Control+z")) == 2
    assert bench(page, "bench.place.start") == found[2]["start"]

    page.reload()
    page.wait_for_selector("#uncertain")
    assert page.inner_text("#uncertain strong") == str(len(found) - 2)


def test_a_disagreement_is_accepted_or_kept(page, studio, path):
    found = [it for it in studio.ask("review", drive=path.name)["uncertain"] if it["kind"] == "event"]
    mine = sorted(Span(it["start"], it["end"], "event", "studs") for it in found[-2:])
    write_labels(labels_path(path), mine)
    show(page, studio, path)
    page.keyboard.press("d")
    page.wait_for_selector(".versus")
    place = bench(page, "bench.place")
    expected = [it._replace(label=place["predicted"]) if it.start == place["start"] else it for it in mine]
    assert labels_after(page, path, "Enter", "x") == expected != mine
    assert "That was the last" in page.inner_text("#review")


def test_disagreements_are_counted_anew_after_an_edit(page, studio, path):
    show(page, studio, path)
    assert page.is_disabled("#disagreements")
    labels_after(page, path, "a", "1")
    page.click("#disagreements")
    page.wait_for_selector(".versus")
    assert bench(page, "bench.place.true") == "good"


def test_one_sample_shows_at_every_zoom_and_the_map_shares_the_cursor(page, studio, path, samples):
    accel_mps2 = samples.accel_mps2.copy()
    accel_mps2[5555] *= 9  # while the car moves, so that its place tells the time
    write_drive_file(path, replace(samples, accel_mps2=accel_mps2))
    show(page, studio, path)
    peak_s = float(samples.time_s[5555])
    page.mouse.move(*point(page, peak_s))
    highest_ink = """() => {
        const canvas = document.getElementById("timeline"), top = 190, left = 220;
        const { data, width } = canvas.getContext("2d").getImageData(left, top, canvas.width - left, 1);
        return left + [...Array(width).keys()].findIndex((x) => data[4 * x + 3] > 150 && data[4 * x] < 90);
    }"""
    for _ in range(4):
        x, y = point(page, peak_s)
        assert page.evaluate(highest_ink) == pytest.approx(x, abs=6)
        page.mouse.move(x, y)
        for _ in range(2):
            page.mouse.wheel(0, -400)
    for _ in range(8):
        page.keyboard.press("+")
    assert bench(page, "bench.view.end - bench.view.start") < 0.1

    page.keyboard.press("f")
    page.mouse.click(*point(page, peak_s))
    drawn(page)
    car = page.locator(".car").bounding_box()
    page.mouse.click(*point(page, peak_s - 40))
    page.mouse.click(car["x"] + car["width"] / 2, car["y"] + car["height"] / 2)
    assert bench(page, "bench.cursor") == pytest.approx(peak_s, abs=1.5)


def test_a_video_keeps_in_step(page, studio, path):
    # Each frame's brightness tells its time, so the test reads the picture and not the player's clock.
    frames = "color=black:s=32x18:r=10:d=20,format=yuv420p,geq=lum=20+10*T:cb=128:cr=128"
    video = path.with_name(path.name.replace(".csv.gz", ".webm"))
    subprocess.run(
        [
            program("ffmpeg"),
            "-v",
            "error",
            "-f",
            "lavfi",
            "-i",
            frames,
            "-c:v",
            "libvpx-vp9",
            "-lossless",
            "1",
            "-g",
            "10",
            video,
        ],
        check=True,
    )
    first = show(page, studio, path)
    page.fill("#video-offset", "30")
    with page.expect_response("**/api/remarks*"):
        page.keyboard.press("Enter")

    def times_s():
        """The picture's and the cursor's, read at one moment."""
        grey, cursor = bench(
            page,
            """await new Promise((done) => requestAnimationFrame(() => {
                const pen = new OffscreenCanvas(1, 1).getContext("2d");
                pen.drawImage(document.getElementById("video"), 0, 0, 1, 1);
                done([pen.getImageData(0, 0, 1, 1).data[1], bench.cursor]);
            }))""",
        )
        return (grey * 219 / 255 - 4) / 10, cursor - first

    def shows(video_s):
        return wait_for(lambda: abs(times_s()[0] - video_s) < 0.25)

    for drive_s in (44, 33):
        page.mouse.click(*point(page, first + drive_s))
        shows(drive_s - 30)
    page.keyboard.press(" ")
    wait_for(lambda: (now := times_s())[1] > 34 and abs(now[1] - 30 - now[0]) < 0.25)
    assert [span.label for span in labels_after(page, path, "3", "6")] == ["pothole", "speed_bump"]
    page.keyboard.press(" ")
    shows(min(times_s()[1] - 30, 19.9))
    page.mouse.click(*point(page, first + 10))
    page.get_by_text("The video starts at 0:30").wait_for()

    page.click("#line-up")
    page.evaluate("document.getElementById('video').currentTime = 5")
    page.mouse.click(*point(page, first + 70))
    with page.expect_response("**/api/remarks*"):
        page.click("#line-up")
    page.reload()
    page.wait_for_selector("#uncertain")
    page.mouse.click(*point(page, first + 77))
    shows(12)


def test_a_question_about_a_dropped_file_is_answered_in_the_page(page, studio, samples):
    rows = zip(samples.time_s[:2000].tolist(), samples.accel_mps2.tolist(), strict=False)
    text = "".join(f"{time_s},{x},{y},{z}\n" for time_s, (x, y, z) in rows)
    page.set_default_timeout(120_000)
    page.goto(studio.url)
    page.wait_for_selector("body[aria-busy=false]")
    page.evaluate(
        """(text) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "bare.csv"));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        text,
    )
    page.locator("#unread tr", has_text="it has no header").get_by_role("button").click()
    for number, column in enumerate(("timestamp", "x-accel", "y-accel", "z-accel"), 1):
        page.fill(f"[name='columns:{column}']", str(number))
    page.get_by_role("button", name="Read it").click()
    page.locator("#drive-list tr", has_text="bare").get_by_text("100 Hz, no gyroscope").wait_for()
    assert page.inner_text("#unread") == ""
    assert (studio.folder / "bare.csv").read_text() == text
