"""Sets up 64-bit Raspberry Pi OS as a Roadpulse logger, or updates one. Drives, settings and keys stay."""

import argparse
import grp
import os
import platform
import shutil
import socket
import sys
from pathlib import Path

from logger.paths import Paths
from logger.system.card import writable
from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from scripts.pi_setup import boot_files
from scripts.pi_setup.software import install_software
from scripts.pi_setup.steps import PROJECT, copy_system_files, edit, output_of, run, run_as_root, say

BOOT = Paths().settings.parent
BOOT_FILES = ("config.txt", "cmdline.txt")
RELEASES = ("bookworm", "trixie")
FREE_BYTES = 500 * 2**20
PACKAGES = (
    "avahi-daemon",
    "fdisk",
    "iw",
    "libnss-myhostname",
    "network-manager",
    "openssh-server",
    "python3-pip",
    "rfkill",
)
LGPIO = "python3-lgpio"  # only in Raspberry Pi's archive; PyPI has no wheel for Trixie's Python
UNITS = (
    "roadpulse-settings.service",
    "roadpulse-radio.service",
    "roadpulse-host-key.service",
    "roadpulse-pull.service",
    *(f"roadpulse-request@{name}.path" for name in ("poweroff", "reboot", "wifi-scan", "clock")),
    "roadpulse-recorder.service",
    "roadpulse-courier.service",
    "roadpulse-doctor.timer",
)
UART_USERS = (
    "hciuart.service",
    *(f"serial-getty@{port}.service" for port in ("serial0", "ttyAMA0", "ttyS0")),
)
KEYS_ONLY = Path("/etc/ssh/sshd_config.d/roadpulse-keys-only.conf")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    run_as_root(install)


def install() -> None:
    check_system()
    with writable(Path("/")), writable(BOOT):
        ssh_was_on = output_of("systemctl", "is-enabled", "ssh.service") == "enabled"
        if not ssh_was_on:  # before SSH comes on, so that it opens no account that has only a password
            allow_only_keys(Path("/"))
        say("Installing Debian packages")
        has_lgpio = _install_packages()
        say("Installing Roadpulse")
        install_software(with_lgpio=not has_lgpio)
        say("Setting up the user, the units, I2C and the UART")
        copy_system_files(PROJECT / "systemd", Path("/"))
        run("systemd-sysusers", "roadpulse.conf")
        needs_reboot = _configure_boot()
        run("systemctl", "--quiet", "mask", *UART_USERS)
        run("systemctl", "--quiet", "enable", *UNITS, "ssh.service", "avahi-daemon.service")
        os.sync()
    if Path("/run/systemd/system").exists():  # not so inside an image that is being built
        _start()
    first = "Restart the Pi with `sudo reboot`, then check it" if needs_reboot else "Check it"
    say(f"Roadpulse is installed. {first} with `sudo road-logger doctor`.")


def allow_only_keys(root: Path) -> None:
    path = root / KEYS_ONLY.relative_to("/")
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, b"PasswordAuthentication no\nKbdInteractiveAuthentication no\n")


def check_system() -> None:
    """Before anything is changed."""
    for name in BOOT_FILES:
        if not (BOOT / name).exists():
            raise RoadpulseError(
                f"{BOOT / name}: missing, so this is no Raspberry Pi OS. Run this on the Pi."
            )
    release = platform.freedesktop_os_release().get("VERSION_CODENAME")
    if release not in RELEASES:
        raise RoadpulseError(f"/etc/os-release: this is {release}. Flash Raspberry Pi OS Bookworm or Trixie.")
    if sys.maxsize < 2**32:
        raise RoadpulseError("This system is 32-bit, for which numpy has no wheel. Flash the 64-bit one.")
    if "overlayroot=tmpfs" in (BOOT / "cmdline.txt").read_text(errors="replace"):
        raise RoadpulseError("The overlay file system would forget every drive. Turn it off in raspi-config.")
    if shutil.disk_usage("/opt").free < FREE_BYTES:
        raise RoadpulseError(
            f"/opt: less than {FREE_BYTES >> 20} MB are free. Make room, and run this again."
        )


def _install_packages() -> bool:
    """True if the system has lgpio."""
    if missing := _missing(PACKAGES):
        run("apt-get", "update", "-qq")
    if _missing((LGPIO,)) and output_of("apt-cache", "show", LGPIO):
        missing.append(LGPIO)
    if missing:
        apt = ("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300")
        run(*apt, "install", "--no-install-recommends", *missing)
    return not _missing((LGPIO,))


def _missing(packages: tuple[str, ...]) -> list[str]:
    states = output_of("dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n", *packages)
    return [package for package in packages if f"{package} installed" not in states.splitlines()]


def _configure_boot() -> bool:
    """True if something changed that takes effect at the next start."""
    block = (PROJECT / "hardware/config.txt").read_text(encoding="utf-8")
    # FAT has no permissions of its own, and the settings hold passwords: only root and the daemon may read.
    readers = [f"gid={grp.getgrnam('roadpulse').gr_gid}", "fmask=0027", "dmask=0022"]
    changes = [
        edit(BOOT / "config.txt", lambda text: boot_files.with_block(text, block)),
        edit(BOOT / "cmdline.txt", boot_files.without_serial_console),
        edit(
            Path("/etc/fstab"),
            lambda text: boot_files.with_mount_options(text, str(BOOT), readers, ("umask",)),
        ),
    ]
    return any(changes)


def _start() -> None:
    say("Starting")
    run("systemctl", "daemon-reload")
    run("systemd-tmpfiles", "--create", "roadpulse.conf")
    run("systemctl", "restart", *UNITS, "avahi-daemon.service")
    run("systemctl", "reload-or-restart", "ssh.service")
    output_of("nmcli", "connection", "reload")
    say(f"This Pi now answers to {socket.gethostname()}.local")
