"""A backup: one zip file of the settings, the keys, every table and the uploaded drives.

Tables are written as rows, so a backup made from SQLite restores into PostgreSQL, and the other way.
"""

import shutil
import zipfile
import zlib
from contextlib import closing
from pathlib import Path, PurePosixPath

import msgspec
import sqlalchemy as sa

from fleet.handle import Fleet, open_fleet
from fleet.hosting.setup import write_service_files
from fleet.store.database import REVISION, Database, upgrade
from fleet.store.folder import Config, Folder
from fleet.store.tables import metadata
from roadpulse.errors import RoadpulseError
from roadpulse.files import replacing
from roadpulse.formats import decode

FORMAT = 1
MANIFEST_NAME = "backup.json"
FOLDERS = ("keys", "drives")
BATCH_ROWS = 2000
Rows = list[dict[str, object]]


class Manifest(msgspec.Struct):
    format: int
    revision: str
    config: Config


def back_up(fleet: Fleet, path: Path) -> None:
    """Safe while the server runs. Only its owner may read the file."""
    if path.exists() and not _is_backup(path):
        raise RoadpulseError(f"{path}: is there and is not a backup. Choose another name.")
    with (
        replacing(path, 0o600) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        _write(fleet, archive)


def restore(path: Path, root: Path, database: str = "") -> None:
    """Into an empty folder and an empty database, which stay empty if it fails."""
    folder = Folder(root.absolute())
    if folder.config.exists():
        raise RoadpulseError(f"{root}: already holds a server. Move it away, or give an empty --folder.")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = decode(archive.read(MANIFEST_NAME), Manifest, FORMAT, path)
            folder.make()
            try:
                _read(archive, manifest, folder, database)
            except BaseException:
                for made in folder.root.iterdir():
                    shutil.rmtree(made) if made.is_dir() else made.unlink()
                raise
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, msgspec.DecodeError) as error:
        raise RoadpulseError(
            f"{path}: damaged, or not a backup ({error}). Give a file from `road-fleet backup`."
        ) from error
    with open_fleet(root) as fleet:
        if fleet.config.hosting:
            write_service_files(fleet, fleet.config.hosting)


def _is_backup(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, MANIFEST_NAME).exists()


def _write(fleet: Fleet, archive: zipfile.ZipFile) -> None:
    config = msgspec.structs.replace(fleet.config, database="")
    archive.writestr(MANIFEST_NAME, msgspec.json.encode(Manifest(FORMAT, REVISION, config)))
    with fleet.database.read() as connection:
        for table in metadata.sorted_tables:
            result = connection.execute(sa.select(table).execution_options(yield_per=BATCH_ROWS))
            names = [str(name) for name in result.keys()]  # noqa: SIM118
            for number, rows in enumerate(result.partitions()):
                batch = msgspec.msgpack.encode([dict(zip(names, row, strict=True)) for row in rows])
                archive.writestr(f"tables/{table.name}/{number}.msgpack", batch)
    for name in FOLDERS:
        # Listed first, so that a drive which is still arriving never looks complete.
        complete = set((fleet.folder.root / name).glob("*/*/drive.json"))
        for path in sorted((fleet.folder.root / name).rglob("[!.]*")):
            if path.is_file() and (path.name != "drive.json" or path in complete):
                archive.write(path, path.relative_to(fleet.folder.root), zipfile.ZIP_STORED)


def _read(archive: zipfile.ZipFile, manifest: Manifest, folder: Folder, database: str) -> None:
    config = msgspec.structs.replace(manifest.config, database=database)
    members = [PurePosixPath(name) for name in archive.namelist()]
    for member in members:
        if member.parts[0] in FOLDERS:
            Path(archive.extract(str(member), folder.root)).chmod(0o600)
    with closing(Database(folder.database_url(config))) as opened:
        if opened.revision():
            raise RoadpulseError(f"{opened.name}: already holds a fleet. Give an empty database.")
        with opened.write() as connection:
            upgrade(connection, manifest.revision, archive.filename)
            schema = sa.MetaData()  # as it was when the backup was made
            schema.reflect(connection)
            for member in members:
                if member.parts[0] == "tables":
                    rows = msgspec.msgpack.decode(archive.read(str(member)), type=Rows)
                    connection.execute(schema.tables[member.parts[1]].insert(), rows)
    folder.write_config(config)
