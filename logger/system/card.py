"""The card's partitions. Only the standard library: the installer uses this too."""

import contextlib
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

SLACK_SECTORS = 16384  # what alignment may leave unused at the card's end


def is_read_only(folder: Path) -> bool:
    return bool(os.statvfs(folder).f_flag & os.ST_RDONLY)


@contextlib.contextmanager
def writable(folder: Path) -> Iterator[None]:
    """Makes a read-only partition writable for a while. If it may not, writing fails as it would have."""
    opened = os.geteuid() == 0 and folder.is_mount() and is_read_only(folder) and _remount(folder, "rw")
    try:
        yield
    finally:
        if opened:
            os.sync()
            _remount(folder, "ro")


def _remount(folder: Path, option: str) -> bool:
    return subprocess.run(["mount", "-o", f"remount,{option}", folder]).returncode == 0


def grow_partition(folder: Path) -> None:
    """Extends the last partition, mounted at `folder`, to the card's end. A run that was cut is resumed."""
    device = folder.stat().st_dev
    partition = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}").resolve()
    disk = f"/dev/{partition.parent.name}"
    number, start, size = (int((partition / name).read_text()) for name in ("partition", "start", "size"))
    if int((partition.parent / "size").read_text()) - start - size > SLACK_SECTORS:
        extend = ["sfdisk", "--quiet", "--no-reread", "--no-tell-kernel", "--wipe=never", f"-N{number}", disk]
        subprocess.run(extend, input=b",+\n", check=True)
        subprocess.run(["partx", "--update", f"--nr={number}", disk], check=True)
    subprocess.run(["resize2fs", f"/dev/{partition.name}"], check=True)
