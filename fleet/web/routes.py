"""The addresses of the page, its files and its data."""

import datetime
import time
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, Query, Request, Response

from fleet import exports, queries
from fleet.defects.records import VerdictState
from fleet.handle import Fleet
from fleet.web import roads
from fleet.web.packing import pack
from fleet.web.repairs import repair_list
from fleet.web.vehicles import vehicle_list
from roadpulse.web import BYTES, RECHECK, as_json, download, page_routes


def _end_of(date: datetime.date | None = None) -> float | None:
    """Only whole days can be asked for: finer steps would replay a vehicle's trip."""
    return exports.end_of_day_s(date) if date else None


At = Annotated[float | None, Depends(_end_of)]


def router(fleet: Fleet) -> APIRouter:
    routes = page_routes(Path(__file__).parent / "static")
    _add_roads(routes, fleet)
    _add_lists(routes, fleet)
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
        return as_json(roads.segment(fleet, row, at_s))

    @routes.get("/map/streets")
    def streets(at_s: At, search: str = "") -> Response:
        return as_json(roads.streets(fleet, search.strip(), at_s))


def _add_lists(routes: APIRouter, fleet: Fleet) -> None:
    @routes.get("/map/defects")
    def defects(
        at_s: At,
        show: Literal["open", "urgent", "structures", "closed"] = "open",
        search: str = "",
        limit: Annotated[int, Query(ge=0)] = 50,
        chosen: str = "",
    ) -> Response:
        return as_json(repair_list(fleet, show, search, limit, chosen, at_s))

    @routes.post("/map/defects/{name}/verdict", status_code=204)
    def verdict(name: str, state: Annotated[VerdictState, Body(embed=True)], request: Request) -> None:
        queries.add_verdict(fleet, name, state, request.state.user)

    @routes.get("/map/vehicles")
    def vehicles() -> Response:
        return as_json(vehicle_list(fleet))

    @routes.get("/map/export/{name}.{ending}")
    def export(
        at_s: At,
        name: Literal["roads", "segments", "defects", "streets"],
        ending: Literal["geojson", "gpkg", "shp", "kml", "csv"],
    ) -> Response:
        layer, day = None if name == "roads" else name, exports.iso_day(at_s or time.time())
        return download(f"{name}-{day}.{ending}", lambda path: exports.export(fleet, path, layer, at_s))
