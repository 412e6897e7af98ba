"""Everything that shapes a fit. It is stored in the model, so that the run can be repeated."""

from typing import Literal

import msgspec

Kernel = Literal["rbf", "poly", "linear"]


class Selection(msgspec.Struct, frozen=True, kw_only=True):
    """Which driving and which labels count."""

    vehicles: tuple[str, ...] = ()
    since: float | None = None  # UTC, in Unix seconds
    until: float | None = None
    area: tuple[float, float, float, float] | None = None  # south, west, north, east
    drop: tuple[str, ...] = ()  # classes whose spans are ignored


class Options(Selection, frozen=True, kw_only=True):
    """None leaves the choice to the preset."""

    preset: Literal["default", "paper"] = "default"
    thin: int | None = None  # the most examples of one class
    surface_window_m: float | None = None
    event_window_m: float | None = None
    overlap: float | None = None
    resample_per_m: float | None = None
    feature_count: int | None = None
    aggregate: int | None = None  # discriminant axes
    kernel: Kernel | None = None
    penalty: float | None = None
    user_features: tuple[str, ...] = ()
    folds: int = 5
    seed: int = 0
