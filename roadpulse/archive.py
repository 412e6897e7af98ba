"""The client of the fleet server's drive archive, and how a copy of a drive is recognised."""

import hashlib
import re
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import httpx
import msgspec

from roadpulse.drive import INFO_NAME, chunk_paths
from roadpulse.errors import RoadpulseError
from roadpulse.settings.links import Server

T = TypeVar("T")
FILE_NAME = re.compile(r"[0-9]{6}\.csv\.gz|drive\.json")
TIMEOUT = httpx.Timeout(30, connect=5)


class UnreachableError(RoadpulseError):
    """No network, or no server just now. In a car that is no fault."""


class RefusedError(RoadpulseError):
    """The server takes nothing from us until the settings are mended."""


class Listed(msgspec.Struct, frozen=True):
    vehicle: str
    id: str
    complete: bool


class Stored(msgspec.Struct, frozen=True):
    files: dict[str, str]  # SHA-256 by name
    complete: bool


def file_digests(folder: Path) -> dict[str, str]:
    paths = [*chunk_paths(folder), folder / INFO_NAME]
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def drive_digest(files: Mapping[str, str]) -> str:
    """What `sha256sum *.csv.gz drive.json | sha256sum` prints in the drive's folder."""
    return hashlib.sha256("".join(f"{files[name]}  {name}\n" for name in sorted(files)).encode()).hexdigest()


class Archive:
    def __init__(self, server: Server) -> None:
        self.url = server.url.rstrip("/")
        try:
            self._client = httpx.Client(
                base_url=f"{self.url}/api/v1",
                headers={"Authorization": f"Bearer {server.token.strip()}"} if server.token else {},
                verify=ssl.create_default_context(cadata=server.ca_pem or None),
                timeout=TIMEOUT,
                trust_env=False,
            )
        except (ssl.SSLError, httpx.InvalidURL, TypeError, ValueError) as error:
            raise RefusedError(
                f"{self.url}: its address, token or certificate authority is damaged. Copy them again."
            ) from error

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, *exception: object) -> None:
        self._client.close()

    def drives(self) -> list[Listed]:
        return self._json("drives", list[Listed])

    def stored(self, vehicle: str, drive: str) -> Stored:
        return self._json(f"drives/{vehicle}/{drive}", Stored)

    def get(self, vehicle: str, drive: str, name: str) -> bytes:
        return self._request("GET", f"drives/{vehicle}/{drive}/files/{name}").content

    def put(self, vehicle: str, drive: str, name: str, data: bytes) -> None:
        headers = {"X-Content-SHA256": hashlib.sha256(data).hexdigest()}
        self._request("PUT", f"drives/{vehicle}/{drive}/files/{name}", content=data, headers=headers)

    def _json(self, path: str, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(self._request("GET", path).content, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:  # as from a hotel's WiFi
            raise UnreachableError(f"{self.url}: not a fleet server's answer. Check the address.") from error

    def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            response = self._client.request(method, path, **options)
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise RefusedError(
                    f"{self.url}: its certificate is not trusted. Give the server's certificate authority."
                ) from error
            raise UnreachableError(
                f"{self.url}: no answer ({error}). Check the address and network."
            ) from error
        status = response.status_code
        if status in (401, 403):
            raise RefusedError(
                f"{self.url}: the token is missing, wrong or revoked. Get one from `road-fleet`."
            )
        if status >= 500 or status in (408, 429) or response.is_redirect:
            raise UnreachableError(f"{self.url}: not serving just now (HTTP {status}). Try again later.")
        if not response.is_success:
            raise RoadpulseError(f"{self.url}: {path} was refused (HTTP {status}). See the server's log.")
        return response
