"""Converts a drive to our own format, once."""

from pathlib import Path

from roadpulse.errors import RoadpulseError
from roadpulse.label_files import labels_path, read_labels, write_labels
from trainer.drives import Drive, write_drive_file


def import_drive(drive: Drive, out: Path) -> Path:
    """Writes the drive and its labels into a folder, or under a name that ends in `.csv.gz` or `.csv`.

    Nothing is overwritten: the same drive may be there already, and then its labels stay as they are.
    """
    target = out if names_a_file(out) else out / f"{drive.name}.csv.gz"
    found, spans = drive.reading, drive.labels()
    if not found.rows:
        raise RoadpulseError(f"{drive.path}: the drive holds no samples. Leave it out.")
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        write_drive_file(target, drive.blocks())
    elif not _is_copy(target, found.id):
        raise RoadpulseError(
            f"{target}: another file is there already. Move it away, or choose another --out."
        )
    if spans and not (path := labels_path(target)).exists():
        write_labels(path, spans)
    elif spans and sorted(read_labels(path)) != sorted(spans):
        drive.note(f"Its labels were not written, as {path} holds others. Delete that file to have them.")
    return target


def names_a_file(out: Path) -> bool:
    return out.name.lower().endswith((".csv.gz", ".csv"))


def _is_copy(path: Path, drive_id: str) -> bool:
    try:
        found = Drive(path).reading
    except RoadpulseError:
        return False
    return found.id == drive_id and found.format == "Roadpulse"
