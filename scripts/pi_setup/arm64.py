"""Running a Pi's programs on another kind of computer, without changing that computer."""

import os
import platform
import subprocess
from pathlib import Path

from roadpulse.errors import RoadpulseError

RULE = Path("/usr/lib/binfmt.d/qemu-aarch64.conf")
REGISTERED = Path("/proc/sys/fs/binfmt_misc/qemu-aarch64")

# The second shell starts once the user map is written, and so has root's powers in the namespace.
_WAIT = 'echo >"/proc/self/fd/$0"; read -r _; exec sh -c "$@"'
_REGISTER = f"""set -e
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
grep '^:' {RULE} >/proc/sys/fs/binfmt_misc/register
exec unshare --pid --fork --kill-child "$@" </dev/null"""


def run_with_arm64(*command: str | Path, env: dict[str, str] | None = None) -> None:
    """Runs a command whose children may be arm64 programs. Its mounts and processes end with it."""
    if platform.machine() == "aarch64" or REGISTERED.exists():
        subprocess.run(
            ["unshare", "--mount", "--pid", "--fork", "--kill-child", *command], env=env, check=True
        )
        return
    if not RULE.exists():
        raise RoadpulseError(f"{RULE}: missing, so arm64 programs cannot run here. Install qemu-user-static.")
    # From Linux 6.7 a user namespace can have an emulator registered for itself alone.
    reading, writing = os.pipe()
    start = ["unshare", "--user", "--mount", "sh", "-c", _WAIT, str(writing), _REGISTER, "sh"]
    with subprocess.Popen([*start, *command], stdin=subprocess.PIPE, env=env, pass_fds=[writing]) as process:
        os.close(writing)
        with os.fdopen(reading) as entered:
            entered.readline()
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{process.pid}/{name}").write_text("0 0 65536")
        process.communicate(b"\n")
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command[:1])
