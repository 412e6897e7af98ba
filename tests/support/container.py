"""A Debian system under real systemd that stands in for a Pi. It needs root.

Its root is built once, in the user's cache folder; each container writes to an overlay of its own.
"""

import hashlib
import os
import shutil
import signal
import subprocess
import uuid
from pathlib import Path

import pytest

from scripts.pi_setup.installer import PACKAGES
from scripts.pi_setup.software import BACKPORTS, car_requirements, fetch_wheels
from scripts.pi_setup.steps import PROJECT
from tests.support import program, wait_for

RELEASE, PYTHON = "bookworm", "3.11"
BASE_PACKAGES = ("systemd-sysv", "dbus", "python3", *PACKAGES)
STOCK = {
    "boot/firmware/config.txt": "dtparam=audio=on\ndtoverlay=vc4-kms-v3d\n\n[cm4]\notg_mode=1\n",
    "boot/firmware/cmdline.txt": "console=serial0,115200 console=tty1 root=PARTUUID=0a0b0c0d-02 rootwait\n",
    "etc/hostname": "raspberrypi\n",
}
START = """set -e
lower=$1 folder=$2 group=$3 project=$4
shift 4
mount -t tmpfs tmpfs /run
mount -t cgroup2 none /sys/fs/cgroup
mkdir "/sys/fs/cgroup/$group"
echo $$ >"/sys/fs/cgroup/$group/cgroup.procs"
mount -t overlay -o "lowerdir=$lower,upperdir=$folder/upper,workdir=$folder/work" none "$folder/root"
exec systemd-nspawn --boot --directory="$folder/root" --register=no --keep-unit --private-network \
    --link-journal=no --resolv-conf=off --drop-capability=CAP_SYS_TIME --console=pipe \
    --bind-ro="$project:/project" "$@"
"""
REMOVE_GROUP = 'mount -t cgroup2 none /sys/fs/cgroup; find "/sys/fs/cgroup/$1" -depth -type d -delete'
INSIDE_ENV = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "/wheels"}


def cached_root():
    import fcntl

    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "roadpulse-tests"
    recipe = repr((RELEASE, BASE_PACKAGES, STOCK, BACKPORTS, car_requirements(with_lgpio=True)))
    root = cache / f"root-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not root.exists():
            _build(cache / "draft").rename(root)
    return root


def _build(root):
    shutil.rmtree(root, ignore_errors=True)
    options = ["--quiet", "--variant=apt", f"--include={','.join(BASE_PACKAGES)}"]
    subprocess.run(["unshare", "--mount", program("mmdebstrap"), *options, RELEASE, root], check=True)
    fetch_wheels(root / "wheels", f"--python-version={PYTHON}", with_lgpio=True)
    (root / "boot/firmware").mkdir()
    for name, text in STOCK.items():
        (root / name).write_text(text)
    # As on a fresh Raspberry Pi OS, SSH is off.
    for path in (*root.glob("etc/ssh/ssh_host_*"), *root.glob("etc/systemd/system/**/ssh*.service")):
        path.unlink()
    return root


class Container:
    def __init__(self, folder):
        if os.geteuid():
            pytest.skip("systemd-nspawn needs root")
        program("systemd-nspawn")
        self.folder, self.lower = folder, cached_root()
        for name in ("upper", "work", "root"):
            (folder / name).mkdir(mode=0o755)

    def boot(self, *options):
        self.group = f"roadpulse-test-{uuid.uuid4().hex}"
        start = ["unshare", "--mount", "sh", "-c", START, "sh", self.lower, self.folder, self.group, PROJECT]
        with (self.folder / "console.log").open("ab") as log:
            self.process = subprocess.Popen(
                [*start, *options], stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self.pid = wait_for(self._systemd_pid)
        wait_for(lambda: self.sh("systemctl is-system-running --wait || true") in ("running", "degraded"))

    def _systemd_pid(self):
        assert self.process.poll() is None, (self.folder / "console.log").read_text()
        for child in Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split():
            if Path(f"/proc/{child}/root/run/systemd/private").exists():
                return int(child)
        return None

    def wait_for_end(self):
        """systemd-nspawn's status: 0 after a power-off, 133 after a reboot."""
        status = self.process.wait(120)
        subprocess.run(["unshare", "--mount", "sh", "-c", REMOVE_GROUP, "sh", self.group], check=True)
        return status

    def kill(self):
        if self.process.poll() is None:
            os.kill(self.pid, signal.SIGKILL)
            self.wait_for_end()

    def attempt(self, script, feed=""):
        enter = [program("nsenter"), f"--target={self.pid}", "--all", "--root", "--wd", "sh", "-ec", script]
        return subprocess.run(enter, input=feed, env=INSIDE_ENV, capture_output=True, text=True)

    def sh(self, script, feed=""):
        result = self.attempt(script, feed)
        assert result.returncode == 0, f"{script}\n{result.stdout}{result.stderr}"
        return result.stdout.strip()

    def write(self, path, text):
        self.sh(f"mkdir -p {Path(path).parent}; cat >{path}", text)

    def show(self, unit, name):
        return self.sh(f"systemctl show --value --property={name} {unit}")


if __name__ == "__main__":
    print(cached_root())
