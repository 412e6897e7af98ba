import socket

import pytest

from roadpulse.embedded_broker import LOOPBACK, embedded_broker, free_port
from roadpulse.mqtt import Connection
from roadpulse.settings.links import Broker
from tests.support import wait_for


@pytest.mark.timeout(30)
def test_it_stops_although_a_client_never_logs_in():
    port = free_port()
    with embedded_broker(port) as url:
        silent = socket.create_connection((LOOPBACK, port))
        with Connection(Broker(url)):  # served after the silent one, so that one has been accepted
            pass
    with silent:
        assert silent.recv(1) == b""


def test_what_it_acknowledged_arrives_although_the_sender_leaves_at_once():
    payloads, received = [b"%d" % number for number in range(500)], []
    with (
        embedded_broker() as url,
        Connection(Broker(url), topics=["a"], on_message=lambda message: received.append(message.payload)),
    ):
        sender = Connection(Broker(url))
        sender.client.max_inflight_messages = len(payloads)
        with sender:
            for sent in [sender.client.publish("a", payload, qos=1) for payload in payloads]:
                sent.wait_for_publish()
        wait_for(lambda: len(received) >= len(payloads), timeout_s=20)
    assert received == payloads
