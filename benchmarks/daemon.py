"""What the daemon costs in real time, with the emulators' share left out.

The recorder and the courier run as two processes, as under systemd, with the starter model and a broker on
loopback. The emulators play a simulated drive in this process: the receiver on a pty, and the IMU behind a
socket that stands in for the I2C driver. CPU time and memory are the kernel's figures for the two
processes, after they have started. The GPIO library is gpiozero's mock. An event's delay runs from the
middle of its shock to its arrival at a subscriber.
"""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.harness import Figure, process_cost
from benchmarks.rigs.wired_recorder import TRANSFER
from logger.health import RecorderHealth, read_health
from logger.paths import Paths
from roadpulse.drive import chunk_paths
from roadpulse.embedded_broker import embedded_broker
from roadpulse.messages import topic
from roadpulse.mqtt import Connection
from roadpulse.settings.links import Broker
from simulator.chips.bus import I2cBus
from simulator.chips.lsm9ds1 import Lsm9ds1
from simulator.chips.mediatek import GpsQuirks, Mediatek
from simulator.chips.ports import PtyReceiver
from simulator.drive import SCENES, simulate
from simulator.replay.playback import Playback
from trainer.drives import open_drives

SETTLING_S, MEASURED_S = 12, 50
ROOT = Path(__file__).parents[1]


def cpu_s(process: subprocess.Popen) -> float:
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def memory_mb(process: subprocess.Popen, field: str = "VmRSS") -> float:
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


@contextmanager
def running(module: str, *arguments: object, **options: object) -> Iterator[subprocess.Popen]:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # as in the units
    with subprocess.Popen(
        command, cwd=ROOT, env=environment, stderr=subprocess.DEVNULL, **options
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def serve(bus: I2cBus, wire: socket.socket) -> None:
    while request := wire.recv(TRANSFER.size):
        address, register, value, length = TRANSFER.unpack(request)
        try:
            if length:
                wire.send(b"\0" + bus.devices[address].read(register, length))
            else:
                bus.write_byte_data(address, register, value)
                wire.send(b"\0")
        except OSError as error:
            wire.send(bytes([error.errno]))


def measure(folder: Path) -> Iterator[Figure]:
    yield from _in_real_time(Paths.under(folder))
    played = simulate(4, 20).save(folder)
    cost = process_cost("road-sim", "replay", played, "--state", folder / "replayed")
    yield Figure(
        "`road-sim replay` of 20 min, whole command", f"{cost}: {1200 / cost.seconds:.0f} times real time"
    )
    size = sum(
        path.stat().st_size for drive in (folder / "replayed/drives").iterdir() for path in chunk_paths(drive)
    )
    yield Figure(
        "Card space at 238 Hz, simulated mixed roads", f"{3 * size / 1e6:.1f} MB an hour", "at most 16"
    )


def _in_real_time(paths: Paths) -> Iterator[Figure]:
    busy = replace(SCENES["mixed"], surfaces=("smooth",), event_gap_m=(35, 50))
    samples, delays_s = simulate(2, 3, scene=busy).samples, []
    playback = Playback(samples, samples.time_s[0] + 30 - time.monotonic(), 238)  # already under way
    bus, (near, far) = I2cBus(lambda _: None), socket.socketpair(type=socket.SOCK_SEQPACKET)
    bus.devices[0x6B] = Lsm9ds1(time.monotonic, playback.signal)
    receiver = Mediatek(
        time.monotonic, playback.track, time.time() - time.monotonic(), GpsQuirks(battery=True)
    )
    receiver.configure(115200, 100)
    threading.Thread(target=serve, args=(bus, near), daemon=True).start()

    def hear(message) -> None:
        finding = msgspec.json.decode(message.payload)
        shock_s = (finding["start"] + finding["end"]) / 2
        if shock_s > began_s + SETTLING_S:
            delays_s.append(time.time() - shock_s)

    with ExitStack() as stack:
        url, pty = stack.enter_context(embedded_broker()), stack.enter_context(PtyReceiver(receiver))
        in_memory = stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm"))  # as /run is
        paths.runtime.symlink_to(in_memory)
        paths.settings.write_text(f'vehicle = "bench"\n[broker]\nurl = "{url}"\n[gps]\nport = "{pty.path}"\n')
        stack.enter_context(Connection(Broker(url), topics=[topic("bench", "event")], on_message=hear))
        began_s = time.time()
        recorder = stack.enter_context(
            running("benchmarks.rigs.wired_recorder", paths.state, far.fileno(), pass_fds=[far.fileno()])
        )
        courier = stack.enter_context(running("logger", "run", "--only", "courier", "--state", paths.state))
        time.sleep(SETTLING_S)
        before_s = np.array([cpu_s(recorder), cpu_s(courier)])
        time.sleep(MEASURED_S)
        shares = ([cpu_s(recorder), cpu_s(courier)] - before_s) / MEASURED_S
        peaks_mb = np.array([memory_mb(recorder, "VmHWM"), memory_mb(courier, "VmHWM")])
        overruns = read_health(paths.recorder_health, RecorderHealth).overruns
    first_s = open_drives([paths.drives])[0].samples().time_s[0] - began_s
    yield Figure(
        "CPU, of one core",
        f"{shares.sum():.1%} (recorder {shares[0]:.1%}, courier {shares[1]:.1%})",
        "at most 3%",
    )
    yield Figure(
        "Peak memory",
        f"{peaks_mb.sum():.0f} MB (recorder {peaks_mb[0]:.0f}, courier {peaks_mb[1]:.0f})",
        "at most 200 MB",
    )
    yield Figure("First sample after the process starts", f"{first_s:.2f} s", "within 1 s")
    delays = (
        f"median {np.median(delays_s):.1f} s, worst {max(delays_s):.1f} s of {len(delays_s)}"
        if delays_s
        else ""
    )
    yield Figure("Event published after its shock", delays or "no event was published", "within 3 s")
    yield Figure("FIFO overruns", str(overruns), "0")
