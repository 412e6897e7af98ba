"""Listening on loopback, for pages of our own only."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from roadpulse import web
from trainer.studio.folder import Folder
from trainer.studio.jobs import Jobs
from trainer.studio.routes import make_app

ADDRESS = "127.0.0.1"
LONGEST_GOODBYE_S = 1
ALWAYS = {
    **web.RECHECK,
    **web.POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "SAMEORIGIN",
}


def serve(path: Path, port: int, announce: Callable[[str], None]) -> None:
    """Until Ctrl+C. `announce` gets the address once a browser may ask for it."""
    folder, jobs = Folder(path), Jobs()
    listener = web.listen(ADDRESS, port)
    config = web.quiet_config(guarded(make_app(folder, jobs)), timeout_graceful_shutdown=LONGEST_GOODBYE_S)
    with listener, suppress(KeyboardInterrupt):
        try:
            announce(f"http://{ADDRESS}:{listener.getsockname()[1]}/")
            uvicorn.Server(config).run([listener])
        finally:
            jobs.cancel()


def guarded(app: ASGIApp) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        is_ours = web.is_for_loopback(scope) and web.is_from_own_page(scope)
        refusal = JSONResponse({"detail": "The studio answers only its own page, on this computer."}, 403)
        await (app if is_ours else refusal)(scope, receive, web.with_headers(send, ALWAYS))

    return guard
