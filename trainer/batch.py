"""The same work on many drives: on every core, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Generic, NamedTuple, TypeVar

from roadpulse.errors import RoadpulseError
from trainer.drives import Drive

T = TypeVar("T")
Job = tuple[Drive, Callable[[Drive], T]]
Progress = Callable[[str, int, int], None]  # the step, how much of it is done, and of how much
LARGE_BYTES = 12_000_000  # less is done before new processes have loaded their libraries


class _Done(NamedTuple, Generic[T]):
    drive_id: str
    value: T


def is_large(drives: Sequence[Drive]) -> bool:
    files = (file for drive in drives for file in (drive.path, *drive.path.glob("*.gz")))
    return sum(file.stat().st_size for file in files if file.is_file()) > LARGE_BYTES


class Batch:
    """A drive that fails is left out, and `failures` says why. A cluster must see the same paths."""

    def __init__(self, cluster: str | None = None) -> None:
        self.cluster = cluster
        self.failures: list[str] = []

    def each(self, jobs: Sequence[Job[T]], cached: bool = False) -> Iterator[tuple[Drive, T]]:
        """Each drive with what its work gave, in order. Of copies under other names, only the first."""
        firsts: dict[str, Drive] = {}
        outcomes = self._recall_or_work(jobs) if cached else self._work(jobs)
        for outcome, (drive, _) in zip(outcomes, jobs, strict=True):
            if isinstance(outcome, RoadpulseError):
                self.failures.append(str(outcome))
            elif first := firsts.get(outcome.drive_id):
                drive.note(f"Passed over, since it is the same drive as {first.path}.")
            else:
                firsts[outcome.drive_id] = drive
                yield drive, outcome.value

    def _recall_or_work(self, jobs: Sequence[Job[T]]) -> Iterator[_Done[T] | RoadpulseError]:
        from trainer import cache  # slow to load, and classifying needs none

        keys = [(key, work) if (key := cache.drive_key(drive)) else None for drive, work in jobs]
        known = [key and cache.recall(key) for key in keys]
        worked = self._work([job for job, done in zip(jobs, known, strict=True) if not done])
        for key, done in zip(keys, known, strict=True):
            outcome = done or next(worked)
            if key and not done and isinstance(outcome, _Done):
                cache.keep(key, outcome)
            yield outcome
        yield from worked  # nothing is left, but it closes its workers only at its end
        cache.prune()

    def _work(self, jobs: Sequence[Job[T]]) -> Iterator[_Done[T] | RoadpulseError]:
        if not (jobs and self.cluster) and (len(jobs) < 2 or not is_large([drive for drive, _ in jobs])):
            yield from (_attempt(*job) for job in jobs)
            return
        import joblib

        with _backend(self.cluster) as backend:
            with joblib.parallel_config(backend):
                parallel = joblib.Parallel(n_jobs=-1, return_as="generator")
            yield from parallel(joblib.delayed(_attempt)(*job) for job in jobs)


def _attempt(drive: Drive, work: Callable[[Drive], T]) -> _Done[T] | RoadpulseError:
    try:
        value = work(drive)  # first, since it may find the id on its way
        return _Done(drive.info.id, value)
    except RoadpulseError as error:
        named = drive.name in str(error)
        return error if named else RoadpulseError(f"{drive.path}: {error}")
    except OSError as error:
        return RoadpulseError(f"{drive.path}: {error.strerror or error}. Check the file.")


@contextmanager
def _backend(cluster: str | None) -> Iterator[str]:
    if not cluster:
        yield "loky"
        return
    try:
        from distributed import Client

        client = Client(cluster, timeout=10)  # type: ignore[no-untyped-call]
    except ImportError as error:
        raise RoadpulseError("--cluster needs Dask. Install Roadpulse with its `dask` extra.") from error
    except (OSError, ValueError) as error:
        raise RoadpulseError(f"{cluster}: no Dask scheduler answers. Check the address.") from error
    with client:
        yield "dask"
