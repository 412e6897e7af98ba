"""A Pi 3 in QEMU, reached over SSH on loopback. QEMU runs no Pi firmware, so config.txt has no effect."""

import socket
import subprocess
import time
from pathlib import Path

from roadpulse.errors import RoadpulseError
from scripts.pi_setup.partitions import read_partitions
from scripts.pi_setup.steps import output_of

PATIENCE_S = 1800
FOR_QEMU = " ".join(
    (
        "console=ttyAMA0,115200",
        "systemd.watchdog_sec=off",  # QEMU resets the board as soon as its watchdog is armed
        "modprobe.blacklist=cdc_subset,vc4,hci_uart,vchiq",  # the first would take the network card by turns
        # Emulation is too slow for the units' limits, and for a user manager at each login.
        "systemd.service_watchdogs=0 systemd.default_timeout_start_sec=900 systemd.mask=user@0.service",
        "systemd.show_status=error",
    )
)


class VirtualPi:
    def __init__(self, card: Path, tree: Path, key: Path) -> None:
        self.card, self.tree, self.key = card, tree, key
        self.console = card.with_suffix(".log")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def power_on(self) -> None:
        cmdline = output_of("mtype", "-i", read_partitions(self.card)[0].for_mtools, "::cmdline.txt")
        options = {
            "-M": "raspi3b",
            "-kernel": next(self.tree.glob("boot/vmlinuz-*")),
            "-initrd": next(self.tree.glob("boot/initrd.img-*")),
            "-dtb": self.tree / "boot/firmware/bcm2837-rpi-3-b.dtb",
            "-append": f"{cmdline} {FOR_QEMU}",
            "-drive": f"file={self.card},if=sd,format=raw",
            "-netdev": f"user,id=lan,restrict=on,hostfwd=tcp:127.0.0.1:{self.port}-:22",
            "-device": "usb-net,netdev=lan",
            "-display": "none",
            "-serial": f"file:{self.console}",
        }
        words = [str(word) for option in options.items() for word in option]
        self.process = subprocess.Popen(
            ["qemu-system-aarch64", "-no-reboot", *words], stdin=subprocess.DEVNULL
        )
        self.wait_until("true")

    def cut_power(self) -> None:
        self.process.kill()
        self.process.wait()

    def ssh_options(self) -> list[str]:
        """The first host key is remembered, so another one later fails every login."""
        options = [f"Port={self.port}", f"IdentityFile={self.key}", "IdentitiesOnly=yes", "BatchMode=yes"]
        options += [f"UserKnownHostsFile={self.key}.hosts", "StrictHostKeyChecking=accept-new"]
        options += ["ControlMaster=auto", f"ControlPath={self.key}-%r", "ControlPersist=60"]
        return ["-F/dev/null", *(f"-o{option}" for option in (*options, "ConnectTimeout=60"))]

    def ask(self, script: str) -> str:
        return output_of("ssh", "-n", *self.ssh_options(), "root@127.0.0.1", script)

    def wait_until(self, condition: str) -> None:
        deadline_s = time.monotonic() + PATIENCE_S
        while self.ask(f"{condition} && echo yes") != "yes":
            if self.process.poll() is not None or time.monotonic() > deadline_s:
                raise RoadpulseError(f"`{condition}` never held on the Pi. See {self.console}.")
            time.sleep(10)
