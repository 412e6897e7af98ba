"""What is known of the models that vehicles run."""

import msgspec
import sqlalchemy as sa

from fleet.store.tables import counted_runs, drives, models, runs
from roadpulse.messages import ModelSummary


def summary_of(connection: sa.Connection, vehicle: str, model: str) -> ModelSummary | None:
    """The vehicle's own report, else an imported model file. No vehicle speaks for another."""
    reports = sa.select(models.c.summary).where(models.c.id == model, models.c.vehicle.in_([vehicle, ""]))
    body = connection.scalar(reports.order_by(models.c.vehicle.desc()))
    return msgspec.json.decode(body, type=ModelSummary) if body else None


def newest_models(connection: sa.Connection) -> dict[str, str]:
    """The id of the model behind each vehicle's newest counted run."""
    newest = sa.select(sa.func.max(runs.c.arrival)).select_from(counted_runs).group_by(drives.c.vehicle)
    rows = sa.select(drives.c.vehicle, runs.c.model).select_from(counted_runs)
    return dict(connection.execute(rows.where(runs.c.arrival.in_(newest.correlate(None)))).all())
