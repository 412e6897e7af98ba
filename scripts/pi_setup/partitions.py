"""The partitions in an image file."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from roadpulse.errors import RoadpulseError
from scripts.pi_setup.steps import output_of, run

MIB = 2**20
SECTOR_BYTES = 512
FAT_TYPES, LINUX_TYPE = ("b", "c", "e"), "83"


@dataclass(frozen=True)
class Partition:
    image: Path
    start: int  # in bytes, as is the size
    size: int
    type: str
    partuuid: str

    @property
    def for_mtools(self) -> str:
        return f"{self.image}@@{self.start}"

    @contextlib.contextmanager
    def mounted(self, folder: Path, options: str = "rw") -> Iterator[Path]:
        folder.mkdir(exist_ok=True)
        run("mount", "-o", f"{options},loop,offset={self.start},sizelimit={self.size}", self.image, folder)
        try:
            yield folder
        finally:
            run("umount", folder)

    def make_ext4(self, *options: str | Path) -> None:
        make = ("mke2fs", "-qF", "-t", "ext4", "-b4096", "-E", f"offset={self.start}")
        run(*make, *options, self.image, str(self.size // 4096))


def read_partitions(image: Path) -> list[Partition]:
    """Empty unless the file has an MBR, which is what every Pi can start from."""
    table = json.loads(output_of("sfdisk", "--json", image) or "{}").get("partitiontable", {})
    if table.get("label") != "dos":
        return []
    return [
        Partition(
            image,
            part["start"] * SECTOR_BYTES,
            part["size"] * SECTOR_BYTES,
            part["type"],
            f"{table['id'][2:]}-{number:02}",
        )
        for number, part in enumerate(table.get("partitions", []), 1)
    ]


def add_data_partition(image: Path, base: Path, more_root: int, data_size: int) -> list[Partition]:
    """Lengthens the root partition of a copy of `base`, and appends an empty one. Gives all three."""
    found = read_partitions(image)
    if len(found) != 2 or found[0].type not in FAT_TYPES or found[1].type != LINUX_TYPE:
        raise RoadpulseError(
            f"{base}: not a boot and a root partition. Give a Raspberry Pi OS .img or .img.xz."
        )
    root = found[1]
    if image.stat().st_size < root.start + root.size:
        raise RoadpulseError(f"{base}: shorter than its partitions. Download it again.")
    root_end = (root.start + root.size + more_root) // (4 * MIB) * (4 * MIB)
    with image.open("r+b") as file:
        file.truncate(root_end + data_size)
    run("sfdisk", "-q", "-N2", image, feed=f",{(root_end - root.start) // SECTOR_BYTES}\n")
    run("sfdisk", "-q", "--append", image, feed=f"{root_end // SECTOR_BYTES},,{LINUX_TYPE}\n")
    return read_partitions(image)
