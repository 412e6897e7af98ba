"""A file's id needs all its samples. Work that can wait for the id need not parse the file again."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TypeVar

from edge_infer.frontend import estimate_calibration
from roadpulse.calibration import Calibration
from roadpulse.samples import Samples
from trainer.ahead import ahead
from trainer.importers import native
from trainer.importers.reading import KEPT_ROWS, Reading, surveyed

T = TypeVar("T")
Work = Callable[[Calibration, float | None, Iterator[Samples]], T]  # the float is the offset to UTC


class _Unsettled(Exception):
    """The mounting takes more of the drive to learn than may be kept in memory."""


def in_one_pass(path: Path, work: Work[T]) -> tuple[Reading, T] | None:
    """Works on a plain file while it is being surveyed. None if its opening proves to have misled."""
    reading, opening = Reading(), deque[Samples]()

    def remembered(blocks: Iterator[Samples]) -> Iterator[Samples]:
        for block in blocks:
            opening.append(block)
            if sum(map(len, opening)) > KEPT_ROWS:
                raise _Unsettled
            yield block

    with (
        suppress(native.NeedsMending, _Unsettled),
        ahead(surveyed(native.checked_blocks(path), reading)) as blocks,
    ):
        calibration, utc_offset_s = estimate_calibration(remembered(blocks)), reading.utc_offset_s
        again = (opening.popleft() for _ in range(len(opening)))
        done = work(calibration, utc_offset_s, chain(again, blocks))
        if utc_offset_s == reading.utc_offset_s:
            return reading, done
    return None
