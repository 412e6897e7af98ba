from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_infer import Model
from edge_infer.roughness import weighting_wk
from simulator.starter.roughness import true_iri
from tests.support import run
from tests.support.drives import findings_of, simulated
from trainer.classify import Run
from trainer.cli import main
from trainer.drives import Drive, open_drives
from trainer.roughness.golden_car import iri_m_per_km


def roughness(findings):
    return [finding for finding in findings if finding.kind == "roughness"]


def test_the_golden_car_gives_the_published_values(data, tmp_path):
    profile = tmp_path / "profile.csv"
    profile.write_text("distance,height\n" + (data / "iri" / "profile.txt").read_text().replace(" ", ","))
    rows = np.loadtxt(run(main, "iri", profile).stdout.splitlines()[1:], delimiter=",")
    assert rows[:, 0].tolist() == [478, 578, 678, 778, 878]
    assert rows[:, 2] == pytest.approx([3.2985, 2.4421, 3.5551, 4.0855, 2.7079], rel=0.005)


def test_a_profile_in_millimetres_is_refused(tmp_path):
    heights = np.random.default_rng(0).normal(0, 3, 900)
    (tmp_path / "p.csv").write_text(
        "distance,height\n" + "".join(f"{i / 4},{h:.2f}\n" for i, h in enumerate(heights))
    )
    assert "height in metres" in run(main, "iri", tmp_path / "p.csv", status=1).stderr


@given(seed=st.integers(0, 99), scale=st.floats(0.1, 10), grade=st.floats(-0.1, 0.1))
def test_iri_scales_with_the_profile_and_ignores_its_grade(seed, scale, grade):
    height_m, section = np.random.default_rng(seed).normal(0, 1e-3, 800).cumsum(), np.array([[0.0], [190.0]])
    changed_m = scale * height_m + grade * 0.25 * np.arange(800) + 500
    assert iri_m_per_km(changed_m, 0.25, *section) == pytest.approx(
        scale * iri_m_per_km(height_m, 0.25, *section)
    )


def test_the_weighting_follows_iso_2631():
    assert weighting_wk(np.array([0.5, 1, 4, 8, 16])) == pytest.approx(
        [0.418, 0.482, 0.967, 1.036, 0.768], abs=0.002
    )


@pytest.mark.parametrize("speed_kmh", [30, 100])
def test_estimates_follow_the_true_iri_at_any_speed(speed_kmh):
    drive = simulated(2500, 60 * 2.5 / speed_kmh, scene="roughness", speed_kmh=speed_kmh, rate_hz=50)
    start_s, end_s, values = np.transpose(
        [(one.start, one.end, one.value) for one in roughness(findings_of(drive.samples))]
    )
    assert np.median(np.abs(np.log(values / true_iri(drive, start_s, end_s)))) < 0.25


def test_slow_driving_and_braking_are_masked():
    samples = simulated(2501, 1, scene="roughness", speed_kmh=72, rate_hz=50).samples
    since_s = samples.time_s - samples.time_s[0]
    speed_mps = np.interp(since_s, [20, 23, 40, 40.5], [20, 10, 10, 3]) + 0 * samples.speed_mps
    found = roughness(findings_of(replace(samples, speed_mps=speed_mps)))
    covered = [
        any(one.start <= samples.time_s[0] + at_s <= one.end for one in found) for at_s in (10, 22, 30, 50)
    ]
    assert covered == [True, False, True, False]


def test_real_grades_are_ranked_with_no_overlap_of_quartiles(data):
    values = {"good": [], "fair": [], "bad": []}
    for drive in open_drives([data / "quality"]):
        values[drive.labels()[0].label] += [one.value for one in roughness(Run(drive))]
    assert np.percentile(values["good"], 75) < np.percentile(values["fair"], 25)
    assert np.percentile(values["fair"], 75) < np.percentile(values["bad"], 25)


def test_reference_sections_scale_the_estimates(tmp_path):
    path = simulated(2502, 1.5, scene="roughness", speed_kmh=60, rate_hz=50).save(tmp_path)
    before = roughness(Run(Drive(path)))
    ends, level = (
        (*before[3].path[0][1:], *before[7].path[-1][1:]),
        np.mean([one.value for one in before[3:8]]),
    )
    reference, out = tmp_path / "sections.csv", tmp_path / "car.model"
    reference.write_text(
        f"start_lat,start_lon,end_lat,end_lon,iri\n{','.join(map(str, ends))},{2 * level}\n1,1,1,1.01,3\n"
    )
    assert (
        "Section 2: IRI 3.00 m/km, not driven"
        in run(main, "calibrate", path, "--reference", reference, "--out", out).stdout
    )
    after = roughness(Run(Drive(path), Model.load(out)))
    assert [one.value for one in after] == pytest.approx([2 * one.value for one in before], rel=0.05)

    reference.write_text("start_lat,start_lon,end_lat,end_lon,iri\n1,1,1,1.01,3\n")
    assert (
        "no drive covers"
        in run(main, "calibrate", path, "--reference", reference, "--out", out, status=1).stderr
    )
