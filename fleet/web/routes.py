"""The addresses of the page, its files and its data."""

import datetime
import io
import tempfile
import time
import zipfile
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Body, Depends, Query, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from fleet import exports, queries
from fleet.defects.records import VerdictState
from fleet.handle import Fleet
from fleet.web import roads
from fleet.web.packing import pack
from fleet.web.repairs import repair_list
from fleet.web.vehicles import vehicle_list
from roadpulse.maps.assets import leaflet_folder

STATIC = Path(__file__).parent / "static"
BYTES = "application/octet-stream"
RECHECK = {"Cache-Control": "private, no-cache"}
POLICY = {"Content-Security-Policy": "default-src 'self'; img-src * data:; base-uri 'none'"}


def _end_of(date: datetime.date | None = None) -> float | None:
    """Only whole days can be asked for: finer steps would replay a vehicle's trip."""
    return exports.end_of_day_s(date) if date else None


At = Annotated[float | None, Depends(_end_of)]


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json", headers=RECHECK)


def router(fleet: Fleet) -> APIRouter:
    routes = APIRouter()
    for add in (_add_roads, _add_lists):
        add(routes, fleet)
    folders = {"static": StaticFiles(directory=STATIC), "leaflet": StaticFiles(directory=leaflet_folder())}

    @routes.get("/")
    def page() -> Response:
        return FileResponse(STATIC / "index.html", headers=RECHECK | POLICY)

    @routes.get("/static/{path:path}")
    @routes.get("/leaflet/{path:path}")
    async def file(path: str, request: Request) -> Response:
        response = await folders[request.scope["path"].split("/")[1]].get_response(path, request.scope)
        response.headers.update(RECHECK)
        if path.endswith(".js"):  # Windows may know them as plain text
            response.headers["Content-Type"] = "text/javascript"
        return response

    return routes


def _add_roads(routes: APIRouter, fleet: Fleet) -> None:
    @routes.get("/map/network")
    def network(request: Request) -> Response:
        if (shapes := roads.shapes(fleet)) is None:
            return Response(pack({"id": None}), media_type=BYTES, headers=RECHECK)
        headers = RECHECK | {"ETag": f'"{shapes.id}"'}
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        return Response(shapes.packed, media_type=BYTES, headers=headers)

    @routes.get("/map/condition")
    def condition(at_s: At) -> Response:
        return Response(pack(roads.condition(fleet, at_s)), media_type=BYTES, headers=RECHECK)

    @routes.get("/map/segment")
    def segment(at_s: At, row: Annotated[int, Query(ge=0)]) -> Response:
        return _json(roads.segment(fleet, row, at_s))

    @routes.get("/map/streets")
    def streets(at_s: At, search: str = "") -> Response:
        return _json(roads.streets(fleet, search.strip(), at_s))


def _add_lists(routes: APIRouter, fleet: Fleet) -> None:
    @routes.get("/map/defects")
    def defects(
        at_s: At,
        show: Literal["open", "urgent", "structures", "closed"] = "open",
        search: str = "",
        limit: Annotated[int, Query(ge=0)] = 50,
        chosen: str = "",
    ) -> Response:
        return _json(repair_list(fleet, show, search, limit, chosen, at_s))

    @routes.post("/map/defects/{name}/verdict", status_code=204)
    def verdict(name: str, state: Annotated[VerdictState, Body(embed=True)], request: Request) -> None:
        queries.add_verdict(fleet, name, state, request.state.user)

    @routes.get("/map/vehicles")
    def vehicles() -> Response:
        return _json(vehicle_list(fleet))

    @routes.get("/map/export/{name}.{ending}")
    def export(
        at_s: At,
        name: Literal["roads", "segments", "defects", "streets"],
        ending: Literal["geojson", "gpkg", "shp", "kml", "csv"],
    ) -> Response:
        stem = f"{name}-{exports.iso_day(at_s or time.time())}"
        with tempfile.TemporaryDirectory() as folder:
            paths = exports.export(
                fleet, Path(folder, f"{stem}.{ending}"), None if name == "roads" else name, at_s
            )
            saved_as, body = (
                (paths[0].name, paths[0].read_bytes()) if len(paths) == 1 else (f"{stem}.zip", _zipped(paths))
            )
        return Response(
            body, media_type=BYTES, headers={"Content-Disposition": f'attachment; filename="{saved_as}"'}
        )


def _zipped(paths: list[Path]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in paths:
            archive.write(path, path.name)
    return buffer.getvalue()
