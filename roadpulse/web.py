"""What the studio's and the fleet's web servers share. Not for the car."""

import re
import socket
from typing import Any

import uvicorn
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Scope, Send

from roadpulse.errors import RoadpulseError

LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)


def listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family, dualstack_ipv6=address == "::")
    except OSError as error:
        raise RoadpulseError(
            f"Port {port} is taken on {address}, or not allowed. Choose another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def quiet_config(app: ASGIApp, **more: Any) -> uvicorn.Config:
    return uvicorn.Config(
        app, log_config=None, access_log=False, lifespan="off", ws="none", proxy_headers=False, **more
    )


def is_for_loopback(scope: Scope) -> bool:
    """False for a foreign name that was made to point at this computer."""
    return LOOPBACK_HOST.fullmatch(Headers(scope=scope).get("host", "")) is not None


def is_from_own_page(scope: Scope) -> bool:
    """The danger is a page from elsewhere in the user's own browser. It may link to us, and no more."""
    headers = Headers(scope=scope)
    own = f"{scope['scheme']}://{headers.get('host', '')}".lower()
    is_link = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
    same_site = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    return headers.get("origin", own).lower() == own and (is_link or same_site)


def with_headers(send: Send, defaults: dict[str, str]) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            for name, value in defaults.items():
                MutableHeaders(scope=message).setdefault(name, value)
        await send(message)

    return sending
