"""Makes a logger's card image: runs scripts/install inside a copy of a 64-bit Raspberry Pi OS image,
makes its root read-only, adds a data partition, and writes a manifest for Raspberry Pi Imager."""

import argparse
import ctypes
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from roadpulse.errors import RoadpulseError
from scripts.pi_setup.arm64 import run_with_arm64
from scripts.pi_setup.installer import BOOT_FILES
from scripts.pi_setup.manifest import init_format, write_manifest
from scripts.pi_setup.partitions import MIB, Partition, add_data_partition
from scripts.pi_setup.sealing import make_read_only, remove_identity
from scripts.pi_setup.software import fetch_wheels
from scripts.pi_setup.steps import PROJECT, output_of, run, run_as_root, say

MORE_ROOT = 1024 * MIB  # for the software twice over, as an update needs
DATA_SIZE = 256 * MIB  # until the first start
TOOLS = {"sfdisk": "fdisk", "mcopy": "mtools", "mke2fs": "e2fsprogs", "xz": "xz-utils"}
CLONE_NEWNS = 0x20000
# Everything of this computer's is only mounted, so none of it stays in the image.
INSTALL_INSIDE = """set -e
root=$1 project=$2 wheels=$3 boot=$4
mount -t proc proc "$root/proc"
mount -t tmpfs tmpfs "$root/dev"
for name in null zero random urandom; do
    touch "$root/dev/$name"
    mount --bind "/dev/$name" "$root/dev/$name"
done
ln -s /proc/self/fd "$root/dev/fd"
mount -t tmpfs -o mode=755 tmpfs "$root/run"
mkdir "$root/run/project" "$root/run/wheels" "$root/run/NetworkManager"
cp /etc/resolv.conf "$root/run/NetworkManager/resolv.conf"
ln -sf /run/NetworkManager/resolv.conf "$root/etc/resolv.conf"
mount --bind -o ro "$project" "$root/run/project"
mount --bind "$wheels" "$root/run/wheels"
mount --bind "$boot" "$root/boot/firmware"
chroot "$root" /run/project/scripts/install
chroot "$root" apt-get clean
"""
INSIDE_ENV = {
    "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
    "LC_ALL": "C.UTF-8",
    "PIP_NO_INDEX": "1",
    "PIP_FIND_LINKS": "/run/wheels",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", type=Path, help="the .img or .img.xz to start from; it is not changed")
    parser.add_argument("--out", type=Path, default=Path("roadpulse.img"), help="default: roadpulse.img")
    arguments = parser.parse_args()
    run_as_root(lambda: build_image(arguments.base, arguments.out))


def build_image(base: Path, out: Path) -> None:
    _check(base, out)
    keep_mounts_private()
    with tempfile.TemporaryDirectory(prefix=".roadpulse-", dir=out.resolve().parent) as folder:
        work, image = Path(folder), Path(folder) / "card.img"
        say(f"Copying {base}")
        if base.suffix == ".xz":
            with image.open("wb") as file:
                subprocess.run(["xz", "--decompress", "--stdout", "--", base], stdout=file, check=True)
        else:
            run("cp", "--sparse=always", "--no-preserve=mode", "--", base, image)
        boot, root, data = add_data_partition(image, base, MORE_ROOT, DATA_SIZE)
        _grow(root)
        # Laid out as for a large partition, which it becomes. No blocks are kept back for root.
        data.make_ext4("-Ldata", "-Tdefault", "-Jsize=64", "-m0")
        with root.mounted(work / "root") as tree:
            _install(tree, boot, data, work)
            settings_format = init_format(tree)
        image.replace(out)
    say(f"Wrote {out} and {write_manifest(out, settings_format)}")


def keep_mounts_private() -> None:
    """From here on, this process's mounts are hidden from the system and end with the process."""
    if ctypes.CDLL(None).unshare(CLONE_NEWNS):
        raise RoadpulseError(
            "This system allows no mounts. Build outside a container, or in a privileged one."
        )
    run("mount", "--make-rprivate", "/")


def _check(base: Path, out: Path) -> None:
    if not base.is_file():
        raise RoadpulseError(f"{base}: no such file. Give a Raspberry Pi OS .img or .img.xz.")
    if out.suffix != ".img" or (out.exists() and (not out.is_file() or out.samefile(base))):
        raise RoadpulseError(
            f"{out}: cannot take the result. Give --out a file NAME.img other than the base."
        )
    if missing := [package for tool, package in TOOLS.items() if not shutil.which(tool)]:
        raise RoadpulseError(f"Some tools are missing. Run `sudo apt install {' '.join(missing)}`.")


def _grow(root: Partition) -> None:
    device = output_of(
        "losetup", "--find", "--show", f"-o{root.start}", f"--sizelimit={root.size}", root.image
    )
    if not device:
        raise RoadpulseError("No loop device is free. Build outside a container, or in a privileged one.")
    try:
        if subprocess.run(["e2fsck", "-fp", device]).returncode > 1:
            raise RoadpulseError("The base image's root partition is damaged. Download it again.")
        run("resize2fs", device)
    finally:
        run("losetup", "--detach", device)


def _install(root: Path, boot: Partition, data: Partition, work: Path) -> None:
    """The boot partition's files are edited in a folder, since not every kernel can mount FAT."""
    python = Path(os.path.realpath(root / "usr/bin/python3")).name.removeprefix("python")
    if not (root / "usr/lib/aarch64-linux-gnu").exists() or python == "3":
        raise RoadpulseError("The base image is not 64-bit Raspberry Pi OS. Give its arm64 image.")
    boot_copy, wheels = work / "boot", work / "wheels"
    boot_copy.mkdir()
    run("mcopy", "-i", boot.for_mtools, *(f"::{name}" for name in BOOT_FILES), boot_copy)
    say("Fetching the libraries")
    platforms = [f"--platform=manylinux_2_{minor}_aarch64" for minor in range(17, 37)]
    platforms.append("--platform=manylinux2014_aarch64")
    fetch_wheels(wheels, f"--python-version={python}", *platforms, with_lgpio=python == "3.11")

    no_starts = root / "usr/sbin/policy-rc.d"  # keeps apt from starting the image's services here
    no_starts.write_text("#!/bin/sh\nexit 101\n")
    no_starts.chmod(0o755)
    run_with_arm64("sh", "-c", INSTALL_INSIDE, "sh", root, PROJECT, wheels, boot_copy, env=INSIDE_ENV)
    no_starts.unlink()

    say("Making the root read-only")
    make_read_only(root, boot_copy, data.partuuid)
    remove_identity(root)
    run("mcopy", "-o", "-i", boot.for_mtools, *(boot_copy / name for name in BOOT_FILES), "::")
