"""Fetches new drives from the fleet server's archive."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from roadpulse.archive import FILE_NAME, Archive, Listed, RefusedError, UnreachableError
from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.formats import decode
from roadpulse.settings.links import Server
from trainer.cars import home
from trainer.cars.copies import Copy, Pulled


class _Servers(msgspec.Struct):
    format: int = home.FORMAT
    by_url: dict[str, Server] = {}


def pull_from_server(url: str, out: Path, token: str = "", ca_pem: str = "") -> Iterator[Pulled]:
    """A token and an authority that worked are remembered for that URL."""
    url, path = url.rstrip("/"), home.home() / "servers.json"
    if not url.lower().startswith(("http://", "https://")):
        raise RoadpulseError(f"{url}: not a server's URL. Give it as https://HOST:PORT.")
    servers = decode(path.read_bytes(), _Servers, home.FORMAT, path) if path.exists() else _Servers()
    known = servers.by_url.get(url, Server(url))
    server = Server(url, token or known.token, ca_pem or known.ca_pem)
    with Archive(server) as archive:
        drives = archive.drives()
        if server != known:
            servers.by_url[url] = server
            home.write_private(path, msgspec.json.encode(servers))
        for drive in drives:
            try:
                yield _pull(archive, drive, out)
            except (RefusedError, UnreachableError):
                raise
            except RoadpulseError as error:
                yield Pulled("failed", str(error))


def _pull(archive: Archive, drive: Listed, out: Path) -> Pulled:
    if not drive.complete:
        return Pulled("open", f"{drive.vehicle}/{drive.id} is still being uploaded.")
    copy = Copy(out, drive.vehicle, drive.id, drive.id)
    if copy.present:
        return Pulled("present", str(copy.path))
    for name, digest in archive.stored(drive.vehicle, drive.id).files.items():
        path = copy.folder / name
        if FILE_NAME.fullmatch(name) and not path.exists():
            data = archive.get(drive.vehicle, drive.id, name)
            if hashlib.sha256(data).hexdigest() != digest:
                raise RoadpulseError(f"{drive.vehicle}/{drive.id}/{name}: damaged. Check the server's disk.")
            replace_file(path, data)
    copy.finish()
    return Pulled("fetched", str(copy.path))
