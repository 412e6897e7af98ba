"""Reading JSON that carries a format version."""

from typing import TypeVar

import msgspec

from roadpulse.errors import RoadpulseError

T = TypeVar("T")


class _Versioned(msgspec.Struct):
    format: int = 1


def decode(data: bytes, shape: type[T], newest: int, source: object) -> T:
    """The version is read first, so that a newer file is called newer and not damaged."""
    try:
        version = msgspec.json.decode(data, type=_Versioned).format
        if version > newest:
            raise RoadpulseError(
                f"{source}: format {version} is too new for this Roadpulse, which reads {newest}. "
                "Update Roadpulse."
            )
        return msgspec.json.decode(data, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise RoadpulseError(f"{source}: damaged ({error}). Use another copy.") from error
