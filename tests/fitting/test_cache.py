import shutil

from roadpulse.label_files import read_labels, write_labels
from trainer import cache
from trainer.drives import open_drives
from trainer.fitting import gather
from trainer.fitting.fit import fit
from trainer.fitting.options import Options


def test_a_refit_reads_only_the_edited_drive_and_equals_a_fresh_fit(
    road_folder, paper_result, tmp_path, monkeypatch
):
    folder, options, read = shutil.copytree(road_folder, tmp_path / "drives"), Options(preset="paper"), []
    with monkeypatch.context() as large:
        read_recording = gather.read_recording
        large.setattr(gather, "is_large", lambda drives: True)
        large.setattr(
            gather,
            "read_recording",
            lambda drive, *rest: read.append(drive.name) or read_recording(drive, *rest),
        )
        assert fit(open_drives([folder]), options).model.id == paper_result.model.id

        labels = folder / "drive-2.labels.csv"
        write_labels(labels, [span for span in read_labels(labels) if span.label != "pothole"])
        read.clear()
        refitted = fit(open_drives([folder]), options).model
    assert read == ["drive-2"]
    assert refitted.id == fit(open_drives([folder]), options).model.id != paper_result.model.id


def test_a_changed_drive_gets_another_key(road_folder, tmp_path):
    path = shutil.copy(road_folder / "drive-1.csv.gz", tmp_path / "one.csv.gz")
    before = cache.drive_key(*open_drives([path]))
    assert cache.drive_key(*open_drives([path])) == before
    shutil.copy(road_folder / "drive-2.csv.gz", path)
    assert cache.drive_key(*open_drives([path])) != before


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 2500)
    for number in range(4):
        cache.keep(number, bytes(1000))
    cache.prune()
    assert sum(cache.recall(number) is not None for number in range(4)) == 2
