"""How soon the web map of a large city is drawn.

The city is a made-up grid. Simulated vans have driven every segment once, and found a pothole every 2 km. The
time runs in Chromium, with an empty cache and no graphics card, from asking for the page until the roads, the
pins and the repair list have been painted. The server is in this process.
"""

import shutil
import time
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import Figure, process_cost
from fleet.api.listening import listening
from fleet.derive.worker import derive_all
from fleet.handle import Fleet, open_fleet
from fleet.ingest.files import import_findings, import_network
from fleet.queries import conditions, defects
from tests.support.routes import drive, findings_along, grid_city

SURFACES = ["smooth"] * 7 + ["damaged_asphalt", "damaged_asphalt", "cobblestone"]
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def fill(fleet: Fleet, folder: Path) -> None:
    network, rng = grid_city(folder, 159), np.random.default_rng(0)
    import_network(fleet, network)
    for number, (_, rows) in enumerate(groupby(range(len(network)), network.streets.__getitem__)):
        both, surfaces = list(rows), rng.choice(SURFACES, 100).tolist()
        for van, route in enumerate((both[::2], both[::-2])):
            path = drive(network, route, rng).path[::4]  # fewer findings, to fill the city sooner
            events = [(time_s, "pothole", rng.uniform(2, 9)) for time_s in range(number % 200, 1600, 220)]
            utc = time.time() - 86_400 * (1 + number % 30)
            on = lambda time_s, surfaces=surfaces: surfaces[int(time_s / 100)]  # noqa: E731
            import_findings(
                fleet, findings_along(path, f"van-{van}", f"{number}-{van}", utc, on, events=events)
            )
    derive_all(fleet)


def _seconds(page: Page, act: Callable[[], object]) -> str:
    started_s = time.perf_counter()
    act()
    page.wait_for_selector("body[aria-busy=false]")
    page.evaluate(PAINTED)
    return f"{time.perf_counter() - started_s:.2f} s"


def look(fleet: Fleet) -> Iterator[Figure]:
    with listening(fleet, "127.0.0.1", 0) as port, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        driven = int((conditions(fleet).passes > 0).sum())
        city = (
            f"{len(conditions(fleet).passes):,} segments ({driven:,} driven), {len(defects(fleet)):,} defects"
        )
        for what in (f"The map of {city} opens, for the first visitor", "And for the next"):
            page = browser.new_page(viewport={"width": 1400, "height": 900})
            yield Figure(
                what, _seconds(page, lambda page=page: page.goto(f"http://127.0.0.1:{port}/")), "2 s"
            )
        past = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 10 * 86_400))
        yield Figure("A past date", _seconds(page, lambda: page.fill("#date", past)))
        browser.close()


def measure(folder: Path) -> Iterator[Figure]:
    with open_fleet(folder / "fleet", create=True) as fleet:
        fill(fleet, folder)
        yield from look(fleet)
    cost = process_cost("road-fleet", "export", "--folder", folder / "fleet", "--out", folder / "roads.gpkg")
    yield Figure("`road-fleet export` to a GeoPackage", str(cost))
