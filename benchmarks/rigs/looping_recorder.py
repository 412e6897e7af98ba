"""The recorder on a virtual clock, driving one simulated round again and again.

Arguments: the state folder and the number of hours. It prints a line after each tenth of them.
"""

import sys
from functools import partial
from pathlib import Path

from logger.paths import Paths
from logger.recorder.loop import Recorder
from roadpulse.settings import load_settings
from simulator.chips.clock import VirtualClock
from simulator.chips.rig import Rig
from simulator.drive import simulate
from simulator.replay.playback import Playback

ROUND_S = 600

if __name__ == "__main__":
    paths, seconds = Paths.under(Path(sys.argv[1])), 3600 * float(sys.argv[2])
    settings, samples = load_settings(paths.settings)[0], simulate(3, ROUND_S / 60).samples
    start_s = float(samples.time_s[0])
    playback, clock = Playback(samples, start_s, settings.imu.rate_hz), VirtualClock(start_s, 0.0)
    rig = Rig(
        settings,
        clock,
        lambda time_s: playback.signal(time_s % ROUND_S),
        lambda time_s: playback.track(time_s % ROUND_S),
        start_s,
    )
    recorder = Recorder(paths, settings, rig.hardware)
    for tenth in range(1, 11):
        clock.at(seconds * tenth / 10, partial(print, tenth, flush=True))
    clock.at(seconds + 60, recorder.stop)
    recorder.run()
