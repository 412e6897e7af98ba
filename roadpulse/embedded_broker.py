"""A broker inside this process, for the demo and for a server on one machine."""

import asyncio
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from amqtt.broker import Broker
from amqtt.errors import BrokerError
from amqtt.mqtt.protocol.broker_handler import BrokerProtocolHandler
from amqtt.session import Session

from roadpulse.errors import RoadpulseError

LOOPBACK = "127.0.0.1"  # it has no logins, so it must never listen further


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


class _MendedBroker(Broker):  # type: ignore[misc]
    """Mends two faults of amqtt's.

    It leaves a connection open if it is reset or never logs in, and its shutdown waits for that for ever.
    And it acknowledges a message as it queues it, but drops that queue when the sender leaves.
    """

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config)
        self._writers: set[asyncio.StreamWriter] = set()

    async def stream_connected(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, listener_name: str
    ) -> None:
        self._writers.add(writer)
        try:
            await super().stream_connected(reader, writer, listener_name)
        finally:
            self._writers.remove(writer)
            writer.transport.abort()

    async def shutdown(self) -> None:
        for writer in self._writers:
            writer.transport.abort()
        await super().shutdown()

    async def _handle_message_delivery(
        self, client_session: Session, handler: BrokerProtocolHandler, wait_deliver: asyncio.Future[Any]
    ) -> bool:
        """Passes on the whole queue, where amqtt takes one message. False ends the connection."""
        while await super()._handle_message_delivery(client_session, handler, wait_deliver):
            if client_session.delivered_message_queue.empty():
                return True
            wait_deliver = asyncio.Future()
            wait_deliver.set_result(client_session.delivered_message_queue.get_nowait())
        return False


@contextmanager
def embedded_broker(port: int = 0) -> Iterator[str]:
    """Gives its URL. Port 0 takes a free one."""
    port = port or free_port()

    async def start() -> Broker:
        broker = _MendedBroker(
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
