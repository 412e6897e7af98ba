"""Builds an image on a Debian arm64 base, boots it in QEMU, cuts its power, and checks each step."""

import argparse
import json
import subprocess
import time
from pathlib import Path

from roadpulse.errors import RoadpulseError
from scripts.pi_setup import debian_base
from scripts.pi_setup.image import build_image
from scripts.pi_setup.partitions import MIB, read_partitions
from scripts.pi_setup.steps import output_of, run, run_as_root, say
from scripts.pi_setup.virtual_pi import PATIENCE_S, VirtualPi

CARD_SIZE = 4096 * MIB  # QEMU takes only powers of two
SETTINGS = """\
vehicle = "van-7"

[imu]
rate_hz = "a mistake"

[system]
country = "DE"
ssh_keys = [{key}]
admin_keys = [{key}]

[[wifi]]
ssid = "Depot"
password = "open sesame"
"""
DAEMON = "roadpulse-recorder roadpulse-courier"
STARTED = "systemctl is-system-running | grep -qE 'running|degraded'"
REPORT = "roadpulse-report.txt"
AS_DAEMON = "setpriv --reuid=roadpulse --regid=roadpulse --init-groups"
failures: list[str] = []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for 8 GB of work files; a base found there is used again")
    folder = parser.parse_args().folder.resolve()
    run_as_root(lambda: prove(folder))


def prove(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tree, base, image = folder / "base-root", folder / "base.img", folder / "roadpulse.img"
    if not tree.exists():
        say("Making the base")
        debian_base.bootstrap(tree)
    debian_base.pack(tree, base)
    build_image(base, image)
    check_image(image)
    check_card(VirtualPi(flash(image), tree, folder / "key"))
    if failures:
        raise RoadpulseError(f"{len(failures)} checks failed: {'; '.join(failures)}.")
    say("All checks passed")


def check(claim: str, found: object, expected: object) -> None:
    print(f"ok      {claim}" if found == expected else f"FAILED  {claim}: {found!r}", flush=True)
    if found != expected:
        failures.append(claim)


def check_image(image: Path) -> None:
    listed = json.loads(image.with_suffix(".json").read_text())["os_list"][0]
    check("the manifest has the image's hash", listed["extract_sha256"], output_of("sha256sum", image)[:64])
    with read_partitions(image)[1].mounted(image.parent / "inside", "ro") as root:
        check("the image has no host key", list(root.glob("etc/ssh/ssh_host_*")), [])
        check("the image has no password", "$" in (root / "etc/shadow").read_text(), False)
        check("the image has no machine id", (root / "etc/machine-id").read_text(), "")


def flash(image: Path) -> Path:
    """What a user does: writes the image to a larger card, and drops the settings file on it."""
    card, key, settings = (image.with_name(name) for name in ("card.img", "key", "roadpulse.toml"))
    run("cp", "--sparse=always", image, card)
    run("truncate", f"--size={CARD_SIZE}", card)
    for old in image.parent.glob("key*"):
        old.unlink()
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    settings.write_text(SETTINGS.format(key=json.dumps(key.with_suffix(".pub").read_text().strip())))
    run("mcopy", "-i", read_partitions(card)[0].for_mtools, settings, "::")
    return card


def check_card(pi: VirtualPi) -> None:
    try:
        say("First start")
        pi.power_on()
        pi.wait_until(STARTED)
        _check_running(pi)
        data = read_partitions(pi.card)[2]
        check("the data partition ends with the card", data.start + data.size, CARD_SIZE)
        size = int(pi.ask("df --output=size --block-size=1 /var/lib/roadpulse | tail -1"))
        check("its file system fills it", size > 0.9 * data.size, True)
        pi.ask(f"{AS_DAEMON} sh -c 'echo kept >/var/lib/roadpulse/drives/note; sync'")

        say("Power cut in the middle of writing, and second start")
        pi.ask("systemd-run dd if=/dev/zero of=/var/lib/roadpulse/torn bs=4k count=50000 oflag=sync; sleep 3")
        pi.cut_power()
        root_before = _root_digest(pi.card)
        pi.power_on()
        pi.wait_until(STARTED)
        check(
            "the host key and what was written are kept", pi.ask("cat /var/lib/roadpulse/drives/note"), "kept"
        )
        _check_running(pi)
        _check_sealed(pi)
        _check_requests(pi)
        check("a whole run wrote no byte to the root", _root_digest(pi.card), root_before)
        report = output_of("mtype", "-i", read_partitions(pi.card)[0].for_mtools, f"::{REPORT}")
        check("the report on the card names the mistake in the settings", "rate_hz" in report, True)
        print(report)
    finally:
        pi.cut_power()


def _check_running(pi: VirtualPi) -> None:
    check("no unit failed", pi.ask("systemctl --failed --plain --no-legend; echo end"), "end")
    check("recorder and courier run", pi.ask(f"systemctl is-active {DAEMON}").split(), ["active"] * 2)
    check("the host name is the vehicle's", pi.ask("hostname"), "van-7")
    avahi = "busctl call org.freedesktop.Avahi / org.freedesktop.Avahi.Server GetHostNameFqdn"
    check("mDNS announces it", pi.ask(avahi), 's "van-7.local"')
    wifi = "nmcli -s -g 802-11-wireless.ssid,802-11-wireless-security.psk connection show roadpulse-1"
    check("NetworkManager knows the network", pi.ask(wifi), "Depot\nopen sesame")


def _check_sealed(pi: VirtualPi) -> None:
    pi.wait_until("journalctl -u roadpulse-doctor | grep -q Finished")
    options = pi.ask("for folder in / /boot/firmware; do findmnt -no OPTIONS $folder | cut -d, -f1; done")
    check("root and boot partition are read-only", options.split(), ["ro", "ro"])
    others = pi.ask(
        "setpriv --reuid=nobody --regid=nogroup --clear-groups cat /boot/firmware/roadpulse.toml 2>&1"
    )
    check("other users cannot read the settings", "Permission denied" in others, True)
    held = pi.ask("ls -l /proc/$(systemctl show --value -p MainPID roadpulse-recorder)/fd")
    check("the sandboxed recorder has opened the GPIO chip", "/dev/gpiochip" in held, True)
    listing = subprocess.run(
        ["sftp", "-b-", *pi.ssh_options(), "roadpulse-pull@127.0.0.1"],
        input="ls /var/lib/roadpulse/drives\n",
        capture_output=True,
        text=True,
    )
    check("the pull login lists the drives", "drives/note" in listing.stdout, True)


def _check_requests(pi: VirtualPi) -> None:
    request = f"{AS_DAEMON} sh -c 'cd /run/roadpulse/requests; echo {{}} >.draft; mv .draft {{}}'"
    later_s = time.time() + 400 * 86400
    pi.ask(request.format(later_s, "clock"))
    pi.wait_until("test ! -e /run/roadpulse/requests/clock")
    check("a request sets the clock", 0 < float(pi.ask("date +%s")) - later_s < 2 * PATIENCE_S, True)
    pi.ask(request.format("", "poweroff"))
    pi.process.wait(PATIENCE_S)
    check("a request powers off", "Power down" in pi.console.read_text(errors="replace"), True)


def _root_digest(card: Path) -> str:
    root = read_partitions(card)[1]
    read = f"dd if=$0 bs=4M iflag=skip_bytes,count_bytes skip={root.start} count={root.size} | sha256sum"
    return output_of("sh", "-c", read, card)
