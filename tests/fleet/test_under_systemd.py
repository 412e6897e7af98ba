"""The unit that `init` writes, under real systemd, for a user of its own. This machine lends its programs."""

import re
import shlex
import subprocess
import sys

import pytest

from scripts.pi_setup.steps import PROJECT
from tests.support import container, program, wait_for

pytestmark = pytest.mark.timeout(900)

UNIT = "roadpulse-fleet"
AS_FLEET = "cd /var/lib/roadpulse-fleet; runuser -u fleet -- env HOME=$PWD"
DELIVER = """
from pathlib import Path
from roadpulse.archive import Archive
from roadpulse.settings import load_settings
from tests.support.fleet import Car, trip

settings = load_settings(Path("van-1.toml"))[0]
with Car(settings.broker) as car, Archive(settings.server) as archive:
    car.deliver(trip())
    archive.put("van-1", "d1", "drive.json", b'{"id": "d1"}')
"""


@pytest.fixture
def host(tmp_path):
    broker, host = program("mosquitto"), container.Container(tmp_path)
    libraries = re.findall(r"=> (/\S+)", subprocess.check_output(["ldd", broker], text=True))
    lent = [path for path in (sys.base_prefix, *libraries) if not (host.lower / path[1:]).exists()]
    binds = (*lent, sys.prefix, PROJECT, f"{broker}:/usr/sbin/mosquitto")
    host.boot(*(f"--bind-ro={path}" for path in binds))
    try:
        host.sh("chmod o+x /root; useradd --system --create-home --home-dir /var/lib/roadpulse-fleet fleet")
        # The unit has a /tmp of its own, which would hide a checkout that lies there.
        seen = f'[Service]\nBindReadOnlyPaths="{PROJECT}" "{sys.prefix}"\n'
        host.write(f"/etc/systemd/system/{UNIT}.service.d/checkout.conf", seen)
        yield host
    finally:
        host.kill()


def test_the_unit_serves_a_car_on_a_low_port_and_stops_cleanly(host):
    python = f"{AS_FLEET} PYTHONPATH={shlex.quote(str(PROJECT))} {shlex.quote(sys.executable)}"
    told = host.sh(f"{python} -m fleet init --host localhost --listen 127.0.0.1 --port 443")
    start = re.search(r"Start it: +(.*\n.*)", told)[1]
    host.sh(start.replace("sudo ", ""))
    wait_for(lambda: "Map:" in host.sh(f"journalctl -u {UNIT}") or host.show(UNIT, "NRestarts") != "0")
    assert host.show(UNIT, "NRestarts") == "0", host.sh(f"journalctl -u {UNIT}")
    host.sh(f"{python} -m fleet enroll van-1 --settings van-1.toml")
    host.sh(f"{python} -", DELIVER)
    host.sh(f"systemctl stop {UNIT}")
    assert (host.show(UNIT, "Result"), host.show(UNIT, "UnitFileState")) == ("success", "enabled")
    said = host.sh(f"journalctl --output=cat _SYSTEMD_UNIT={UNIT}.service")
    assert [line.split()[0] for line in said.splitlines()] == ["Map:", "Broker:", "Data:", "There"], said
