"""The message that carries a model to one car: a header line, a signature line, and the model file.

The signature covers the header, which holds the model's hash. So damage can be told from forgery.
"""

import base64
import hashlib
from collections.abc import Iterable
from typing import Annotated

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from roadpulse.errors import RoadpulseError
from roadpulse.formats import decode

FORMAT = 1
CONTEXT = b"roadpulse model\n"  # so that nothing else signed with the key can pass for a header
KEY_PREFIX = "ed25519:"
MAX_MODEL_BYTES = 16_000_000


class Header(msgspec.Struct, frozen=True):
    format: int
    vehicle: Annotated[str, msgspec.Meta(max_length=40)]
    serial: Annotated[int, msgspec.Meta(ge=1, le=2**53)]
    sha256: str


def public_text(key: Ed25519PrivateKey) -> str:
    """As it stands in `trusted_keys`."""
    return KEY_PREFIX + base64.b64encode(key.public_key().public_bytes_raw()).decode()


def public_key(text: str) -> Ed25519PublicKey | None:
    try:
        return Ed25519PublicKey.from_public_bytes(base64.b64decode(text.strip().removeprefix(KEY_PREFIX)))
    except ValueError:
        return None


def digest_of(message: bytes) -> str:
    return hashlib.sha256(message).hexdigest()


def sign(model: bytes, vehicle: str, serial: int, key: Ed25519PrivateKey) -> bytes:
    header = msgspec.json.encode(Header(FORMAT, vehicle, serial, digest_of(model)))
    return b"\n".join([header, base64.b64encode(key.sign(CONTEXT + header)), model])


def claimed_header(message: bytes) -> Header:
    """What the message says of itself, unchecked."""
    return decode(message.partition(b"\n")[0], Header, FORMAT, "The message")


def verify(message: bytes, vehicle: str, trusted_keys: Iterable[str], last_serial: int) -> tuple[int, bytes]:
    """The serial and the model file, or a RoadpulseError with the reason to refuse them."""
    header = claimed_header(message)
    signed, signature, model = [*message.split(b"\n", 2), b"", b""][:3]
    if not any(_signed_by(text, signature, signed) for text in trusted_keys):
        raise RoadpulseError(
            "It is forged, or signed with a key that this car does not trust. "
            "To add your key, run `trainer setup` on the car's card."
        )
    if header.vehicle != vehicle:
        raise RoadpulseError(f"It was signed for another vehicle, {header.vehicle}. Ship it to {vehicle}.")
    if header.sha256 != digest_of(model):
        raise RoadpulseError("It was damaged or altered after signing. Ship it again.")
    if header.serial <= last_serial:
        raise RoadpulseError(
            f"It is replayed: its serial {header.serial} is not above {last_serial}. Ship it again."
        )
    return header.serial, model


def _signed_by(key_text: str, signature: bytes, header: bytes) -> bool:
    if (key := public_key(key_text)) is None:
        return False
    try:
        key.verify(base64.b64decode(signature), CONTEXT + header)
    except (InvalidSignature, ValueError):
        return False
    return True
