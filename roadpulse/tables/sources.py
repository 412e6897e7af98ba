"""A file, gzipped or not, or a member of a zip archive, read in pieces and within the size limit."""

import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from isal import igzip, isal_zlib

from roadpulse.errors import RoadpulseError

LIMIT_BYTES = 4 * 10**9  # unpacked; 24 hours at 238 Hz in our own format are 1.6 GB
WORKBOOK_LIMIT_BYTES = 10**9  # unpacked; a workbook is held in memory whole
LONGEST_LINE = 1 << 20
TIGHTEST_PACKING = 200  # recordings pack 3 to 30 times; only filler packs tighter
PIECE_BYTES = 1 << 22
GZIP_MAGIC = b"\x1f\x8b"


def check_size(name: object, unpacked_bytes: int, packed_bytes: int, limit_bytes: int = LIMIT_BYTES) -> None:
    if unpacked_bytes > limit_bytes:
        raise RoadpulseError(
            f"{name}: holds more than the limit of {limit_bytes / 1e9:.0f} GB. Split it into shorter files."
        )
    if unpacked_bytes > max(16 * PIECE_BYTES, TIGHTEST_PACKING * packed_bytes):
        raise RoadpulseError(
            f"{name}: unpacks to over {TIGHTEST_PACKING} times its size, which is the limit. "
            "If it is a real recording, unpack it first."
        )


@contextmanager
def unpacking(name: object) -> Iterator[None]:
    """Turns the many ways in which an archive can be broken into one message."""
    try:
        yield
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, isal_zlib.error, EOFError) as error:  # type: ignore[misc]
        raise RoadpulseError(f"{name}: damaged or cut short ({error}). Copy or export it again.") from error
    except (NotImplementedError, RuntimeError) as error:
        raise RoadpulseError(f"{name}: cannot be unpacked ({error}). Unpack it yourself.") from error


@dataclass(frozen=True)
class Source:
    path: Path
    member: str | None = None

    @classmethod
    def of(cls, path: Path) -> "Source":
        check_size(path, size := path.stat().st_size, size)
        return cls(path)

    @classmethod
    def members(cls, path: Path, limit_bytes: int = LIMIT_BYTES) -> list["Source"]:
        """Nothing is written to disk, and zipfile reads no more than the size that a member declares."""
        with unpacking(path), zipfile.ZipFile(path) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        check_size(path, sum(entry.file_size for entry in entries), path.stat().st_size, limit_bytes)
        return [cls(path, entry.filename) for entry in entries]

    def __str__(self) -> str:
        return f"{self.path} ({self.member})" if self.member else str(self.path)

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name if self.member else self.path.name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with unpacking(self), ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(self.path.open("rb"))
            if self.member:
                stream = stack.enter_context(stack.enter_context(zipfile.ZipFile(stream)).open(self.member))
            packed = stream.read(2) == GZIP_MAGIC
            stream.seek(0)
            yield stack.enter_context(igzip.open(stream)) if packed else stream  # type: ignore[no-untyped-call]

    def start(self, count: int = 8) -> bytes:
        with self.open() as stream:
            return stream.read(count)

    def text_pieces(self, size: int = PIECE_BYTES) -> Iterator[str]:
        """Whole lines, each ending in \\n except perhaps the file's last."""
        encoding, total, packed = json.detect_encoding(self.start()), 0, self.path.stat().st_size
        with self.open() as stream, io.TextIOWrapper(stream, encoding, errors="replace") as text:
            while piece := text.read(size):
                rest = text.readline(LONGEST_LINE)
                if len(rest) == LONGEST_LINE:
                    raise RoadpulseError(f"{self}: a line is over the limit of 1 MB. Give a table of text.")
                total += len(piece) + len(rest)
                check_size(self, total, packed)
                yield piece + rest
