"""Turns an installed system into one that can be cloned and that survives power cuts."""

import re
import shutil
from pathlib import Path

from logger.paths import Paths
from scripts.pi_setup import boot_files
from scripts.pi_setup.installer import BOOT, allow_only_keys
from scripts.pi_setup.steps import PROJECT, copy_system_files, edit

ENABLED = {
    "roadpulse-first-start.service": "local-fs.target",
    "roadpulse-seal.service": "multi-user.target",
    "roadpulse-grow.service": "multi-user.target",
}
# These write to the root, give it the whole card, replace the host key or wait for a keyboard.
MASKED = (
    "apt-daily-upgrade.timer",
    "apt-daily.timer",
    "dphys-swapfile.service",
    "dpkg-db-backup.timer",
    "e2scrub_all.timer",
    "e2scrub_reap.service",
    "logrotate.timer",
    "man-db.timer",
    "regenerate_ssh_host_keys.service",
    "resize2fs_once.service",
    "rpi-resize.service",
    "sshd-keygen.service",
    "systemd-random-seed.service",
    "userconfig.service",
)
IN_MEMORY = {
    "/tmp": "1777",
    "/var/tmp": "1777",
    "/var/lib/NetworkManager": "0700",
    "/var/lib/systemd/rfkill": "0755",
    "/var/lib/systemd/timers": "0755",
    "/var/lib/systemd/timesync": "0755",
}


def make_read_only(root: Path, boot: Path, data_partuuid: str) -> None:
    copy_system_files(PROJECT / "systemd/image", root)
    units = root / "etc/systemd/system"
    for unit, target in ENABLED.items():
        _link(units / f"{target}.wants" / unit, f"/etc/systemd/system/{unit}")
    for unit in MASKED:
        _link(units / unit, "/dev/null")
    _link(root / "etc/resolv.conf", "/run/NetworkManager/resolv.conf")
    for folder in IN_MEMORY:
        (root / folder[1:]).mkdir(parents=True, exist_ok=True)
    (root / Paths().state.relative_to("/")).mkdir(exist_ok=True)
    (root / "usr/lib/clock-epoch").touch()  # systemd starts no clock earlier than this file's date
    edit(boot / "cmdline.txt", boot_files.with_read_only_root)
    edit(root / "etc/fstab", lambda fstab: _read_only_fstab(fstab, data_partuuid))


def _read_only_fstab(fstab: str, data_partuuid: str) -> str:
    fstab = boot_files.with_mount_options(fstab, "/", ["ro"], ("rw", "x-systemd.growfs"))
    # A damaged partition must leave the rest running, but one that is only slow to appear is waited for.
    spare = ["nofail", "x-systemd.device-timeout=15min"]
    fstab = boot_files.with_mount_options(fstab, str(BOOT), ["ro", *spare], ("rw",))
    options = ",".join(["noatime", "nodev", "nosuid", "noexec", *spare])
    fstab += f"PARTUUID={data_partuuid}  {Paths().state}  ext4  {options}  0  2\n"
    mounted = fstab.split()
    return fstab + "".join(
        f"tmpfs  {folder}  tmpfs  nodev,nosuid,mode={mode}  0  0\n"
        for folder, mode in IN_MEMORY.items()
        if folder not in mounted
    )


def remove_identity(root: Path) -> None:
    """Leaves no password, key or id that all cards made from the image would share."""
    for name in ("shadow", "shadow-"):
        if (shadow := root / "etc" / name).exists():  # in place, to keep its owner and mode
            shadow.write_text(re.sub(r"(?m)^([^:\n]+):[^:\n]*:", r"\1:*:", shadow.read_text()))
    secrets = ("etc/ssh/ssh_host_*", "var/lib/systemd/random-seed", "var/lib/NetworkManager/secret_key")
    for pattern in (*secrets, "root/.ssh/authorized_keys", "home/*/.ssh/authorized_keys"):
        for path in root.glob(pattern):
            path.unlink()
    (root / "etc/machine-id").write_text("")
    if (root / "var/lib/dbus").exists():
        _link(root / "var/lib/dbus/machine-id", "/etc/machine-id")
    shutil.rmtree(root / "var/log/journal", ignore_errors=True)
    allow_only_keys(root)


def _link(path: Path, target: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)
