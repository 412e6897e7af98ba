"""A stand-in for a Raspberry Pi OS image, from Debian's packages alone, for QEMU's Pi 3."""

import shutil
from pathlib import Path

from scripts.pi_setup.arm64 import run_with_arm64
from scripts.pi_setup.partitions import MIB, read_partitions
from scripts.pi_setup.steps import run

# Less than the installer needs, so that it has packages to fetch.
PACKAGES = (
    "systemd-sysv,systemd-timesyncd,udev,dbus,kmod,e2fsprogs,dosfstools,fdisk,initramfs-tools,zstd,"
    "linux-image-arm64,raspi-firmware,network-manager,wpasupplicant,openssh-server,python3,python3-pip"
)
# A full initramfs takes minutes to make under emulation.
SMALL_INITRAMFS = """cd "$1"
mkdir -p etc/initramfs-tools/conf.d usr/share/initramfs-tools/modules.d boot/firmware
echo MODULES=list >etc/initramfs-tools/conf.d/small
printf '%s\\n' bcm2835 bcm2835_dma sdhci_iproc mmc_block ext4 crc32c_generic \
    >usr/share/initramfs-tools/modules.d/card"""
TABLE = "label: dos\nlabel-id: 0x0a0b0c0d\n4MiB,256MiB,c\n260MiB,,83\n"
CMDLINE = "console=serial0,115200 console=tty1 root=PARTUUID=0a0b0c0d-02 rootfstype=ext4 rootwait resize\n"
FSTAB = """\
PARTUUID=0a0b0c0d-01  /boot/firmware  vfat  defaults          0  2
PARTUUID=0a0b0c0d-02  /               ext4  defaults,noatime  0  1
"""


def bootstrap(tree: Path) -> None:
    draft = tree.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    options = ["--mode=root", "--variant=apt", "--arch=arm64", "--skip=check/qemu", f"--include={PACKAGES}"]
    options += ["--components=main,non-free-firmware", f"--setup-hook={SMALL_INITRAMFS}"]
    run_with_arm64("mmdebstrap", *options, "bookworm", draft)
    draft.rename(tree)


def pack(tree: Path, image: Path) -> None:
    """Laid out as Raspberry Pi OS is. It has host keys and a password, which must not reach the result."""
    (tree / "etc/fstab").write_text(FSTAB)
    (tree / "etc/hostname").write_text("raspberrypi\n")
    (tree / "boot/firmware/cmdline.txt").write_text(CMDLINE)
    shadow = tree / "etc/shadow"
    shadow.write_text(shadow.read_text().replace("root:*:", "root:$6$default$password:"))
    image.unlink(missing_ok=True)
    with image.open("wb") as file:
        file.truncate(1792 * MIB)
    run("sfdisk", "-q", image, feed=TABLE)
    boot, root = read_partitions(image)
    run("mformat", "-F", "-i", boot.for_mtools, "-T", str(boot.size // 512), "::")
    run("mcopy", "-s", "-i", boot.for_mtools, *(tree / "boot/firmware").iterdir(), "::")
    root.make_ext4("-d", tree)
