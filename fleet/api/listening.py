"""Serving the application on a thread of this process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from fleet.api.app import make_app
from fleet.handle import Fleet
from roadpulse import web
from roadpulse.errors import RoadpulseError

LONGEST_GOODBYE_S = 5


@contextmanager
def listening(fleet: Fleet, address: str, port: int) -> Iterator[int]:
    """Gives the port, which is a free one for 0. After `init` it speaks only TLS."""
    keys = fleet.folder.keys if fleet.config.hosting else None
    config = web.quiet_config(
        make_app(fleet),
        ssl_certfile=keys and keys / "server.pem",
        ssl_keyfile=keys and keys / "server.key",
        timeout_graceful_shutdown=LONGEST_GOODBYE_S,
    )
    try:
        config.load()
    except OSError as error:
        raise RoadpulseError(
            f"{keys}: no usable certificate ({error}). Run `road-fleet init` again."
        ) from error
    try:
        listener = web.listen(address, port)
    except RoadpulseError as error:
        raise RoadpulseError(
            f"Port {port} is taken on {address}, or not allowed. Unless the server is running already, "
            f"choose another with `{'init' if keys else 'serve'} --port`."
        ) from error
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
    with listener:
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()
