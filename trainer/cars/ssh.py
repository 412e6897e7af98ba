"""An SFTP session with a car. Its host key is noted at the first meeting, and checked ever after."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import paramiko

from roadpulse.errors import RoadpulseError
from trainer.cars import home

TIMEOUT_S = 20.0


class _NoteNewKey(paramiko.MissingHostKeyPolicy):
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell

    def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
        client.get_host_keys().add(hostname, key.get_name(), key)
        self._tell(f"First meeting with {hostname}: its host key is {key.fingerprint}.")


@contextmanager
def sftp_session(
    address: str, user: str, new_host_key: bool, tell: Callable[[str], None]
) -> Iterator[paramiko.SFTPClient]:
    """`address` is HOST or HOST:PORT."""
    host, port = _split(address)
    key_file, known_hosts = home.home() / home.SSH_KEY, home.home() / "known_hosts"
    home.load_key(key_file)  # for its advice on one that is missing or damaged
    known_hosts.touch(mode=0o600)
    logging.getLogger("paramiko").addHandler(logging.NullHandler())  # else its thread prints tracebacks
    with paramiko.SSHClient() as client:
        keys = client.get_host_keys()
        keys.load(str(known_hosts))
        name = host if port == 22 else f"[{host}]:{port}"
        while new_host_key and name in keys:
            del keys[name]
        client.set_missing_host_key_policy(_NoteNewKey(tell))
        _connect(client, host, port, user, key_file)
        keys.save(str(known_hosts))
        try:
            with client.open_sftp() as sftp:
                if channel := sftp.get_channel():
                    channel.settimeout(TIMEOUT_S)
                yield sftp
        except (paramiko.SSHException, EOFError, TimeoutError, ConnectionError) as error:
            raise RoadpulseError(
                f"{address}: the connection was lost. Run this again to carry on."
            ) from error


def _split(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.hostname.encode("idna") and not parts.path and not parts.username:
            return parts.hostname, parts.port or 22
    except ValueError:
        pass
    raise RoadpulseError(f"{address}: not a car's address. Give NAME.local, HOST:PORT, or --server URL.")


def _connect(client: paramiko.SSHClient, host: str, port: int, user: str, key_file: Path) -> None:
    key = paramiko.Ed25519Key.from_private_key_file(str(key_file))
    try:
        client.connect(host, port, user, pkey=key, timeout=TIMEOUT_S, allow_agent=False, look_for_keys=False)
    except paramiko.BadHostKeyException as error:
        raise RoadpulseError(
            f"{host}: its host key has changed, so this may be another machine. "
            "If you flashed its card again, add --new-host-key."
        ) from error
    except paramiko.AuthenticationException as error:
        raise RoadpulseError(
            f"{host}: it does not know this computer's key. Run `trainer setup` on its card and restart it."
        ) from error
    except (OSError, EOFError, paramiko.SSHException) as error:
        raise RoadpulseError(
            f"{host}: no answer ({getattr(error, 'strerror', None) or error}). "
            "Check that the logger is on and in this network, and give NAME.local or its IP address."
        ) from error
