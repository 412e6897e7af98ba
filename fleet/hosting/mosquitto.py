"""The fleet's own Mosquitto: its configuration, who may use which topic, and its process."""

import base64
import getpass
import hashlib
import logging
import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import sqlalchemy as sa

from fleet.handle import Fleet
from fleet.store.folder import Folder, Hosting
from fleet.store.tables import logins
from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.findings import KINDS
from roadpulse.messages import HAZARDS, ROOT, topic

SERVER_LOGIN = "server"  # a reserved name, so no vehicle has it
HASH_ROUNDS = 101  # Mosquitto's own; the passwords are random and long

CONFIGURATION = """\
# Written by `road-fleet init`. `road-fleet serve` starts Mosquitto with it, unless one already runs with it.
user {user}
pid_file {folder.broker}/pid
log_dest stderr
log_type error
log_type warning

allow_anonymous false
password_file {folder.broker}/passwords
acl_file {folder.broker}/acl

persistence true
persistence_location {folder.broker}/
autosave_interval 60
persistent_client_expiration 60d
max_inflight_messages 1000
queue_qos0_messages true
max_queued_messages 1000000
max_queued_bytes 500000000
max_packet_size 65000000
set_tcp_nodelay true

listener {hosting.broker_port} {hosting.listen}
certfile {folder.keys}/server.pem
keyfile {folder.keys}/server.key
"""

log = logging.getLogger(__name__)


def broker_login(role: str, name: str) -> str:
    """A vehicle's name has no dot, so a user's login is never a vehicle's."""
    return name if role == "vehicle" else f"user.{name}"


def password_hash(password: str) -> str:
    salt = secrets.token_bytes(12)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, HASH_ROUNDS)
    return f"$7${HASH_ROUNDS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"


def write_configuration(folder: Folder, hosting: Hosting) -> None:
    folder.broker.mkdir(mode=0o700, exist_ok=True)
    text = CONFIGURATION.format(user=getpass.getuser(), folder=folder, hosting=hosting)
    replace_file(_configuration(folder), text.encode())


def apply_logins(fleet: Fleet, connection: sa.Connection) -> None:
    """On the signal, Mosquitto also drops live connections whose password no longer holds."""
    passwords = [f"{SERVER_LOGIN}:{password_hash(fleet.config.broker_password)}"]
    rules = [f"user {SERVER_LOGIN}", f"topic readwrite {ROOT}/#"]
    for row in connection.execute(sa.select(logins).order_by(logins.c.role, logins.c.name)):
        login = broker_login(row.role, row.name)
        passwords.append(f"{login}:{row.broker_hash}")
        rules += ["", f"user {login}", *_rights(row.role, row.name), f"topic read {HAZARDS}/#"]
    for name, lines in (("passwords", passwords), ("acl", rules)):
        replace_file(fleet.folder.broker / name, "\n".join([*lines, ""]).encode(), 0o600)
    if process_id := running_process(fleet.folder):
        os.kill(process_id, signal.SIGHUP)


def running_process(folder: Folder) -> int | None:
    """A pid file outlives a crash, so the process must also have been given this configuration."""
    try:
        process_id = int((folder.broker / "pid").read_text())
        arguments = Path(f"/proc/{process_id}/cmdline").read_text().split("\0")
        given = Path(f"/proc/{process_id}/cwd", arguments[arguments.index("-c") + 1])
        return process_id if given.samefile(_configuration(folder)) else None
    except (OSError, ValueError):
        return None


class Supervisor:
    """Keeps a Mosquitto running with the fleet's configuration. It stops only one that it started."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def has_failed(self) -> bool:
        return self._child is not None and self._child.poll() is not None

    def start(self, hosting: Hosting, timeout_s: float) -> None:
        """Returns once it listens."""
        address, deadline_s = (hosting.own_address, hosting.broker_port), time.monotonic() + timeout_s
        if not running_process(self._folder) and _listens(address):
            raise RoadpulseError(
                f"Port {hosting.broker_port} is taken. Free it, or choose another with `init --broker-port`."
            )
        self.keep_running()
        while not _listens(address):
            if self.has_failed or time.monotonic() > deadline_s:
                raise RoadpulseError(
                    f"{_configuration(self._folder)}: Mosquitto does not start. See its message."
                )
            time.sleep(0.02)

    def keep_running(self) -> None:
        if (self._child and not self.has_failed) or running_process(self._folder):
            return
        program = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin:/usr/local/sbin")
        if not program:
            raise RoadpulseError("Mosquitto is not installed. Install it, as with: apt install mosquitto")
        if self._child:
            log.warning("Mosquitto ended with status %s, and is started again.", self._child.returncode)
        self._child = subprocess.Popen([program, "-c", _configuration(self._folder)])

    def close(self) -> None:
        if self._child:
            self._child.terminate()
            self._child.wait()


def _listens(address: tuple[str, int]) -> bool:
    try:
        socket.create_connection(address, timeout=1).close()
    except OSError:
        return False
    return True


def _configuration(folder: Folder) -> Path:
    return folder.broker / "mosquitto.conf"


def _rights(role: str, name: str) -> list[str]:
    if role == "user":  # no findings: they are one vehicle's trip
        return [f"topic readwrite {topic('+', 'model')}", f"topic read {topic('+', 'status')}"]
    return [
        *(f"topic readwrite {topic(name, leaf)}" for leaf in (*KINDS, "status")),
        *(f"topic read {topic(name, leaf)}" for leaf in ("model", "receipt")),
    ]
