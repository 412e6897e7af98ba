"""The model file: a zip of a JSON manifest and plain arrays. It never holds a pickle."""

import hashlib
import io
import zipfile
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.findings import Kind
from roadpulse.formats import decode
from roadpulse.messages import KindSummary, ModelSummary

FORMAT = 1
MAX_BYTES = 64_000_000  # unpacked
MANIFEST_NAME = "manifest.json"


class Part(msgspec.Struct, frozen=True, kw_only=True):
    """The classifier for one kind. `method` names the code that reads its settings and arrays."""

    kind: Kind
    method: str
    origin: Literal["user", "starter"]
    classes: list[str] = []
    confusion: list[list[int]] = []  # cross-validated counts, true class by row
    channels: list[Literal["gyro", "speed"]] = []  # needed beside the accelerometer
    bandwidth_hz: float
    settings: dict[str, Any] = {}
    arrays: dict[str, Any] = {}  # numpy arrays, the self-test vectors among them


class _Manifest(msgspec.Struct):
    format: int
    parts: list[Part]  # with each array's file name in its place
    made: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Model:
    """A kind may have several parts, best first: the first that a drive can feed serves it."""

    parts: list[Part]
    made: dict[str, Any] = field(default_factory=dict)  # seed, inputs, options and versions

    @cached_property
    def _members(self) -> dict[str, bytes]:
        members: dict[str, bytes] = {}
        parts = []
        for index, part in enumerate(self.parts):
            names = {name: f"{index}/{name}.npy" for name in part.arrays}
            members |= {names[name]: _array_bytes(array) for name, array in part.arrays.items()}
            parts.append(msgspec.structs.replace(part, arrays=names, bandwidth_hz=float(part.bandwidth_hz)))
        manifest = msgspec.json.encode(_Manifest(FORMAT, parts, self.made), order="sorted")
        return {MANIFEST_NAME: msgspec.json.format(manifest, indent=1), **dict(sorted(members.items()))}

    @cached_property
    def id(self) -> str:
        """A hash of the content, whatever compressed it."""
        return hashlib.sha256(b"".join(self._members.values())).hexdigest()[:12]

    def summary(self) -> ModelSummary:
        best_last = reversed(self.parts)
        return ModelSummary(
            self.id, {p.kind: KindSummary(p.origin, p.classes, p.confusion) for p in best_last}
        )

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, data in self._members.items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()

    def save(self, path: Path | str) -> None:
        replace_file(Path(path), self.to_bytes())

    @classmethod
    def from_bytes(cls, data: bytes, source: object) -> "Model":
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise ValueError(f"it unpacks to over {MAX_BYTES // 10**6} MB")
                manifest = decode(archive.read(MANIFEST_NAME), _Manifest, FORMAT, source)
                parts = [_with_arrays(part, archive) for part in manifest.parts]
        except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, EOFError, RuntimeError) as error:
            raise RoadpulseError(
                f"{source}: damaged, or not a model ({error}). Give a file from `trainer fit`."
            ) from error
        return cls(parts, manifest.made)

    @classmethod
    def load(cls, path: Path | str) -> "Model":
        with Path(path).open("rb") as file:
            return cls.from_bytes(file.read(MAX_BYTES), path)


def _array_bytes(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, np.asarray(array, order="C"), allow_pickle=False)
    return buffer.getvalue()


def _with_arrays(part: Part, archive: zipfile.ZipFile) -> Part:
    arrays = {
        name: np.load(io.BytesIO(archive.read(member)), allow_pickle=False)
        for name, member in part.arrays.items()
    }
    return msgspec.structs.replace(part, arrays=arrays)
