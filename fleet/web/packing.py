"""Arrays as a browser can use them without parsing.

Four bytes give the length of a JSON header. The arrays follow it, each at a multiple of four bytes.
The header's `arrays` lists their names, types, starts and sizes.
"""

from typing import Any

import msgspec
import numpy as np


def pack(fields: dict[str, Any]) -> bytes:
    header: dict[str, Any] = {"arrays": []}
    body = bytearray()
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            header["arrays"].append([name, value.dtype.name, len(body), value.size])
            body += value.tobytes() + bytes(-value.nbytes % 4)
        else:
            header[name] = value
    text = msgspec.json.encode(header)
    text += b" " * (-len(text) % 4)
    return len(text).to_bytes(4, "little") + text + body
