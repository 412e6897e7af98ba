"""Listening on loopback, for pages of our own only."""

import re
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from roadpulse.errors import RoadpulseError
from trainer.studio.folder import Folder
from trainer.studio.jobs import Jobs
from trainer.studio.routes import make_app

ADDRESS = "127.0.0.1"
LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1)(:\d+)?")
LONGEST_GOODBYE_S = 1
ALWAYS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; img-src * data:; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "SAMEORIGIN",
}


def serve(path: Path, port: int, announce: Callable[[str], None]) -> None:
    """Until Ctrl+C. `announce` gets the address once a browser may ask for it."""
    folder, jobs = Folder(path), Jobs()
    try:
        listener = socket.create_server((ADDRESS, port))
    except OSError as error:
        raise RoadpulseError(f"Port {port} is taken, or not allowed. Choose another --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        guarded(make_app(folder, jobs)),
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=LONGEST_GOODBYE_S,
    )
    with listener, suppress(KeyboardInterrupt):
        try:
            announce(f"http://{ADDRESS}:{listener.getsockname()[1]}/")
            uvicorn.Server(config).run([listener])
        finally:
            jobs.cancel()


def guarded(app: ASGIApp) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in ALWAYS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        refusal = JSONResponse({"detail": "The studio answers only its own page, on this computer."}, 403)
        await (app if _is_ours(scope) else refusal)(scope, receive, send_with_headers)

    return guard


def _is_ours(scope: Scope) -> bool:
    """The danger is a page from elsewhere in the user's own browser. It may link to us, and no more."""
    headers = Headers(scope=scope)
    host = headers.get("host", "").lower()
    is_link = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
    return (
        LOOPBACK_HOST.fullmatch(host) is not None
        and headers.get("origin", f"http://{host}").lower() == f"http://{host}"
        and (is_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin"))
    )
