"""The parts of scripts/install and scripts/build-image that need no Pi. scripts/prove-image does the rest."""

import hashlib
import importlib.metadata
import json
import re
import subprocess
import sys

import grimp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadpulse.errors import RoadpulseError
from scripts.pi_setup import boot_files, image, installer
from scripts.pi_setup.debian_base import FSTAB
from scripts.pi_setup.manifest import init_format, write_manifest
from scripts.pi_setup.partitions import MIB, add_data_partition
from scripts.pi_setup.sealing import make_read_only, remove_identity
from scripts.pi_setup.software import CAR_LIBRARIES, car_requirements
from scripts.pi_setup.steps import PROJECT
from tests.support import program

BLOCK = (PROJECT / "hardware/config.txt").read_text()
BOOKWORM = (
    "console=serial0,115200 console=tty1 root=PARTUUID=0a0b0c0d-02 rootfstype=ext4 fsck.repair=yes rootwait "
    "quiet init=/usr/lib/raspberrypi-sys-mods/firstboot"
)
TRIXIE = "console=serial0,115200 console=tty1 root=PARTUUID=0a0b0c0d-02 rootwait resize\r\n"


def lines_for(board, config):
    """What the firmware of one board takes from a config.txt."""
    section, taken = "all", []
    for line in config.splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif section in ("all", board):
            taken.append(line)
    return taken


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize("board", ["pi02", "pi3", "pi4"])
def test_report_4_the_bus_is_fast_and_its_clock_is_pinned(board):
    lines = lines_for(board, boot_files.with_block("core_freq=600\n[cm4]\notg_mode=1", BLOCK))
    last = dict(line.split("=", 1) for line in lines if line.startswith("core_"))
    assert "dtparam=i2c_arm=on,i2c_arm_baudrate=400000" in lines
    assert last["core_freq"] == last["core_freq_min"]
    assert "enable_uart=1" in lines


def test_report_9_a_pi_5_gets_the_uart_on_its_header_and_no_console_talks_to_the_gps():
    assert "dtparam=uart0=on" in lines_for("pi5", BLOCK)
    assert boot_files.without_serial_console(TRIXIE).startswith("console=tty1 root=")


@given(st.text(), st.text())
def test_the_block_is_replaced_in_place_and_the_users_lines_stay(before, after):
    once = boot_files.with_block(before, "old\n") + after
    twice = boot_files.with_block(once, BLOCK)
    assert twice.startswith(before.rstrip())
    assert twice.endswith(f"{BLOCK}{boot_files.END}\n{after}")
    assert boot_files.with_block(twice, BLOCK) == twice


def test_mount_options_are_set_once_and_only_for_their_folder():
    fstab = f"# /boot/firmware is FAT\n{FSTAB.replace('defaults ', 'umask=077,gid=5')}"
    change = ("/boot/firmware", ["gid=99"], ("umask",))
    once = boot_files.with_mount_options(fstab, *change)
    assert once.splitlines()[1].split()[3] == "gid=99"
    assert once.splitlines()[::2] == fstab.splitlines()[::2]
    assert boot_files.with_mount_options(once, *change) == once


@pytest.mark.parametrize("cmdline", [BOOKWORM, TRIXIE])
def test_report_16_only_the_data_partition_is_written_and_it_is_checked_at_boot(tmp_path, cmdline):
    write_tree(tmp_path, {"etc/fstab": FSTAB, "boot/cmdline.txt": cmdline, "usr/lib/os-release": ""})
    make_read_only(tmp_path, tmp_path / "boot", "0a0b0c0d-03")
    mounts = [line.split() for line in (tmp_path / "etc/fstab").read_text().splitlines()]
    written = [(m[1], m[5]) for m in mounts if m[2] != "tmpfs" and "ro" not in m[3].split(",")]
    assert written == [("/var/lib/roadpulse", "2")]
    words = (tmp_path / "boot/cmdline.txt").read_text()
    assert words.endswith(" ro fsck.repair=yes\n")
    assert not re.search("resize|init=|\r", words)


def test_an_image_shares_no_password_key_or_id(tmp_path):
    secrets = ["etc/machine-id", "etc/ssh/ssh_host_rsa_key", "home/pi/.ssh/authorized_keys"]
    shadow = {"etc/shadow": "root::1:::::\npi:$y$secret:1:::::\n"}
    write_tree(tmp_path, dict.fromkeys(secrets, "secret") | shadow)
    remove_identity(tmp_path)
    assert not any("secret" in path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert (tmp_path / "etc/shadow").read_text() == "root:*:1:::::\npi:*:1:::::\n"


@pytest.mark.parametrize(
    ("module", "expected"), [(None, "systemd"), ("cc_ssh", "cloudinit"), ("cc_raspberry_pi", "cloudinit-rpi")]
)
def test_report_18_the_manifest_tells_imager_how_the_base_takes_settings(tmp_path, module, expected):
    if module:
        write_tree(tmp_path, {f"usr/lib/python3/dist-packages/cloudinit/config/{module}.py": ""})
    card = tmp_path / "my card.img"
    card.write_bytes(b"card")
    (listed,) = json.loads(write_manifest(card, init_format(tmp_path)).read_text())["os_list"]
    assert listed["init_format"] == expected
    assert listed["url"].endswith("/my%20card.img")
    assert (listed["extract_size"], listed["extract_sha256"]) == (4, hashlib.sha256(b"card").hexdigest())


def make_card(path, table):
    path.write_bytes(bytes(16 * MIB))
    subprocess.run([program("sfdisk"), "-q", path], input=table, text=True, check=True)
    return path


def test_the_data_partition_follows_a_longer_root(tmp_path):
    card = make_card(tmp_path / "card.img", "label: dos\nlabel-id: 0x0a0b0c0d\n4MiB,4MiB,c\n8MiB,,83\n")
    _, root, data = add_data_partition(card, card, 8 * MIB, 4 * MIB)
    assert (root.start, root.size, data.start, data.size) == (8 * MIB, 16 * MIB, 24 * MIB, 4 * MIB)
    assert data.partuuid == "0a0b0c0d-03"
    with pytest.raises(RoadpulseError, match="not a boot and a root partition"):
        add_data_partition(card, card, MIB, MIB)


def test_a_base_that_is_cut_short_or_no_image_is_refused(tmp_path):
    card = make_card(tmp_path / "card.img", "label: dos\n4MiB,4MiB,c\n8MiB,,83\n")
    card.write_bytes(card.read_bytes()[: 10 * MIB])
    with pytest.raises(RoadpulseError, match="Download it again"):
        add_data_partition(card, card, MIB, MIB)
    card.write_text("<html>Not found</html>")
    with pytest.raises(RoadpulseError, match="not a boot and a root partition"):
        add_data_partition(card, card, MIB, MIB)


def test_the_result_never_overwrites_the_base(tmp_path):
    base = tmp_path / "base.img"
    base.write_text("base")
    with pytest.raises(RoadpulseError, match="other than the base"):
        image.build_image(base, base)


def test_the_installer_knows_a_computer_that_is_no_pi(tmp_path, monkeypatch):
    monkeypatch.setattr(installer, "BOOT", tmp_path)
    with pytest.raises(RoadpulseError, match="Run this on the Pi"):
        installer.check_system()


@pytest.mark.parametrize("script", ["install", "build-image", "prove-image"])
def test_the_scripts_need_only_the_standard_library(script):
    result = subprocess.run(
        [sys.executable, "-S", PROJECT / "scripts" / script, "--help"], capture_output=True
    )
    assert result.stdout.startswith(b"usage:"), result.stderr


def test_the_pi_gets_exactly_the_libraries_that_the_daemon_imports():
    graph = grimp.build_graph(
        "logger", "edge_infer", "roadpulse", include_external_packages=True, cache_dir=None
    )
    for module in ("roadpulse.tables", "roadpulse.tables.table"):  # loaded only to read a label file
        graph.remove_import(importer="roadpulse.label_files", imported=module)
    reached = set().union(*(graph.find_upstream_modules(name, True) for name in ("logger", "edge_infer")))
    owners = importlib.metadata.packages_distributions()
    needed = {owner.lower() for module in reached for owner in owners.get(module, ())}
    assert needed - {"roadpulse", "lgpio"} == set(CAR_LIBRARIES)
    assert len(car_requirements(with_lgpio=False)) == len(CAR_LIBRARIES)
