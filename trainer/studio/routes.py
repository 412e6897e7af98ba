"""The addresses of the page, its files and its data. Drives, models and videos are named by their keys."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import msgspec
from fastapi import Body, FastAPI, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from starlette.requests import ClientDisconnect

from roadpulse.errors import RoadpulseError
from roadpulse.maps.export import EXTENSIONS, export_findings
from roadpulse.maps.finding_map import findings_page
from roadpulse.web import BYTES, as_json, download, page_routes
from trainer.studio import catalogue, dropping, forms, models
from trainer.studio.channels import curve
from trainer.studio.folder import VIDEO_SUFFIXES, Folder
from trainer.studio.jobs import Job, Jobs
from trainer.studio.labelling import Conflict, Edit, Labeller
from trainer.studio.opened import Shelf
from trainer.studio.review import review

# Saved pages carry their scripts inside. The sandbox keeps them from the studio's data.
SAVED_PAGE = {"Content-Security-Policy": "sandbox allow-scripts allow-popups allow-popups-to-escape-sandbox"}
Keys = Annotated[list[str], Body()]


@dataclass
class Training:
    name: str
    drives: list[str]
    tests: list[str] = field(default_factory=list)
    options: dict[str, list[str]] = field(default_factory=dict)


def make_app(folder: Folder, jobs: Jobs) -> FastAPI:
    app = FastAPI(openapi_url=None)  # its pages would load scripts from elsewhere
    app.include_router(page_routes(Path(__file__).parent / "static"))

    def explain(request: Request, error: Exception) -> Response:
        text = str(error)
        if isinstance(error, OSError):
            text = f"{error.filename}: {error.strerror}. Check the file, and close it in other programs."
        return JSONResponse({"detail": folder.shorten(text)}, 409 if isinstance(error, Conflict) else 400)

    for mistake in (RoadpulseError, OSError, msgspec.ValidationError, ClientDisconnect):
        app.add_exception_handler(mistake, explain)
    _add_drives(app, folder)
    _add_labelling(app, folder)
    _add_jobs(app, folder, jobs)
    _add_results(app, folder)
    return app


def _add_drives(app: FastAPI, folder: Folder) -> None:
    @app.get("/api/folder")
    def listing() -> Response:
        return as_json(catalogue.listing(folder))

    @app.get("/api/summary")
    def summary(drive: str) -> Response:
        return as_json(msgspec.Raw(catalogue.summary(folder, drive)))

    @app.post("/api/remarks")
    def remark(drive: str, changes: dict[str, Any]) -> None:
        catalogue.remark(folder, drive, changes)

    @app.put("/api/drop")
    async def receive(drop: str, name: str, request: Request) -> None:
        await dropping.receive(folder, drop, name, request.stream())

    @app.post("/api/drop")
    def take_in(drop: str) -> Response:
        return as_json(dropping.take_in(folder, drop))

    @app.get("/api/questions")
    def questions() -> Response:
        return as_json(forms.reading_questions())

    @app.post("/api/import")
    def import_with(drive: str, answers: dict[str, list[str]]) -> Response:
        return as_json(forms.import_with(folder, drive, answers))


def _add_labelling(app: FastAPI, folder: Folder) -> None:
    shelf, labeller = Shelf(folder), Labeller(folder)

    @app.get("/api/drive")
    def outline(drive: str) -> Response:
        return as_json(shelf.open(drive, fresh=True).outline())

    @app.get("/api/curve")
    def one_curve(drive: str, name: str, smoothed: bool = False) -> Response:
        values = curve(shelf.open(drive).recording, name, smoothed)
        return Response(values, media_type=BYTES, headers={"Cache-Control": "no-store"})

    @app.get("/api/labels")
    def labels(drive: str) -> Response:
        return as_json(labeller.view(drive, shelf.open(drive)))

    @app.post("/api/labels")
    def edit_labels(drive: str, edit: Edit) -> Response:
        labeller.edit(drive, shelf.open(drive), edit)
        return labels(drive)

    @app.get("/api/review")
    def findings(drive: str, model: str = models.STARTER) -> Response:
        return as_json(review(shelf.open(drive), models.load(folder, model)))

    @app.get("/api/video")
    def video(video: str) -> Response:
        return FileResponse(folder.file(video, VIDEO_SUFFIXES))


def _add_jobs(app: FastAPI, folder: Folder, jobs: Jobs) -> None:
    def chosen(drives: list[str], purpose: str) -> list[str]:
        if not drives:
            raise RoadpulseError(f"No drive is chosen. Choose at least one to {purpose}.")
        return [folder.key(folder.drive(key)) for key in drives]

    def shown(job: Job | None) -> Response:
        return as_json(job and replace(job, error=folder.shorten(job.error)))

    @app.get("/api/job")
    def latest() -> Response:
        return shown(jobs.latest)

    @app.post("/api/cancel")
    def cancel() -> Response:
        jobs.cancel()
        return latest()

    @app.post("/api/train")
    def train(it: Training) -> Response:
        drives, out = chosen(it.drives, "train on"), models.new_key(folder, it.name)
        options, command = forms.fit_options(it.options, drives, f"{it.name}-again.model")
        work = {"drives": drives, "tests": it.tests, "options": options, "command": command, "out": out}
        return shown(jobs.start("train", root=folder.root, **work))

    @app.post("/api/score")
    def score(keys: Keys, drives: Keys) -> Response:
        return shown(jobs.start("score", root=folder.root, keys=keys, tests=chosen(drives, "test on")))

    @app.post("/api/check")
    def check(drives: Keys, model: str = models.STARTER) -> Response:
        vehicles = {key: folder.remarks(key).vehicle for key in chosen(drives, "classify")}
        return shown(jobs.start("check", root=folder.root, key=model, vehicles=vehicles))


def _add_results(app: FastAPI, folder: Folder) -> None:
    @app.get("/api/figures")
    def figures(model: str = models.STARTER) -> Response:
        return as_json(models.figures(folder, model))

    @app.get("/api/report")
    def report(model: str) -> Response:
        path = models.report_path(folder, models.load(folder, model))
        return HTMLResponse(path.read_bytes(), headers=SAVED_PAGE)

    @app.get("/api/model")
    def model_file(model: str = models.STARTER) -> Response:
        return download("roadpulse.model", models.load(folder, model).save)

    @app.get("/api/check")
    def last_check() -> Response:
        return as_json(models.last_check(folder))

    @app.get("/api/map")
    def check_map() -> Response:
        title, findings = models.checked(folder)
        return HTMLResponse(findings_page(title, list(findings)), headers=SAVED_PAGE)

    @app.get("/api/export")
    def export(extension: str) -> Response:
        if f".{extension}" not in EXTENSIONS:
            raise RoadpulseError(f"There is no export {extension!r}. Reload the page.")
        _, findings = models.checked(folder)
        return download(f"Findings.{extension}", lambda path: export_findings(findings, path))

    @app.get("/api/vehicles")
    def vehicles() -> Response:
        from trainer.cars import home

        return as_json(home.vehicles())

    @app.post("/api/ship")
    def ship_model(vehicle: str, model: str = models.STARTER) -> Response:
        from trainer.cars.ship import ship

        return as_json(ship(models.load(folder, model), vehicle)._asdict())
