"""The models on the card: which one is current, and what became of the last that was offered."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from edge_infer import Model, check_model, starter_model
from logger.paths import Paths
from roadpulse import signing
from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.formats import decode
from roadpulse.messages import ModelSummary, Shipment
from roadpulse.settings import Settings

FORMAT = 1
BOOT_MODEL_NAME = "roadpulse.model"

log = logging.getLogger(__name__)


class _State(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    current: str | None = None  # None runs the starter
    serial: int = 0
    shipped: str = ""  # the digest of the last message accepted
    from_boot: str = ""  # and of the last file taken from beside the settings
    offered: str = ""  # and of the last of either, accepted or not
    refusal: str | None = None


class Models:
    def __init__(self, paths: Paths) -> None:
        self.faults: list[str] = []
        self._paths = paths
        self._state_path = paths.models / "state.json"
        self._state = _State()
        self._summaries: dict[str, ModelSummary] = {}
        self.current = starter_model()
        try:
            if self._state_path.exists():
                self._state = decode(self._state_path.read_bytes(), _State, FORMAT, self._state_path)
            if self._state.current:
                self.current = self.load(self._state.current)
        except (OSError, RoadpulseError) as error:
            self.faults.append(f"The installed model is lost, so the starter runs. Ship it again. ({error})")
            self._state = _State(serial=max(0, self._state.serial - 1))  # the retained copy may restore it

    @property
    def serial(self) -> int:
        return self._state.serial

    def load(self, model_id: str) -> Model:
        if model_id == self.current.id:
            return self.current
        return starter_model() if model_id == starter_model().id else _checked(self._path(model_id))

    def summary(self, running: str | None) -> ModelSummary:
        """Of the newest drive's model, since the findings come from that. Before any, of the current."""
        if running is None:
            return self.current.summary()
        if running not in self._summaries:
            try:
                self._summaries[running] = self.load(running).summary()
            except (OSError, RoadpulseError):
                self._summaries[running] = ModelSummary(running, {})
        return self._summaries[running]

    def shipment(self, running: str | None) -> Shipment | None:
        """`running` is the model of the newest drive."""
        if not self._state.offered:
            return None
        if self._state.refusal:
            return Shipment(self._state.offered, "refused", self._state.refusal)
        return Shipment(self._state.offered, "running" if running == self.current.id else "waiting")

    def offer(self, message: bytes, settings: Settings) -> None:
        """Takes a signed model, or notes why not. The broker repeats the last one at each connection."""
        digest = signing.digest_of(message)
        if not message or digest == self._state.shipped:
            return
        try:
            serial, data = signing.verify(message, settings.vehicle, settings.trusted_keys, self.serial)
            model = Model.from_bytes(data, "The model")
            check_model(model)
            self.install(model, digest, serial=serial, shipped=digest)
        except Exception as error:  # whatever a message holds, the old model stays and the work goes on
            log.warning("A model was refused. %s", error)
            with suppress(OSError):
                self._update(offered=digest, refusal=str(error)[:300])

    def take_from_boot(self) -> None:
        """Once for each file, so that one left lying there does not undo a later shipment."""
        path = self._paths.settings.with_name(BOOT_MODEL_NAME)
        try:
            if path.exists() and (digest := signing.digest_of(path.read_bytes())) != self._state.from_boot:
                self.install(_checked(path), digest, from_boot=digest)
        except Exception as error:  # as in `offer`
            self.faults.append(f"{BOOT_MODEL_NAME} is refused, and the old model stays. {error}")

    def install(self, model: Model, digest: str, **state: object) -> None:
        self._paths.models.mkdir(parents=True, exist_ok=True)
        model.save(self._path(model.id))
        self._update(current=model.id, offered=digest, refusal=None, **state)
        self.current, self.faults = model, []
        log.info("Model %s is installed, for the next drive.", model.id)

    def keep_only(self, model_ids: Iterable[str]) -> None:
        """And the current one."""
        kept = {*model_ids, self.current.id}
        for path in self._paths.models.glob("*.model"):
            if path.stem not in kept:
                path.unlink()

    def _path(self, model_id: str) -> Path:
        return self._paths.models / f"{model_id}.model"

    def _update(self, **changes: object) -> None:
        state = msgspec.structs.replace(self._state, **changes)
        if state != self._state:
            self._paths.models.mkdir(parents=True, exist_ok=True)
            replace_file(self._state_path, msgspec.json.encode(state))
            self._state = state


def _checked(path: Path) -> Model:
    model = Model.load(path)
    check_model(model)
    return model


def install_local(paths: Paths, model_file: Path) -> None:
    """For a courier that has not started yet. Whoever can write to the card needs no signature."""
    Models(paths).install(_checked(model_file), signing.digest_of(model_file.read_bytes()))
