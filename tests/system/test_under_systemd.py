"""The real installer and units under real systemd. No chip is attached, so the daemon runs sensor-less."""

import json
import shutil
import subprocess
import sys
import time

import pytest

from roadpulse.archive import drive_digest, file_digests
from tests.support import run, wait_for
from tests.support.cards import Card
from tests.support.container import Container
from trainer.cli import main as trainer

pytestmark = [pytest.mark.xdist_group("container"), pytest.mark.timeout(900)]

RECORDER, COURIER = "roadpulse-recorder", "roadpulse-courier"
SETTINGS = "/boot/firmware/roadpulse.toml"
AS_DAEMON = "setpriv --reuid=roadpulse --regid=roadpulse --init-groups"
SSH = "-oBatchMode=yes -oStrictHostKeyChecking=accept-new -oIdentitiesOnly=yes"
FIELDS = "802-11-wireless.ssid,802-11-wireless-security.psk"
NETWORKS = [
    ("Café; [wifi] #1", " back\\slash $HOME; 'x' \"y\" # "),
    ("65;66;", "0123456789abcdef" * 4),
    ("Guests", ""),
]


@pytest.fixture(scope="module")
def pi(tmp_path_factory):
    pi = Container(tmp_path_factory.mktemp("pi"))
    pi.boot()
    try:
        pull, admin = (
            pi.sh(f"ssh-keygen -qt ed25519 -N '' -f /root/{name}; cat /root/{name}.pub")
            for name in ("pull", "admin")
        )
        text = (
            f'vehicle = "van-7"\n[imu]\nrate_hz = fast\n[system]\ncountry = "de"\nadmin_keys = ["{admin}"]\n'
        )
        text += f'ssh_keys = ["not a key", "{pull}"]\n'
        for ssid, password in NETWORKS:
            text += f"[[wifi]]\nssid = {json.dumps(ssid)}\npassword = {json.dumps(password)}\n"
        pi.write(SETTINGS, text)
        pi.sh("/project/scripts/install")
        yield pi
    finally:
        pi.kill()


def request(pi, name, making="touch"):
    path = f"/run/roadpulse/requests/{name}"
    pi.sh(f"{AS_DAEMON} sh -c '{making} {path}'")
    return path


def sftp(pi, command):
    return pi.attempt(f"sftp -b- {SSH} -i /root/pull roadpulse-pull@127.0.0.1", f"{command}\n")


@pytest.mark.parametrize("unit", [RECORDER, COURIER])
def test_the_daemon_is_ready_and_confined_despite_a_mistake_in_the_settings(pi, unit):
    assert (pi.show(unit, "Type"), pi.show(unit, "SubState")) == ("notify", "running")
    pid = pi.show(unit, "MainPID")
    status = dict(line.split(":", 1) for line in pi.sh(f"cat /proc/{pid}/status").splitlines())
    assert pi.sh(f"stat -c %U /proc/{pid}") == "roadpulse"
    assert [int(status[name], 16) for name in ("CapBnd", "NoNewPrivs", "Seccomp")] == [0, 1, 2]

    # Even root can write little in the unit's view of the files.
    folders = ("/etc", "/opt/roadpulse", "/boot/firmware", "/var/lib/roadpulse", "/run/roadpulse")
    may_write = [pi.attempt(f"nsenter -m -t {pid} test -w {folder}").returncode == 0 for folder in folders]
    assert may_write == [False, False, False, True, True]


def test_systemd_finds_no_fault_in_any_unit(pi):
    units = "/etc/systemd/system/roadpulse-*[!@].* /project/systemd/image/roadpulse-*"
    result = pi.attempt(f"systemd-analyze verify --man=no {units}")
    assert (result.returncode, result.stderr) == (0, "")
    assert "roadpulse" not in pi.sh("systemctl --failed")


def test_report_11_lgpio_has_a_folder_for_its_pipe(pi):
    wait_for(lambda: pi.attempt("test -p /run/roadpulse-lgpio/.lgd-nfy0").returncode == 0)
    assert pi.show(RECORDER, "NRestarts") == "0"
    elsewhere = pi.attempt(f"cd /; {AS_DAEMON} /opt/roadpulse/current/bin/python -c 'import lgpio'")
    assert ".lgd-nfy" in elsewhere.stderr


@pytest.mark.parametrize("unit", [RECORDER, COURIER])
def test_a_running_daemon_feeds_the_watchdog(pi, unit):
    fed = pi.show(unit, "WatchdogTimestampMonotonic")
    wait_for(lambda: pi.show(unit, "WatchdogTimestampMonotonic") != fed)
    assert pi.show(unit, "NRestarts") == "0"


def test_a_hung_recorder_is_killed_and_restarted_and_the_courier_is_left_alone(pi):
    hung, courier = pi.show(RECORDER, "MainPID"), pi.show(COURIER, "MainPID")
    # Shortens the wait for this one process, by the message that systemd has for it.
    pi.write(f"/run/systemd/system/{RECORDER}.service.d/test.conf", "[Service]\nNotifyAccess=all\n")
    pi.sh(f"systemctl daemon-reload; kill -STOP {hung}")
    pi.sh(f"NOTIFY_SOCKET=/run/systemd/notify systemd-notify --pid={hung} WATCHDOG_USEC=500000")
    wait_for(lambda: pi.show(RECORDER, "NRestarts") == "1" and pi.show(RECORDER, "SubState") == "running")
    assert "Watchdog timeout" in pi.sh(f"journalctl -u {RECORDER}")
    assert pi.show(RECORDER, "MainPID") != hung
    assert pi.show(COURIER, "MainPID") == courier


def test_report_18_the_settings_file_alone_gives_wifi_and_the_name(pi):
    for number, network in enumerate(NETWORKS, 1):
        ask = f"nmcli --show-secrets --escape no -g {FIELDS} connection show roadpulse-{number}"
        found = pi.attempt(f"LC_ALL=C.UTF-8 {ask}").stdout.split("\n")
        assert tuple(found[:2]) == network
    assert pi.show("roadpulse-radio", "SubState") == "exited"
    avahi = "busctl call org.freedesktop.Avahi / org.freedesktop.Avahi.Server GetHostNameFqdn"
    assert pi.sh(avahi) == 's "van-7.local"'


def test_the_pull_login_reads_drives_leaves_markers_and_can_do_nothing_else(pi):
    drive, marker = "/var/lib/roadpulse/drives/note", "/var/lib/roadpulse/copied/000001-a"
    pi.sh(f"{AS_DAEMON} sh -c 'umask 027; echo samples >{drive}'")
    assert sftp(pi, f"get {drive} /root/note\nput /root/note {marker}").returncode == 0
    assert pi.sh(f"{AS_DAEMON} sh -c 'cat {marker}; rm {marker}'") == "samples"
    for command in (
        f"get {SETTINGS} /root/x",
        f"rm {drive}",
        f"put /root/note {drive}",
        f"ln -s /a {marker}",
    ):
        assert sftp(pi, command).returncode != 0, command
    assert "uid=" not in pi.attempt(f"ssh {SSH} -i /root/pull roadpulse-pull@127.0.0.1 id").stdout


def test_trainer_pull_fetches_a_drive_with_the_key_from_trainer_setup(pi, tmp_path):
    run(trainer, "setup", "van-7", "--settings", tmp_path / "roadpulse.toml")
    usual, drive = pi.sh(f"cat {SETTINGS}"), Card(tmp_path / "card").drive().folder
    shutil.copytree(drive, f"/proc/{pi.pid}/root/root/{drive.name}")
    pi.sh("cd /root; chown -R roadpulse: 0*; chmod -R o= 0*; mv 0* /var/lib/roadpulse/drives")
    pi.write(SETTINGS, (tmp_path / "roadpulse.toml").read_text())
    try:
        pi.sh("systemctl restart roadpulse-settings")
        inside = ["nsenter", f"--target={pi.pid}", "--net", sys.executable, "-m", "trainer"]
        subprocess.run([*inside, "pull", "127.0.0.1", "--out", tmp_path / "drives"], check=True)
    finally:
        pi.write(SETTINGS, usual)
        pi.sh("systemctl restart roadpulse-settings")
    (copy,) = (tmp_path / "drives").glob("*/*/")
    marker = pi.sh(f"{AS_DAEMON} cat /var/lib/roadpulse/copied/{drive.name}")
    assert marker == drive_digest(file_digests(copy)) == drive_digest(file_digests(drive))


def test_only_an_admin_key_gives_a_shell_and_no_password_is_asked_for(pi):
    assert pi.sh(f"ssh {SSH} -i /root/admin root@127.0.0.1 id -un") == "root"
    assert "Permission denied (publickey)" in pi.attempt(f"ssh {SSH} -i /root/pull root@127.0.0.1 id").stderr


def test_requests_are_served_and_removed_whatever_they_are(pi):
    pi.write("/root/precious", "kept")
    # The container may not set the clock, so a good request gets as far as being denied that.
    for name, making in [
        ("wifi-scan", "ln -s /root/precious"),
        ("wifi-scan", "mkdir"),
        ("clock", "mkfifo"),
        ("clock", f"echo {time.time() - time.monotonic()} >/run/roadpulse/draft; mv /run/roadpulse/draft"),
    ]:
        path = request(pi, name, making)
        wait_for(lambda path=path: pi.attempt(f"stat {path}").returncode)
        wait_for(lambda name=name: pi.show(f"roadpulse-{name}", "ActiveState") in ("inactive", "failed"))
    assert pi.sh("cat /root/precious") == "kept"
    wait_for(lambda: "does not let its clock be set" in pi.sh("journalctl -u roadpulse-clock"))
    assert "no plausible time" in pi.sh("journalctl -u roadpulse-clock")
    assert "nmcli" in pi.show("roadpulse-wifi-scan", "ExecStart")
    pi.sh("systemctl reset-failed")


def test_the_doctor_reports_beside_the_settings_while_the_service_runs(pi):
    wait_for(lambda: pi.attempt("test -e /run/roadpulse/recorder.json").returncode == 0)
    recorder = pi.show(RECORDER, "MainPID")
    pi.sh("systemctl start roadpulse-doctor")
    report = pi.sh("cat /boot/firmware/roadpulse-report.txt")
    for expected in ("`rate_hz` cannot be read", "entry 1 of ssh_keys", "FAIL  Sensor", "running recorder"):
        assert expected in report
    assert "slash" not in report
    assert pi.show(RECORDER, "MainPID") == recorder


def test_an_update_keeps_drives_settings_and_keys_across_a_requested_reboot(pi):
    pi.sh(f"{AS_DAEMON} sh -c 'echo samples >/var/lib/roadpulse/drives/kept'")
    files = (
        f"{SETTINGS} /boot/firmware/c*.txt /etc/ssh/ssh_host_*25519* /etc/passwd /var/lib/roadpulse/*/kept"
    )
    before, version = pi.sh(f"sha256sum {files}"), pi.sh("readlink /opt/roadpulse/current")

    failed = pi.attempt("PIP_FIND_LINKS=/nowhere /project/scripts/install")
    assert failed.returncode == 1
    assert "Traceback" not in failed.stderr
    assert pi.sh("readlink /opt/roadpulse/current") == version

    assert "reboot" not in pi.sh("/project/scripts/install")
    assert pi.sh("readlink /opt/roadpulse/current") != version
    request(pi, "reboot")
    assert pi.wait_for_end() == 133
    pi.boot()
    assert pi.sh(f"sha256sum {files}") == before
    assert pi.sh(f"systemctl is-active {RECORDER} {COURIER}").split() == ["active", "active"]
    assert pi.sh("uname -n") == "van-7"
    assert sftp(pi, "ls /var/lib/roadpulse/drives/kept").returncode == 0


@pytest.mark.parametrize(
    ("last_look", "status"),
    [("touch requests/reboot", 133), ("echo 6 lo >reboot-if", 133), ("echo 6 hi >reboot-if", 0)],
)
def test_report_14_the_ignition_returning_during_the_power_off_gives_a_reboot(pi, last_look, status):
    pi.kill()
    pi.boot()
    pi.write("/usr/bin/pinctrl", "#!/bin/sh\necho ' 6: ip    pu | lo // GPIO6 = input'\n")
    stopping = f"[Service]\nExecStopPost=/bin/sh -c 'cd /run/roadpulse; {last_look}'\n"
    pi.write(f"/run/systemd/system/{RECORDER}.service.d/test.conf", stopping)
    pi.sh("chmod +x /usr/bin/pinctrl; systemctl daemon-reload")
    request(pi, "poweroff")
    assert pi.wait_for_end() == status
