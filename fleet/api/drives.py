"""The drive archive over HTTP."""

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from fleet.handle import Fleet
from fleet.hosting.logins import Login
from fleet.store.archive import Archive
from roadpulse.drive import INFO_NAME

PREFIX = "/api/v1/drives"
LARGEST_FILE_BYTES = 32 * 2**20


def router(fleet: Fleet) -> APIRouter:
    routes, archive = APIRouter(prefix=PREFIX), Archive(fleet.folder.drives)

    @routes.get("")
    def list_drives(request: Request) -> list[dict[str, str | bool]]:
        return [
            {"vehicle": vehicle, "id": drive, "complete": complete}
            for vehicle, drive, complete in archive.drives()
            if _reaches(request.state.login, vehicle)
        ]

    @routes.get("/{vehicle}/{drive}")
    def describe_drive(request: Request, vehicle: str, drive: str) -> dict[str, object]:
        _check(request, vehicle)
        files = archive.digests(vehicle, drive)
        return {"files": files, "complete": INFO_NAME in files}

    @routes.get("/{vehicle}/{drive}/files/{name}")
    def get_file(request: Request, vehicle: str, drive: str, name: str) -> FileResponse:
        _check(request, vehicle)
        if not (path := archive.path(vehicle, drive, name)).exists():
            raise HTTPException(404, f"{name}: the server does not hold it.")
        return FileResponse(path, media_type="application/octet-stream")

    @routes.put("/{vehicle}/{drive}/files/{name}")
    async def put_file(request: Request, vehicle: str, drive: str, name: str) -> dict[str, str]:
        _check(request, vehicle)
        if request.state.login.role == "user":
            raise HTTPException(403, "Only a vehicle uploads its drives.")
        digest = request.headers.get("x-content-sha256", "")
        await run_in_threadpool(archive.add, vehicle, drive, name, await _body(request), digest)
        return {name: digest.lower()}

    return routes


def _reaches(login: Login, vehicle: str) -> bool:
    return login.role != "vehicle" or login.name == vehicle


def _check(request: Request, vehicle: str) -> None:
    if not _reaches(request.state.login, vehicle):
        raise HTTPException(403, "A vehicle reaches only its own drives.")


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"A file may have at most {LARGEST_FILE_BYTES // 2**20} MB.")
    if int(request.headers.get("content-length", 0)) > LARGEST_FILE_BYTES:
        raise too_large
    body = bytearray()
    try:
        async for piece in request.stream():
            body += piece
            if len(body) > LARGEST_FILE_BYTES:
                raise too_large
    except ClientDisconnect as error:  # as when a car drives out of range
        raise HTTPException(400, "The upload broke off.") from error
    return bytes(body)
