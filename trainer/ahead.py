"""Makes the next piece on another core while this one is used."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def ahead(pieces: Iterator[T]) -> Iterator[Iterator[T]]:
    """The same pieces, of which none may be None. Leaving waits for the one that is being made."""
    with ThreadPoolExecutor(1) as maker:

        def made() -> Iterator[T]:
            coming = maker.submit(next, pieces, None)
            while (piece := coming.result()) is not None:
                coming = maker.submit(next, pieces, None)
                yield piece

        yield made()
