"""What the studio's and the fleet's web servers share. Not for the car."""

import io
import re
import socket
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import uvicorn
from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Scope, Send

from roadpulse.browser import COMMON, leaflet_folder
from roadpulse.errors import RoadpulseError

LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
BYTES = "application/octet-stream"
RECHECK = {"Cache-Control": "private, no-cache"}
POLICY = {"Content-Security-Policy": "default-src 'self'; img-src * data:; base-uri 'none'"}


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


def page_routes(static: Path) -> APIRouter:
    """For the page that lies in `static`, and the files that all pages share."""
    routes = APIRouter()
    folders = {"static": static, "common": COMMON, "leaflet": leaflet_folder()}
    servers = {name: StaticFiles(directory=folder) for name, folder in folders.items()}

    @routes.get("/")
    def page() -> Response:
        return FileResponse(static / "index.html", headers=RECHECK | POLICY)

    async def file(path: str, request: Request) -> Response:
        response = await servers[request.scope["path"].split("/")[1]].get_response(path, request.scope)
        response.headers.update(RECHECK)
        if path.endswith(".js"):  # Windows may know them as plain text
            response.headers["Content-Type"] = "text/javascript"
        return response

    for name in folders:
        routes.add_api_route(f"/{name}/{{path:path}}", file)
    return routes


def as_json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json", headers=RECHECK)


def download(name: str, write: Callable[[Path], object]) -> Response:
    """What `write` makes of a path with this name. Several files, such as a Shapefile's, come in one zip."""
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, name))
        parts = sorted(path.parent.iterdir())
        name, body = (name, path.read_bytes()) if parts == [path] else (f"{path.stem}.zip", _zipped(parts))
    return Response(body, media_type=BYTES, headers={"Content-Disposition": f'attachment; filename="{name}"'})


def _zipped(paths: list[Path]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in paths:
            archive.write(path, path.name)
    return buffer.getvalue()
