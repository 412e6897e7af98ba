"""Serving the application on a thread of this process."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from fleet.api.app import make_app
from fleet.handle import Fleet
from roadpulse.errors import RoadpulseError

LONGEST_GOODBYE_S = 5


@contextmanager
def listening(fleet: Fleet, address: str, port: int) -> Iterator[int]:
    """Gives the port, which is a free one for 0. After `init` it speaks only TLS."""
    keys = fleet.folder.keys if fleet.config.hosting else None
    config = uvicorn.Config(
        make_app(fleet),
        ssl_certfile=keys and keys / "server.pem",
        ssl_keyfile=keys and keys / "server.key",
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=LONGEST_GOODBYE_S,
    )
    try:
        config.load()
    except OSError as error:
        raise RoadpulseError(
            f"{keys}: no usable certificate ({error}). Run `road-fleet init` again."
        ) from error
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family, dualstack_ipv6=address == "::")
    except OSError as error:
        raise RoadpulseError(
            f"Port {port} cannot be used on {address}: it is taken, or not allowed. Choose another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
    with listener:
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()
