"""Long work, in a process of its own: the page stays quick, and cancelling takes effect at once."""

import multiprocessing
import os
import pkgutil
import signal
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from roadpulse.errors import RoadpulseError


@dataclass
class Job:
    number: int
    task: str  # a function of `trainer.studio.tasks`
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    step: str = "Starting"
    done: int = 0
    total: int = 0
    result: Any = None
    error: str = ""


class Jobs:
    """One at a time."""

    def __init__(self) -> None:
        self.latest: Job | None = None
        self._lock = threading.Lock()
        self._lifeline: Any = None

    def start(self, task: str, **arguments: Any) -> Job:
        with self._lock:
            if self.latest and self.latest.state == "running":
                raise RoadpulseError("The studio is still at work. Wait for it, or cancel that first.")
            context = multiprocessing.get_context("spawn")
            (news, their_news), (their_lifeline, self._lifeline) = context.Pipe(False), context.Pipe(False)
            process = context.Process(target=_work, args=(task, arguments, their_news, their_lifeline))
            with their_news, their_lifeline:
                process.start()
            job = self.latest = Job(self.latest.number + 1 if self.latest else 1, task)
            threading.Thread(target=_follow, args=(job, news, process, self._lifeline), daemon=True).start()
            return job

    def cancel(self) -> None:
        with self._lock:
            if self.latest and self.latest.state == "running":
                self.latest.state = "cancelled"
                self._lifeline.close()


def _follow(job: Job, news: Any, process: Any, lifeline: Any) -> None:
    with news, lifeline:
        try:
            while job.state == "running":
                changes = news.recv()
                if job.state == "running":
                    vars(job).update(changes)
        except (EOFError, OSError):
            if job.state == "running":
                job.error = "The work ended early, perhaps for want of memory. The terminal may say more."
                job.state = "failed"
    process.join()


def _work(task: str, arguments: dict[str, Any], news: Any, lifeline: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the studio's to act on
    # Ending at once leaves joblib's semaphores to its tracker, which clears them away but warns of it.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    watcher = threading.Thread(target=_end_with, args=(lifeline,), daemon=True)
    watcher.start()

    def progress(step: str, done: int, total: int) -> None:
        news.send({"step": step, "done": done, "total": total})

    with suppress(BrokenPipeError):
        try:
            result = pkgutil.resolve_name(f"trainer.studio.tasks:{task}")(progress=progress, **arguments)
            news.send({"result": result, "state": "done"})
        except (RoadpulseError, OSError) as error:
            news.send({"error": str(error), "state": "failed"})
    watcher.join()


def _end_with(lifeline: Any) -> None:
    """The line closes when the studio has its answer, cancels, or dies."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    for worker in multiprocessing.active_children():
        worker.terminate()
    os._exit(0)
