"""A broker inside this process, for the demo and for a server on one machine."""

import asyncio
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from amqtt.broker import Broker
from amqtt.errors import BrokerError

from roadpulse.errors import RoadpulseError

LOOPBACK = "127.0.0.1"  # it has no logins, so it must never listen further


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def embedded_broker(port: int = 0) -> Iterator[str]:
    """Gives its URL. Port 0 takes a free one."""
    port = port or free_port()

    async def start() -> Broker:
        broker = Broker(
            {
                "listeners": {"default": {"type": "tcp", "bind": f"{LOOPBACK}:{port}"}},
                "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
            }
        )
        try:
            await broker.start()
        except BrokerError as error:
            raise RoadpulseError(
                f"Port {port} is taken, perhaps by a broker. "
                f"Choose another --broker-port, or use it with --broker mqtt://{LOOPBACK}:{port}"
            ) from error
        return broker

    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="broker", daemon=True)
    thread.start()
    try:
        broker = asyncio.run_coroutine_threadsafe(start(), loop).result()
        try:
            yield f"mqtt://{LOOPBACK}:{port}"
        finally:
            asyncio.run_coroutine_threadsafe(broker.shutdown(), loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
