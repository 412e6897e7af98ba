"""Fetches new drives from a car over SSH, and tells the car which it may give up."""

import hashlib
import io
from collections.abc import Callable, Iterator
from pathlib import Path

import paramiko

from roadpulse import drive
from roadpulse.archive import FILE_NAME, drive_digest
from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.formats import decode
from roadpulse.settings import Settings
from trainer.cars.copies import Copy, Pulled
from trainer.cars.ssh import sftp_session

WHEN_IT_ENDS = "It ends after some minutes at a standstill, or when the logger next starts."


def pull_from_car(
    address: str,
    out: Path,
    *,
    user: str = "roadpulse-pull",
    state: str = "/var/lib/roadpulse",
    new_host_key: bool = False,
    tell: Callable[[str], None] = lambda line: None,
) -> Iterator[Pulled]:
    with sftp_session(address, user, new_host_key, tell) as sftp:
        try:
            names = sorted(name for name in sftp.listdir(f"{state}/drives") if name[0].isdigit())
            marked = {marker.filename for marker in sftp.listdir_attr(f"{state}/copied") if marker.st_size}
        except (FileNotFoundError, PermissionError) as error:
            raise RoadpulseError(
                f"{address}: drives/ or copied/ under {state} cannot be read. Run the installer there again."
            ) from error
        for name in names:
            try:
                if "." not in name and (pulled := _pull(sftp, state, name, out, name in marked)):
                    yield pulled
            except (RoadpulseError, OSError) as error:
                if (
                    (channel := sftp.get_channel()) is None
                    or channel.closed
                    or isinstance(error, TimeoutError)
                ):
                    raise ConnectionError from error
                yield Pulled("failed", f"{name}: {error}")


def _pull(sftp: paramiko.SFTPClient, state: str, name: str, out: Path, marked: bool) -> Pulled | None:
    if marked and (earlier := next(out.glob(f"*/{name}"), None)):  # spares the network a year of drives
        return Pulled("present", str(earlier))
    remote = f"{state}/drives/{name}"
    info = decode(_read(sftp, f"{remote}/{drive.INFO_NAME}"), drive.DriveInfo, drive.FORMAT, drive.INFO_NAME)
    if info.ended is None:
        return Pulled("open", f"{name} is still being recorded. {WHEN_IT_ENDS}")
    sizes = {f.filename: f.st_size for f in sftp.listdir_attr(remote) if FILE_NAME.fullmatch(f.filename)}
    if len(sizes) < 2:  # it has no samples
        return None
    copy, digests, fetched = Copy(out, info.vehicle or Settings().vehicle, name, info.id), {}, False
    for file_name, size in sorted(sizes.items()):
        path = copy.folder / file_name
        if not path.exists() or path.stat().st_size != size:
            replace_file(path, _read(sftp, f"{remote}/{file_name}"))
            fetched = True
        digests[file_name] = hashlib.sha256(path.read_bytes()).hexdigest()
    copy.finish()
    # Of the copy as it was read back. The car compares it with its own before it gives the drive up.
    with sftp.open(f"{state}/copied/{name}", "w") as marker:
        marker.write(drive_digest(digests))
    return Pulled("fetched" if fetched or not copy.present else "present", str(copy.path))


def _read(sftp: paramiko.SFTPClient, path: str) -> bytes:
    buffer = io.BytesIO()
    sftp.getfo(path, buffer)
    return buffer.getvalue()
