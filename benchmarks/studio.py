"""The labelling page in Chromium, on a simulated hour at 238 Hz in one `.csv.gz`.

Opening runs from the click on Label to the first drawn frame, once in a studio that has just judged the
drive's quality, and once in a new one that has read nothing of it. Zooming is the slowest of the steps from
the hour to single samples and back, each from the key to the frame after the drawing. Saving runs from a
class's key until the label file is written. The CPU time is that of the server and the browser together, and
says more than the clock does on a busy machine.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.harness import Figure
from simulator.drive import simulate
from tests.support import program
from tests.support.studio import drawn, running_studio, saved

ZOOM_STEPS = 17
# The clock is first written when the signals are first drawn. Polling for it would cost CPU time itself.
OPEN = """new Promise((done) => {
    const observer = new MutationObserver(() => requestAnimationFrame(done));
    observer.observe(document.getElementById("clock"), { childList: true });
    document.querySelector("#drive-list a").click();
})"""


def _cpu_s() -> float:
    total_s = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total_s += sum(process.cpu_times()[:2]) * (process.name() != "node")  # Playwright's driver
    return total_s


def _cost(work: Callable[[], object]) -> tuple[float, float]:
    cpu_s, started_s = _cpu_s(), time.perf_counter()
    work()
    return time.perf_counter() - started_s, _cpu_s() - cpu_s


def measure(folder: Path) -> Iterator[Figure]:
    simulate(7, 60).save(folder / "hour")
    with running_studio(folder / "hour") as studio, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.set_viewport_size({"width": 1400, "height": 900})
        page.set_default_timeout(120_000)

        def figure(what: str, cost: tuple[float, float], target: str = "") -> Figure:
            return Figure(
                f"Studio, an hour at 238 Hz: {what}", "{:.2f} s ({:.2f} s CPU)".format(*cost), target
            )

        def press(key: str, wait: Callable[..., None]) -> None:
            page.keyboard.press(key)
            wait(page)

        page.goto(studio.url)
        yield figure("judging its quality", _cost(lambda: page.wait_for_selector("#drive-list a")))
        yield figure("opening", _cost(lambda: page.evaluate(OPEN)), "2 s")
        yield figure("then the model's findings", _cost(lambda: page.wait_for_selector("#uncertain")))
        drawn(page)
        steps = [_cost(partial(press, key, drawn)) for key in "+" * ZOOM_STEPS + "-" * ZOOM_STEPS]
        yield figure("the slowest zoom", (max(it[0] for it in steps), max(it[1] for it in steps)), "0.2 s")
        yield figure("saving a label", _cost(partial(press, "3", saved)))
        memory_mb = psutil.Process(studio.process.pid).memory_info().rss / 1e6
        yield Figure("Studio, an hour at 238 Hz: the server's memory", f"{memory_mb:.0f} MB")
        with running_studio(folder / "hour") as restarted:
            page.goto(restarted.url)
            page.wait_for_selector("#drive-list a")
            yield figure("opening after a restart", _cost(lambda: page.evaluate(OPEN)), "2 s")
