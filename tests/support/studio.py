"""A real `trainer studio` on a free port, and a hand on its labelling page."""

import re
import subprocess
import sys
from contextlib import contextmanager

import httpx

from tests.support import wait_for

BENCH = "(await import('/static/label/bench.js'))"
TIMELINE = "(await import('/static/label/timeline.js'))"


class Studio(httpx.Client):
    def __init__(self, folder, process):
        self.folder, self.process = folder, process
        self.url = re.search(r"http\S+", process.stdout.readline())[0]
        super().__init__(base_url=self.url + "api/", timeout=120, trust_env=False)

    def ask(self, path, body=None, status=200, **params):
        """A POST if there is a body."""
        response = self.request("GET" if body is None else "POST", path, params=params, json=body)
        assert response.status_code == status, response.text
        return response.json() if status == 200 else response.json()["detail"]

    def finished_job(self):
        return wait_for(lambda: (job := self.ask("job"))["state"] != "running" and job, 240)


@contextmanager
def running_studio(folder):
    command = [sys.executable, "-m", "trainer", "studio", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            with Studio(folder, process) as studio:
                yield studio
        finally:
            process.terminate()


def bench(page, expression):
    """The value of an expression about the labelling page's state, such as `bench.cursor`."""
    return page.evaluate(
        f"async () => {{ const {{ bench, seek, setView }} = {BENCH}; return {expression}; }}"
    )


def drawn(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def point(page, time_s, kind=None):
    """Where a time is on the screen: in a kind's lane, or else among the signals."""
    drawn(page)
    x, top = page.evaluate(f"async () => [{TIMELINE}.xOf({time_s}), {TIMELINE}.laneTop('{kind}')]")
    box = page.locator("#timeline").bounding_box()
    return box["x"] + x, box["y"] + (top + 12 if kind else 300)


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def saved(page):
    page.evaluate("async () => (await import('/static/label/spans.js')).allSaved()")
