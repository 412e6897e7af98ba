"""Every request passes here first.

After `init` it needs a login: a bearer token, or the same secret as a browser's password. Before, the
server listens on loopback, where the danger is a page from elsewhere in the user's own browser.
"""

import base64

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from fleet.api.drives import PREFIX
from fleet.handle import Fleet
from fleet.hosting.logins import Login, login_of
from fleet.store.database import Unavailable
from roadpulse import web

CHALLENGE = {"WWW-Authenticate": 'Basic realm="Roadpulse", charset="UTF-8"'}
ALWAYS = {"X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff"}


class Guard:
    def __init__(self, app: ASGIApp, fleet: Fleet) -> None:
        self._app, self._fleet = app, fleet

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = await run_in_threadpool(self._refusal, scope)
        await (refusal or self._app)(scope, receive, web.with_headers(send, ALWAYS))

    def _refusal(self, scope: Scope) -> Response | None:
        headers, is_hosted = Headers(scope=scope), self._fleet.config.hosting is not None
        if not is_hosted and not web.is_for_loopback(scope):
            return JSONResponse(
                {"detail": "This server answers only as localhost. See `road-fleet init`."}, 403
            )
        if not web.is_from_own_page(scope):
            return JSONResponse({"detail": "Requests from other sites are refused."}, 403)
        try:
            login = self._login(headers.get("authorization", "")) if is_hosted else Login("owner", "local")
        except Unavailable:
            return JSONResponse({"detail": "The database cannot be reached. Try again later."}, 503)
        if login is None:
            return JSONResponse(
                {"detail": "Give a login from `road-fleet user` or `enroll`."}, 401, CHALLENGE
            )
        if login.role == "vehicle" and not scope["path"].startswith(PREFIX):
            return JSONResponse({"detail": "A vehicle reaches only its own drives."}, 403)
        scope["state"] = {"login": login, "user": login.name}
        return None

    def _login(self, authorization: str) -> Login | None:
        scheme, _, credentials = authorization.partition(" ")
        if scheme.lower() == "bearer":
            return login_of(self._fleet, credentials.strip())
        try:
            name, _, password = base64.b64decode(credentials).decode().partition(":")
        except ValueError:
            return None
        login = login_of(self._fleet, password.strip())
        return login if login and login.name == name else None
