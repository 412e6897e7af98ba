import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from edge_infer import Model, check_model
from edge_infer.paper.features import Settings
from roadpulse.errors import RoadpulseError
from roadpulse.label_files import labels_path, read_labels, write_labels
from tests.support import run
from tests.support.drives import findings_of, simulated
from trainer.cli import main
from trainer.drives import open_drives
from trainer.fitting.fit import fit
from trainer.fitting.options import Options
from trainer.report import write_report


def fit_paper(*arguments, status=0):
    return run(main, "fit", "--preset", "paper", *arguments, status=status)


@pytest.fixture
def one_drive(road_folder, tmp_path):
    """With surface labels only, which fit quickest."""
    path = shutil.copy(road_folder / "drive-1.csv.gz", tmp_path / "one.csv.gz")
    spans = read_labels(road_folder / "drive-1.labels.csv")
    write_labels(labels_path(path), [span for span in spans if span.kind == "surface"])
    return path


def test_fit_prints_its_figures_and_can_be_repeated_exactly(road_folder, paper_result, tmp_path):
    printed = fit_paper(road_folder, "--out", tmp_path / "m", "--export", tmp_path / "x").stdout
    for words in (
        "precision",
        "recall",
        "Features by MANOVA",
        "The paper's protocol",
        "manoeuvre is the starter's",
    ):
        assert words in printed
    assert "railway_crossing has only" in printed
    assert (tmp_path / "m").read_bytes() == paper_result.model.to_bytes()
    figures, cases = (
        json.loads((tmp_path / "x/figures.json").read_text()),
        pd.read_csv(tmp_path / "x/surface-predictions.csv"),
    )
    assert figures["surface"]["accuracy"] == pytest.approx((cases.true == cases.predicted).mean())
    assert [source["name"] for source in figures["made"]["inputs"]] == ["drive-1", "drive-2", "drive-3"]


def test_the_paper_preset_has_the_papers_shape(paper_result):
    for part, (window_m, count) in zip(paper_result.model.parts, [(50, 5), (5, 10)], strict=False):
        assert Settings(**part.settings) == Settings(50, True, window_m, 0.2, 100)
        assert part.arrays["form"].shape[1:] == (count + 1, count + 1)
        assert len(part.confusion) == len(part.classes)
    assert paper_result.kinds["surface"].scores.value > 0.45  # chance is 0.2


def test_kinds_that_are_not_labelled_keep_the_starter(one_drive):
    model = fit(open_drives([one_drive]), Options(preset="paper")).model
    origins = {kind: one.origin for kind, one in model.summary().kinds.items()}
    assert origins == {"surface": "user", "event": "starter", "manoeuvre": "starter", "roughness": "starter"}


def test_method_options_reach_the_model(one_drive, tmp_path):
    options = "--surface-window 20 --overlap 0.5 --resample 40 --feature-count 3 --aggregate 2 --kernel rbf"
    printed = fit_paper(
        one_drive, "--out", tmp_path / "m", *options.split(), "--thin", 9, "--folds", 3, "--drop", "smooth"
    )
    part = Model.load(tmp_path / "m").parts[0]
    assert (part.settings["window_m"], part.settings["overlap"], part.settings["per_m"]) == (20, 0.5, 40)
    assert part.arrays["projection"].shape == (3, 2)
    assert len(part.arrays["vectors"]) <= 9 * len(part.classes)
    assert "smooth" not in part.classes
    assert "3 folds" in printed.stdout


def test_drives_are_chosen_by_time_area_and_vehicle(road_folder, paper_result):
    drives, cases = open_drives([road_folder]), paper_result.kinds["surface"].scores.cases
    second = cases.filter(drive="drive-2")
    box = (
        second["lat"].min() - 0.001,
        second["lon"].min() - 0.001,
        second["lat"].max() + 0.001,
        second["lon"].max() + 0.001,
    )
    for chosen in ({"since": second["start"].min() - 9, "until": second["end"].max() + 9}, {"area": box}):
        result = fit(drives, Options(preset="paper", folds=2, **chosen))
        assert set(result.kinds["event"].scores.cases["drive"]) == {"drive-2"}
    with pytest.raises(RoadpulseError, match="no labels"):
        fit(drives, Options(vehicles=("nobody",)))


def test_a_feature_table_gives_the_same_classifier(one_drive, tmp_path):
    table = tmp_path / "features.csv"
    fit_paper(one_drive, "--out", tmp_path / "a", "--features-out", table)
    assert "window by window" in fit_paper("--features-in", table, "--out", tmp_path / "b").stdout
    direct, again = (Model.load(tmp_path / name).parts[0] for name in "ab")
    assert again.arrays["form"] == pytest.approx(direct.arrays["form"])
    refusal = fit_paper("--features-in", table, "--out", tmp_path / "b", "--overlap", 0.5, status=1)
    assert "Fit with those options" in refusal.stderr


def test_a_users_feature_is_fitted_and_a_car_without_it_refuses(one_drive, tmp_path, monkeypatch):
    site = tmp_path / "site"
    (site / "mine-1.dist-info").mkdir(parents=True)
    (site / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (site / "mine-1.dist-info/entry_points.txt").write_text("[roadpulse.features]\nsway = my_features:sway\n")
    (site / "my_features.py").write_text("def sway(window):\n    return window.accel_mps2[:, 1].std()\n")
    with monkeypatch.context() as installed:
        installed.syspath_prepend(site)
        fit_paper(
            one_drive, "--out", tmp_path / "m", "--feature", "sway", "--features-out", tmp_path / "f.csv"
        )
        model, samples = Model.load(tmp_path / "m"), simulated(1, 5, rate_hz=50).samples[:4000]
        check_model(model)
        assert pd.read_csv(tmp_path / "f.csv")["surface:sway"].std() > 0
        assert findings_of(samples, model, range(0, 4000, 50)) == findings_of(samples, model)
    with pytest.raises(RoadpulseError, match="'sway' is not installed"):
        check_model(model)


def test_evaluate_agrees_with_the_scorer_and_skips_training_drives(data, tmp_path):
    first, second = (data / "bumps" / f"car-{number}.csv.gz" for number in (1, 2))
    model, found = tmp_path / "m", tmp_path / "found.jsonl"
    fit_paper(first, "--out", model)
    printed = run(main, "evaluate", first, second, "--model", model, "--export", tmp_path).stdout
    assert "car-1: the model was fitted on it" in printed
    run(main, "classify", second, "--model", model, "--out", found)
    scorer = [sys.executable, data.parent / "tools/score.py", "--kind", "event", found, labels_path(second)]
    theirs, ours = (
        json.loads(subprocess.check_output(scorer)),
        json.loads((tmp_path / "figures.json").read_text()),
    )
    assert ours["event"]["tally"] == {name: theirs[name] for name in ("correct", "wrong", "false", "missed")}


def test_the_report_shows_everything_and_keeps_labels_as_text(one_drive, tmp_path, page):
    hostile = "<img src=x onerror=alert(1)>$\\frac$"
    spans = read_labels(labels_path(one_drive))
    write_labels(
        labels_path(one_drive), [s._replace(label=hostile) if s.label == "smooth" else s for s in spans]
    )
    write_report(fit(open_drives([one_drive]), Options(preset="paper")), tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("th", has_text=hostile).count() == 2
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]
    assert "right" in page.frame_locator("iframe").locator("#legend").inner_text()


def test_mistakes_give_one_line(one_drive, tmp_path):
    spans = read_labels(labels_path(one_drive))
    before = one_drive.read_bytes()
    assert "Choose another" in fit_paper(one_drive, "--out", one_drive, status=1).stderr
    assert one_drive.read_bytes() == before
    assert "does not exist" in fit_paper(one_drive, "--out", tmp_path / "no/m", status=2).stderr
    write_labels(labels_path(one_drive), [span._replace(label="smooth") for span in spans])
    assert "needs two classes" in fit_paper(one_drive, "--out", tmp_path / "m", status=1).stderr
    labels_path(one_drive).unlink()
    refusal = fit_paper(one_drive, "--out", tmp_path / "m", status=1).stderr
    assert "no labels" in refusal
    assert len(refusal.splitlines()) == 1
