"""The sampling loop, and when a drive begins and ends."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Literal

import msgspec

from logger.notify import notify
from logger.paths import Paths
from logger.recorder.card import HUNG_S, Card, OpenDrive
from logger.recorder.controls import Controls
from logger.recorder.gps import GpsStream
from logger.recorder.hardware import Hardware
from logger.recorder.imu import POLL_S, ImuStream
from logger.recorder.lock import only_recorder
from logger.recorder.lsm9ds1 import NAME
from logger.recorder.messenger import Messenger
from logger.recorder.power import Phase, PowerWatch
from logger.recorder.readings import health_of
from logger.recorder.rows import Batch, Weaver
from logger.recorder.standstill import Standstill
from roadpulse.drive import DriveInfo
from roadpulse.settings import Settings

WRITE_EVERY_S = 0.48
REPORT_EVERY_S = 0.98
LATEST_FIX_S = 0.3  # rows wait so long for the fix that belongs on them
KEPT_WHILE_PARKED = 60  # batches: the half minute before the car is known to move
CLOCK_STEP_S = 0.5
CLOCK_WRONG_S = 2.0
ASK_FOR_CLOCK_EVERY_S = 60.0


class Recorder:
    """`mistakes` are those of the settings file. They are shown, and stop nothing."""

    def __init__(
        self, paths: Paths, settings: Settings, hardware: Hardware, mistakes: Sequence[str] = ()
    ) -> None:
        self._paths, self._settings, self._mistakes = paths, settings, list(mistakes)
        self._clock = hardware.clock
        sections = {name: getattr(settings, name) for name in ("imu", "gps", "pins", "power")}  # no secrets
        self._blank = DriveInfo(
            id="",
            vehicle=settings.vehicle,
            sensor=NAME,
            settings=msgspec.to_builtins(sections),
            buttons=settings.buttons,
        )
        self._messenger = Messenger(paths, hardware.new_thread())
        self._card = Card(paths, hardware, self._blank)
        self._imu = ImuStream(hardware, settings.imu, self._note_gap)
        self._gps = GpsStream(hardware, settings.gps, self._note_gap)
        self._controls = Controls(hardware, settings)
        self._power = PowerWatch(hardware, settings, self._messenger)
        self._weaver, self._standstill = Weaver(), Standstill()
        self._state: Literal["recording", "parked", "leaving", "stopped"] = "recording"
        self._drive: OpenDrive | None = None  # opened by the first rows while recording
        self._lead_in: deque[Batch] = deque(maxlen=KEPT_WHILE_PARKED)
        self._active_s = self._clock.monotonic_s()
        self._written_s = self._reported_s = self._asked_for_clock_s = self._fix_s = -math.inf
        self._wall_offset_s = self._clock.wall_s() - self._active_s
        self._stopping = False

    def stop(self) -> None:
        """Safe in a signal handler or another thread."""
        self._stopping = True

    def run(self) -> None:
        poll_s, clock = POLL_S[self._settings.imu.rate_hz], self._clock
        with only_recorder(self._paths):
            notify("READY=1")
            try:
                self._card.nudge()
                while not self._stopping:
                    now_s = clock.monotonic_s()
                    self._turn(now_s)
                    clock.sleep(max(0.0, now_s + poll_s - clock.monotonic_s()))
                self._imu.poll(clock.monotonic_s())
            finally:
                self._shut_down(clock.monotonic_s())

    def _turn(self, now_s: float) -> None:
        # Pins first: their library is slow to load, and must not do so while the FIFO fills.
        if levels := self._controls.poll(now_s):
            self._weaver.changes.append((now_s, levels))
            self._wake(now_s)
        before = self._power.phase
        if self._power.poll(now_s, self._card.last_drive, self._card.all_closed) != before:
            self._follow_power(now_s, self._power.phase)
        if fixes := self._gps.poll(self._clock.monotonic_s()):
            self._weaver.fixes += fixes
            self._fix_s = fixes[-1][0]
        self._imu.poll(now_s)
        if now_s - self._written_s >= WRITE_EVERY_S:
            self._write(now_s, max(now_s - LATEST_FIX_S, self._fix_s + 0.005))
            if now_s - self._reported_s >= REPORT_EVERY_S:
                self._watch_clock()
                self._report(now_s)

    def _write(self, now_s: float, until_s: float = math.inf) -> None:
        self._written_s = now_s
        for run in self._imu.take(until_s):
            batch = self._weaver.weave(run)
            if self._standstill.is_moving(batch):
                self._wake(now_s)
            self._lead_in.append(batch)
        if self._state == "recording":
            self._record(now_s)
        self._card.nudge()

    def _record(self, now_s: float) -> None:
        if self._drive is None and self._lead_in:
            self._watch_clock()
            self._drive = OpenDrive(self._blank, self._wall_offset_s, self._lead_in[0].run.first_s)
        if self._drive:
            while self._lead_in:
                self._card.add(self._drive, self._lead_in.popleft())
            self._drive.update(now_s, self._gps.utc_less_monotonic_s)
            if now_s - self._active_s > self._settings.power.park_after_s and self._imu.rate_hz:
                self._end_drive(now_s, "parked")
                self._state = "parked"
                self._messenger.request("wifi-scan")

    def _wake(self, now_s: float) -> None:
        self._active_s = now_s
        if self._state == "parked":
            self._state = "recording"

    def _end_drive(self, now_s: float, why: str) -> None:
        if self._drive:
            self._drive.update(now_s, self._gps.utc_less_monotonic_s, ended=why)
            self._drive = None
        self._controls.forget()
        self._card.nudge()

    def _follow_power(self, now_s: float, phase: Phase) -> None:
        if phase == "riding":
            self._write(now_s)
        elif phase == "leaving":
            self._write(now_s)
            self._end_drive(now_s, "ignition_off")
            self._state = "leaving"
        elif phase == "on":
            if self._state == "leaving":
                self._lead_in.clear()
                self._controls.forget()
                self._state = "parked"
            self._wake(now_s)

    def _note_gap(self, cause: str, start_s: float, end_s: float) -> None:
        if self._drive:
            self._drive.note_gap(cause, start_s, end_s)

    def _watch_clock(self) -> None:
        before_s, wall_s, now_s = self._clock.monotonic_s(), self._clock.wall_s(), self._clock.monotonic_s()
        if now_s - before_s > CLOCK_STEP_S / 10:  # interrupted between the readings
            return
        offset_s = wall_s - now_s
        if abs(offset_s - self._wall_offset_s) > CLOCK_STEP_S:
            self._note_gap("clock_step", now_s, now_s)
        self._wall_offset_s, true_s = offset_s, self._gps.utc_less_monotonic_s
        wrong = true_s is not None and self._gps.has_fix and abs(true_s - offset_s) > CLOCK_WRONG_S
        if wrong and now_s - self._asked_for_clock_s >= ASK_FOR_CLOCK_EVERY_S:
            self._asked_for_clock_s = now_s
            self._messenger.request("clock", f"{true_s:.3f}\n")

    def _report(self, now_s: float) -> None:
        self._reported_s = now_s
        imu, gps, controls, courier = self._imu, self._gps, self._controls, self._messenger.courier
        faults = {
            "imu": imu.fault(now_s),
            "gps": gps.fault,
            "card": self._card.fault(now_s),
            "power": self._power.fault,
        }
        others = {"settings": self._mistakes, "courier": courier and courier.faults}
        controls.show(self._state, gps.has_fix, [kind for kind, fault in (faults | others).items() if fault])
        lines = [line for line in (*faults.values(), controls.fault, *self._mistakes) if line]
        health = msgspec.structs.replace(
            health_of(now_s, imu, gps, controls),
            state=self._state,
            drive=self._card.last_drive,
            faults=list(dict.fromkeys(lines)),
            labelling=controls.labelling,
            powered=self._power.powered,
            battery_v=self._power.battery_v,
        )
        self._messenger.post(health, progressing=self._card.stalled_s(now_s) < HUNG_S)

    def _shut_down(self, now_s: float) -> None:
        self._write(now_s)
        self._end_drive(now_s, "stopped")
        self._card.close()
        self._state = "stopped"
        self._power.close(self._clock.monotonic_s())
        self._report(now_s)
        for part in (self._imu, self._gps, self._controls, self._messenger):
            part.close()
