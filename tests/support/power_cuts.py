"""A card that keeps only what was synced, and whatever it pleases of the rest."""

import os
from pathlib import Path
from typing import NamedTuple

BLOCK = 512


class Moment(NamedTuple):
    """By inode: a file's bytes, or a folder's names and their inodes."""

    time_s: float
    root: int
    durable: dict
    cached: dict

    def cut(self, into, random, inode=None):
        """Lays out one of the states that a power cut now could leave."""
        inode = inode or self.root
        new = self.cached[inode]
        old = self.durable.get(inode, type(new)())
        if isinstance(new, bytes):
            into.write_bytes(_torn(old, new, random))
            return
        into.mkdir()
        for name, child in random.choice([old, new]).items():  # the old names: a lost rename or creation
            self.cut(into / name, random, child)


def _torn(old, new, random):
    assert new.startswith(old), "synced bytes were rewritten in place"
    tail = bytearray(new[len(old) :])
    if tail and random.random() < 0.5:
        for start in range(-(len(old) % BLOCK), len(tail), BLOCK):
            if random.random() < 0.4:
                tail[max(start, 0) : start + BLOCK] = bytes(len(tail[max(start, 0) : start + BLOCK]))
    return old + tail[: random.choice([len(tail), random.randint(0, len(tail))])]


class Journal:
    """Stands in for `os.fsync`, and notes the moment before each sync, when most is at stake."""

    def __init__(self, root, now_s):
        self.moments = []
        self._root, self._now_s = root, now_s
        self._durable, self._cached, self._held = {}, {}, {}

    def sync(self, descriptor):
        root = self._scan(self._root)
        self.moments.append(Moment(self._now_s(), root, dict(self._durable), dict(self._cached)))
        inode = os.fstat(descriptor).st_ino
        self._durable[inode] = self._cached[inode]

    def close(self):
        for descriptor in self._held.values():
            os.close(descriptor)

    def _scan(self, path: Path):
        inode = path.stat().st_ino
        if inode not in self._held:  # so that its number is not used again
            self._held[inode] = os.open(path, os.O_RDONLY)
        if path.is_dir():
            self._cached[inode] = {p.name: self._scan(p) for p in path.iterdir() if p.name != "run"}
        else:
            self._cached[inode] = path.read_bytes()
        return inode
