import csv

import pytest

from fleet.cli import main as fleet
from simulator.cli import main as simulator
from tests.support import run

VOTES = "segment,vehicle,time,label\n007,a,0,smooth\n007,b,9,rough\n007,c,9,smooth\n=1+1,a,0,rough\n"
MATRIX = "true,smooth,rough\nsmooth,99,1\nrough,40,60\n"


@pytest.fixture
def fuse(tmp_path):
    def fuse(*options, votes=VOTES, matrix=None, status=0):
        (tmp_path / "votes.csv").write_text(votes)
        if matrix:
            (tmp_path / "matrix.csv").write_text(matrix)
            options += ("--precision", tmp_path / "matrix.csv")
        result = run(
            fleet, "fuse", tmp_path / "votes.csv", "--out", tmp_path / "out.csv", *options, status=status
        )
        return result.output if status else list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))

    return fuse


def test_the_result_keeps_names_as_text(fuse):
    assert fuse("--method", "majority") == [
        ["segment", "label", "confidence"],
        ["007", "smooth", "0.6667"],
        ["'=1+1", "rough", "1.0000"],
    ]
    assert [row[1] for row in fuse()[1:]] == ["smooth", "rough"]


@pytest.mark.parametrize(
    "matrix", [MATRIX, "True class;Rough;Smooth;Total\nRough;0,6;0,4;1\nSmooth;0,01;0,99;1\n"]
)
def test_the_matrix_vote_is_the_papers_equation_8(fuse, matrix):
    rough, smooth = 0.4 * 0.6 * 0.4, 0.99 * 0.01 * 0.99
    _, label, confidence = fuse("--method", "matrix", matrix=matrix)[1]
    assert (label.lower(), confidence) == ("rough", f"{rough / (rough + smooth):.4f}")


def test_forgetting_halves_a_votes_weight_each_week(fuse):
    votes = "segment,vehicle,time,label\n1,a,0,old\n1,b,0,old\n1,c,0,old\n1,a,1209600,new\n"
    assert fuse("--method", "majority", "--forget", 0.5, votes=votes)[1] == ["1", "new", f"{1 / 1.75:.4f}"]


@pytest.mark.parametrize(
    ("options", "files", "cause"),
    [
        (["--method", "matrix"], {}, "needs --precision"),
        (["--forget", "0.5"], {}, "adaptive learns its own"),
        (["--adjust"], {}, "is for --method matrix"),
        ([], {"votes": "segment,vehicle,time,label\n"}, "holds no votes"),
        ([], {"votes": VOTES + "1,a,soon,rough\n"}, "line 6"),
        (
            [],
            {"votes": VOTES + "1,a,0,gravel\n", "matrix": MATRIX},
            "line 6: the matrix has no class 'gravel'",
        ),
        ([], {"votes": VOTES + "".join(f"1,a,0,c{n}\n" for n in range(200))}, "too many"),
        ([], {"matrix": MATRIX + "gravel,1,1\n"}, "'gravel' does not have one row and one column"),
        ([], {"matrix": MATRIX.replace("40,60", "0,0")}, "'rough' is all zero or negative"),
    ],
)
def test_mistakes_are_named(fuse, options, files, cause):
    assert cause in fuse(*options, **files, status=2 if options else 1)


def test_the_votes_are_not_overwritten(fuse, tmp_path):
    assert "also an input" in fuse("--out", tmp_path / "votes.csv", status=1)
    assert (tmp_path / "votes.csv").read_text() == VOTES


def test_the_simulation_draws_the_papers_figures(tmp_path):
    output = run(simulator, "fusion", "--out", tmp_path, "--segments", 500).output
    assert "0.1337  0.0588  0.0158  0.0007" in output
    assert sorted(path.name for path in tmp_path.glob("*.png")) == [f"figure-{n}.png" for n in (5, 6, 7, 8)]
    rows = csv.reader((tmp_path / "curves.csv").read_text().splitlines())
    last = {(row[1], row[2]): float(row[-1]) for row in rows}
    assert last["One vehicle", "matrix"] > last["One drive each", "matrix"]
