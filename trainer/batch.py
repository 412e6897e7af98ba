"""The same work on many drives: on every core, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Generic, NamedTuple, TypeVar

from roadpulse.errors import RoadpulseError
from trainer.drives import Drive

T = TypeVar("T")
Progress = Callable[[str, int, int], None]  # the step, how much of it is done, and of how much
WORTH_PROCESSES_BYTES = 12_000_000  # less is done before new processes have loaded their libraries


class _Done(NamedTuple, Generic[T]):
    drive_id: str
    value: T


class Batch:
    """A drive that fails is left out, and `failures` says why. A cluster must see the same paths."""

    def __init__(self, cluster: str | None = None) -> None:
        self.cluster = cluster
        self.failures: list[str] = []

    def is_parallel(self, drives: Sequence[Drive]) -> bool:
        files = (file for drive in drives for file in (drive.path, *drive.path.glob("*.gz")))
        size_bytes = sum(file.stat().st_size for file in files if file.is_file())
        return bool(self.cluster) or (len(drives) > 1 and size_bytes > WORTH_PROCESSES_BYTES)

    def each(self, jobs: Sequence[tuple[Drive, Callable[[Drive], T]]]) -> Iterator[tuple[Drive, T]]:
        """Each drive with what its work gave, in order. Of copies under other names, only the first."""
        drives, seen = [drive for drive, _ in jobs], set()
        outcomes = self._spread(jobs) if self.is_parallel(drives) else (_attempt(*job) for job in jobs)
        for outcome, drive in zip(outcomes, drives, strict=True):
            if isinstance(outcome, RoadpulseError):
                self.failures.append(str(outcome))
            elif outcome.drive_id not in seen:
                seen.add(outcome.drive_id)
                yield drive, outcome.value

    def _spread(
        self, jobs: Sequence[tuple[Drive, Callable[[Drive], T]]]
    ) -> Iterator[_Done[T] | RoadpulseError]:
        import joblib

        calls = (joblib.delayed(_attempt)(*job) for job in jobs)
        with _backend(self.cluster) as backend:
            with joblib.parallel_config(backend):
                parallel = joblib.Parallel(n_jobs=-1, return_as="generator")
            yield from parallel(calls)


def _attempt(drive: Drive, work: Callable[[Drive], T]) -> _Done[T] | RoadpulseError:
    try:
        return _Done(drive.info.id, work(drive))
    except RoadpulseError as error:
        named = drive.path.name in str(error)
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
