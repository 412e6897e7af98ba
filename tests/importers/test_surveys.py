"""Surveyed profiles and reference sections, as surveyors save them."""

import numpy as np
import pytest

from roadpulse.errors import RoadpulseError
from trainer.roughness.profiles import profile_sections
from trainer.roughness.reference import read_sections

ALONG_M = np.arange(420) / 4
HEIGHT_M = np.random.default_rng(0).normal(0, 0.0005, 420).cumsum()


def iri_of(path, header, row, along_scale=1.0, height_scale=1.0):
    rows = map(row.format, ALONG_M * along_scale, HEIGHT_M * height_scale)
    path.write_text("\n".join([header, *rows, ""]))
    return profile_sections(path, 50)[2]


@pytest.mark.parametrize(
    "style",
    [
        ("", "{:.2f} {:.7f}"),
        ("# left wheel path", "  {:10.2f}  {:.6e} "),
        ("Station\tElevation", "{}\t{}"),
        ("distance (km),height [mm]", "{},{}", 1e-3, 1e3),
        ("distance,height\nft,in", "{},{}", 1 / 0.3048, 1 / 0.0254),
    ],
)
def test_a_profile_as_saved_gives_the_same_iri(tmp_path, style):
    clean = iri_of(tmp_path / "clean.csv", "distance,height", "{},{}")
    assert iri_of(tmp_path / "profile.txt", *style) == pytest.approx(clean, rel=1e-3)


def test_heights_in_unnamed_centimetres_are_refused(tmp_path):
    with pytest.raises(RoadpulseError, match="height in metres"):
        iri_of(tmp_path / "profile.csv", "distance,height", "{},{}", height_scale=100)


def test_sections_take_the_usual_headings_but_only_degrees(tmp_path):
    path, header = tmp_path / "sections.csv", "IRI m/km;Start latitude;lng_start;to_lat;End Long\n"
    path.write_text(header + "2,5;47,5;17,5;47,6;17,6\n")
    assert [it.tolist() for it in read_sections(path)] == [[[47.5, 17.5, 47.6, 17.6]], [2.5]]
    path.write_text(header + "2,5;5260000;690000;5260100;690100\n")
    with pytest.raises(RoadpulseError, match="line 2: these are not degrees"):
        read_sections(path)
