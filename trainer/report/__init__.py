"""A fit's or an evaluation's figures, as one HTML file or as a folder for further analysis."""

import base64
from pathlib import Path

import jinja2
import msgspec
import polars as pl

from roadpulse.files import replace_file
from roadpulse.maps.page import map_page
from roadpulse.spreadsheets import as_text
from trainer import summary
from trainer.fitting.result import KindResult, Result
from trainer.report.error_map import error_overlay
from trainer.report.plots import plots_of

PREDICTION_COLUMNS = (
    "drive",
    "fold",
    "start",
    "end",
    "true",
    "predicted",
    "confidence",
    "lat",
    "lon",
    "speed",
)


def write_report(result: Result, path: Path) -> None:
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.filters |= {
        "percent": summary.percent,
        "base64": lambda data: base64.b64encode(data).decode(),
    }
    page = environment.get_template("report.html").render(
        result=result,
        summary=summary,
        plots={kind: plots_of(one) for kind, one in result.kinds.items()},
        maps={
            kind: map_page("Right and wrong", [error_overlay(one.scores)])
            for kind, one in result.kinds.items()
            if one.scores.cases["lat"].count()
        },
    )
    replace_file(path, page.encode())


def export_result(result: Result, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for kind, one in result.kinds.items():
        table = one.scores.cases.select(PREDICTION_COLUMNS)
        table = table.with_columns(
            pl.Series(name, map(as_text, table[name])) for name in ("drive", "true", "predicted")
        )
        replace_file(folder / f"{kind}-predictions.csv", table.write_csv().encode())
        for name, svg in plots_of(one).items():
            replace_file(folder / f"{kind}-{name}.svg", svg)
    figures = {"model": result.model.id, "made": result.model.made}
    figures |= {kind: _figures(one) for kind, one in result.kinds.items()}
    replace_file(folder / "figures.json", msgspec.json.format(msgspec.json.encode(figures)))


def _figures(result: KindResult) -> dict[str, object]:
    scores = result.scores
    return {
        "protocol": scores.protocol,
        scores.measure: scores.value,
        "tally": scores.tally and scores.tally._asdict(),
        "classes": [one._asdict() for one in scores.per_class],
        "confusion": scores.confusion().tolist(),
        "per_speed": {name: band.value for name, band in scores.per_speed().items()},
        "paper_protocol_accuracy": result.paper_protocol_accuracy,
        "wilks_lambda": dict(result.ranking),
    }
