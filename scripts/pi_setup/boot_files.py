"""Edits to config.txt, cmdline.txt and fstab. Each keeps the rest, and changes nothing a second time."""

import re

BEGIN, END = "# Roadpulse: scripts/install rewrites from here", "# Roadpulse: to here"
SERIAL_CONSOLE = re.compile(r"(console|kgdboc)=(serial0|ttyAMA0|ttyS0|ttyS1)(,.*)?")
# Raspberry Pi OS's first start would give the root partition the whole card.
GROWS_ROOT = re.compile(r"resize|init=.*(firstboot|init_resize\.sh)")


def with_block(config: str, block: str) -> str:
    """The block comes last the first time, so that it overrides earlier lines, and then keeps its place."""
    marked = f"{BEGIN}\n{block}{END}\n"
    before, _, rest = config.partition(BEGIN)
    if END in rest:
        return before + marked + rest.partition(END)[2].removeprefix("\n")
    return f"{(before + rest).rstrip()}\n\n{marked}"


def without_serial_console(cmdline: str) -> str:
    return " ".join(word for word in cmdline.split() if not SERIAL_CONSOLE.fullmatch(word)) + "\n"


def with_read_only_root(cmdline: str) -> str:
    added = ["ro", "fsck.repair=yes"]
    kept = [word for word in cmdline.split() if word not in (*added, "rw") and not GROWS_ROOT.fullmatch(word)]
    return " ".join(kept + added) + "\n"


def with_mount_options(fstab: str, folder: str, options: list[str], without: tuple[str, ...] = ()) -> str:
    """Sets options for one mount point. An option replaces any of its own name."""
    replaced = {"defaults", *without, *(option.partition("=")[0] for option in options)}
    lines = fstab.splitlines()
    for number, line in enumerate(lines):
        fields = line.split()
        if len(fields) >= 4 and fields[1] == folder and not fields[0].startswith("#"):
            kept = [option for option in fields[3].split(",") if option.partition("=")[0] not in replaced]
            lines[number] = "  ".join([*fields[:3], ",".join(kept + options), *fields[4:]])
    return "".join(f"{line}\n" for line in lines)
