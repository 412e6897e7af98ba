"""A private PostgreSQL cluster on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from roadpulse.embedded_broker import free_port
from tests.support import wait_for


class Postgres:
    def __init__(self, programs, folder, as_user):
        self._programs, self._folder, self._as_user, self.port = programs, folder, as_user, free_port()
        self._address = "-h", "127.0.0.1", "-p", str(self.port)

    def create(self):
        command = [self._programs / "initdb", "--no-sync", "-A", "trust", "-U", "fleet", "-E", "UTF8", "data"]
        subprocess.run(command, check=True, capture_output=True, cwd=self._folder, **self._as_user)

    def start(self):
        command = [self._programs / "postgres", "-D", "data", *self._address, "-k", ""]
        self._process = subprocess.Popen(
            command, stderr=subprocess.DEVNULL, cwd=self._folder, **self._as_user
        )
        wait_for(lambda: self._client("pg_isready").returncode == 0)

    def stop(self):
        """At once, with no checkpoint, as in a crash."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def new_database(self):
        name = f"fleet_{uuid.uuid4().hex}"
        self._client("createdb", name).check_returncode()
        return f"postgresql://fleet@127.0.0.1:{self.port}/{name}"

    def _client(self, program, *arguments):
        command = [self._programs / program, *self._address, "-U", "fleet", *arguments]
        return subprocess.run(command, capture_output=True)


@contextmanager
def cluster():
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    if not found:
        pytest.skip("PostgreSQL is not installed")
    # PostgreSQL refuses to run as root, and no other user may enter pytest's folders.
    with tempfile.TemporaryDirectory(prefix="roadpulse-postgres-") as folder:
        as_user = {"user": "nobody", "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        if as_user:
            shutil.chown(folder, "nobody")
        server = Postgres(Path(found[0]).parent, folder, as_user)
        server.create()
        server.start()
        try:
            yield server
        finally:
            server.stop()
