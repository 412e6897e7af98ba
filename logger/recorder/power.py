"""From ignition off to power off, and back at any point."""

import contextlib
import math
from typing import Literal

from logger.recorder.hardware import Hardware, Retried
from logger.recorder.messenger import Messenger
from logger.recorder.supply import Supply, open_supply
from roadpulse.settings import Settings

# `riding`: the supply is lost, perhaps only for cranking. `leaving`: the courier may upload.
Phase = Literal["on", "riding", "leaving", "arming", "halting"]

RETRY_S = 5.0
GRACE_S = 30.0  # for a crashed courier to be restarted, or a stalled card to go on
BATTERY_EVERY_S = 1.0
LOW_READINGS = 3  # one may be a sag


class PowerWatch:
    def __init__(self, hardware: Hardware, settings: Settings, messenger: Messenger) -> None:
        self._supply = Retried(lambda: open_supply(hardware, settings), RETRY_S)
        self._power, self._messenger = settings.power, messenger
        self._since_s = self._battery_s = -math.inf
        self._low_readings = 0
        self.phase: Phase = "on"
        self.powered: bool | None = None
        self.battery_v: float | None = None

    @property
    def fault(self) -> str | None:
        return self._supply.fault

    def poll(self, now_s: float, last_drive: str | None, written: bool) -> Phase:
        """A supply that cannot be read changes nothing, except that a shutdown under way goes on."""
        supply = self._read(now_s)
        if self.powered:
            if self.phase != "on":
                self._come_back(supply)
        elif self.phase != "on" or self.powered is False:
            self._go_on(now_s, supply, last_drive, written)
        return self.phase

    def close(self, now_s: float) -> None:
        """Looks once more, last thing: a halted Pi on a live UPS might never start again."""
        supply = self._read(now_s)
        if self.phase == "halting" and self.powered:
            self._come_back(supply)
        self._supply.close()

    def _read(self, now_s: float) -> Supply:
        self.powered = None
        if supply := self._supply.get(now_s):
            try:
                self.powered = supply.powered(now_s)
                if wish := supply.wish(now_s):
                    self._messenger.request(wish)
            except Exception as error:  # each GPIO library has errors of its own
                self._supply.drop(now_s, f"{self._power.preset}: cannot be read ({error}). Seat the board.")
            else:
                if now_s - self._battery_s >= BATTERY_EVERY_S:
                    self._read_battery(now_s, supply)
                return supply
        return Supply()

    def _read_battery(self, now_s: float, supply: Supply) -> None:
        self._battery_s, self.battery_v = now_s, None
        with contextlib.suppress(OSError):
            self.battery_v = supply.battery_v()
        low = self.battery_v is not None and self.battery_v < self._power.lowest_cell_v * supply.cells
        self._low_readings = self._low_readings + 1 if low else 0

    def _come_back(self, supply: Supply) -> None:
        supply.disarm()
        if self.phase == "halting":
            self._messenger.take_back_poweroff()
        self.phase = "on"

    def _go_on(self, now_s: float, supply: Supply, last_drive: str | None, written: bool) -> None:
        waited_s, flat = now_s - self._since_s, self._low_readings >= LOW_READINGS
        if self.phase == "on":
            self.phase, self._since_s = "riding", now_s
        elif self.phase == "riding":
            if self.powered is None:
                self.phase = "on"
            elif waited_s >= self._power.ride_out_s or flat:
                self.phase, self._since_s = "leaving", now_s
                self._messenger.request("wifi-scan")
        elif self.phase == "leaving":
            spent = waited_s >= self._power.upload_budget_s or flat
            done = spent or (written and self._courier_done(waited_s, last_drive))
            if done and (written or waited_s >= GRACE_S):
                self.phase = "arming"
        elif self.phase == "arming" and supply.arm(now_s):
            self.phase = "halting"
            self._messenger.request_poweroff(supply.sign_of_power)

    def _courier_done(self, waited_s: float, last_drive: str | None) -> bool:
        """The courier itself waits a while for a network before it calls itself idle."""
        courier = self._messenger.courier
        if courier is None or last_drive is None:
            return waited_s >= GRACE_S
        return courier.idle_after == last_drive
