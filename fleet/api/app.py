"""The FastAPI application."""

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from fleet import web
from fleet.api import drives
from fleet.api.guard import Guard
from fleet.handle import Fleet
from fleet.store.archive import Conflict, DiskFull
from fleet.store.database import Unavailable
from roadpulse.errors import RoadpulseError

STATUS_OF_ERROR = {Conflict: 409, Unavailable: 503, DiskFull: 507}


def make_app(fleet: Fleet) -> FastAPI:
    app = FastAPI(openapi_url=None)  # its pages would load scripts from elsewhere
    app.add_middleware(Guard, fleet=fleet)  # covers every route, and sets `request.state.user`
    app.include_router(drives.router(fleet))
    app.include_router(web.router(fleet))

    @app.exception_handler(RoadpulseError)
    def explain(request: Request, error: RoadpulseError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, STATUS_OF_ERROR.get(type(error), 400))

    return app
