import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

from edge_infer import Model, check_model
from edge_infer.paper.features import Settings
from roadpulse.errors import RoadpulseError
from roadpulse.label_files import labels_path, read_labels, write_labels
from tests.support import run
from tests.support.drives import findings_of, simulated
from trainer.batch import Batch
from trainer.cli import main
from trainer.drives import open_drives
from trainer.fitting.feature_tables import read_feature_table, write_feature_table
from trainer.fitting.fit import fit
from trainer.fitting.gather import Gathered, gather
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
    with pytest.raises(RoadpulseError, match="leave no labelled driving"):
        fit(drives, Options(vehicles=("nobody",)))


def test_a_feature_table_gives_the_same_classifier(one_drive, tmp_path):
    table = tmp_path / "features.csv"
    fit_paper(one_drive, "--out", tmp_path / "a", "--features-out", table)
    assert "window by window" in fit_paper("--features-in", table, "--out", tmp_path / "b").stdout
    direct, again = (Model.load(tmp_path / name).parts[0] for name in "ab")
    assert again.arrays["form"] == pytest.approx(direct.arrays["form"])
    refusal = fit_paper("--features-in", table, "--out", tmp_path / "b", "--overlap", 0.5, status=1)
    assert "Fit with those options" in refusal.stderr


def test_a_table_stands_for_its_drive_and_is_no_drive_itself(one_drive, tmp_path):
    table, model = tmp_path / "features.csv", tmp_path / "m"
    fit_paper(one_drive, "--out", model, "--features-out", table)
    assert [drive.name for drive in open_drives([tmp_path])] == ["one"]
    assert "--features-in" in fit_paper(table, "--out", model, status=1).stderr
    assert "count twice" in fit_paper(one_drive, "--features-in", table, "--out", model, status=1).stderr
    assert "given twice" in fit_paper("--features-in", table, "--out", table, status=1).stderr
    assert (
        "--drop smoth left nothing out"
        in fit_paper("--features-in", table, "--out", model, "--drop", "smoth").stdout
    )
    assert "was fitted on it" in run(main, "evaluate", one_drive, "--model", model, status=1).stderr


def test_a_table_of_manoeuvres_reads_back(tmp_path):
    drive = simulated(7, 3, scene="town", rate_hz=20)
    path = replace(drive, labels=[span for span in drive.labels if span.kind == "manoeuvre"]).save(tmp_path)
    options = Options(folds=2)
    written = gather(open_drives([path]), options, Batch(), lambda *_: None).materials["manoeuvre"]
    write_feature_table(tmp_path / "features.csv", [written], options)
    read_feature_table(tmp_path / "features.csv", options, again := Gathered())
    examples = again.materials["manoeuvre"].sources[0].examples
    assert examples.features == pytest.approx(written.sources[0].examples.features)


def test_labels_that_play_no_part_are_named(one_drive, road_folder, tmp_path):
    shutil.copy(road_folder / "drive-2.csv.gz", tmp_path / "two.csv.gz")
    shutil.copy(road_folder / "drive-2.labels.csv", tmp_path / "two.csv.labels.csv")
    done = fit_paper(tmp_path, "--out", tmp_path / "m", "--drop", "smoth")
    assert "no drive is named two.csv" in done.stderr
    assert "with no labels: two." in done.stdout
    assert "--drop smoth left nothing out" in done.stdout
    run(main, "label", one_drive, "--reassign", "smooth=fine")
    assert "never be right about fine" in run(main, "evaluate", one_drive).stdout


def package_with_sway(site, module, body):
    (site / "mine-1.dist-info").mkdir(parents=True)
    (site / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (site / "mine-1.dist-info/entry_points.txt").write_text(f"[roadpulse.features]\nsway = {module}:sway\n")
    (site / f"{module}.py").write_text(f"def sway(window):\n    return {body}\n")
    return site


@pytest.mark.parametrize(
    ("body", "cause"),
    [("(", "SyntaxError"), ("window.accel", "AttributeError"), ("window.accel_mps2[0]", "one finite number")],
)
def test_a_faulty_feature_gives_one_line(one_drive, tmp_path, monkeypatch, body, cause):
    monkeypatch.syspath_prepend(package_with_sway(tmp_path / "site", f"faulty_{len(body)}", body))
    (line,) = fit_paper(one_drive, "--out", tmp_path / "m", "--feature", "sway", status=1).stderr.splitlines()
    assert cause in line


def test_a_users_feature_is_fitted_and_a_car_without_it_refuses(one_drive, tmp_path, monkeypatch):
    site = package_with_sway(tmp_path / "site", "my_features", "window.accel_mps2[:, 1].std()")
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
    (other := tmp_path / "phone.csv").write_text("time,ax,ay,az\n0,0,0,9.8\n")
    assert "Choose another" in fit_paper("--out", other, one_drive, status=1).stderr
    assert "does not exist" in fit_paper(one_drive, "--out", tmp_path / "no/m", status=2).stderr
    write_labels(labels_path(one_drive), [span._replace(label="smooth") for span in spans])
    assert "needs two classes" in fit_paper(one_drive, "--out", tmp_path / "m", status=1).stderr
    labels_path(one_drive).unlink()
    refusal = fit_paper(one_drive, "--out", tmp_path / "m", status=1).stderr
    assert "no labels" in refusal
    assert len(refusal.splitlines()) == 1
