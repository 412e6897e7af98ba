import getpass
import socket
import subprocess

import pytest

from roadpulse.embedded_broker import free_port
from roadpulse.settings.links import Broker
from tests.support import program, wait_for


class Mosquitto:
    """A stock broker on loopback, with a password file."""

    username, password = "driver", "right password"

    def __init__(self, folder):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.broker = Broker(self.url, self.username, self.password)
        self.config, passwords = folder / "mosquitto.conf", folder / "passwords"
        subprocess.run(
            [program("mosquitto_passwd"), "-c", "-b", passwords, self.username, self.password], check=True
        )
        self.config.write_text(
            f"listener {self.port} 127.0.0.1\npassword_file {passwords}\nuser {getpass.getuser()}\n"
        )

    def start(self):
        self.process = subprocess.Popen([program("mosquitto"), "-c", self.config], stderr=subprocess.DEVNULL)
        wait_for(self._listens)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def mosquitto(tmp_path_factory):
    broker = Mosquitto(tmp_path_factory.mktemp("mosquitto"))
    broker.start()
    yield broker
    broker.kill()
