import io
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_infer import check_model
from roadpulse.errors import RoadpulseError
from roadpulse.model import MAX_BYTES, Model, Part

MODEL = Model(
    [Part(kind="event", method="later", origin="user", bandwidth_hz=20, arrays={"a": np.eye(3)})], {"seed": 1}
)


def repacked(name, change):
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(MODEL.to_bytes())) as old,
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return buffer.getvalue()


def test_a_model_keeps_its_content_and_id(paper_result):
    again = Model.from_bytes(paper_result.model.to_bytes(), "m")
    check_model(again)
    assert again.id == paper_result.model.id
    assert again.to_bytes() == paper_result.model.to_bytes()


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("manifest.json", lambda text: text.replace(b'"format": 1', b'"format": 2'), "too new"),
        ("0/a.npy", lambda data: pickle.dumps([1]), "not a model"),
        ("0/a.npy", lambda data: bytes(MAX_BYTES + 1), "unpacks to over"),
    ],
)
def test_unfit_files_are_refused_with_the_reason(name, change, reason):
    with pytest.raises(RoadpulseError, match=reason):
        Model.from_bytes(repacked(name, change), "m")


def test_an_unknown_method_is_too_new():
    with pytest.raises(RoadpulseError, match="too new"):
        check_model(MODEL)


@given(place=st.integers(0, len(MODEL.to_bytes()) - 1), value=st.integers(0, 255), cut=st.booleans())
def test_a_damaged_file_is_refused_or_means_the_same(place, value, cut):
    data = bytearray(MODEL.to_bytes())
    data[place] = value
    try:
        loaded = Model.from_bytes(bytes(data[:place] if cut else data), "m")
    except RoadpulseError:
        return
    assert loaded.id == MODEL.id
