"""The recorder as a process."""

import logging
import signal
import sys

from logger.paths import Paths
from logger.recorder.hardware import Hardware, real_hardware
from logger.recorder.loop import Recorder
from roadpulse.settings import load_settings


def main(paths: Paths, hardware: Hardware | None = None) -> None:
    """Records until SIGTERM or Ctrl+C."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    sys.setswitchinterval(0.001)  # the sampling thread waits so long for each transfer while rows are packed
    settings, mistakes = load_settings(paths.settings)
    recorder = Recorder(paths, settings, hardware or real_hardware(paths.runtime), mistakes)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: recorder.stop())
    recorder.run()
