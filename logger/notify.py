"""Tells systemd how the process is doing."""

import contextlib
import os
import socket


def notify(message: str) -> None:
    """Sends `READY=1`, `WATCHDOG=1` or the like. Never waits or raises, and does nothing outside systemd."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)
