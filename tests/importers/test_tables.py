from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadpulse.errors import RoadpulseError
from roadpulse.label_files import read_labels, write_labels
from roadpulse.labels import Span
from roadpulse.tables import read_matrix, read_table
from roadpulse.tables.numbers import parse_numbers
from roadpulse.tables.times import parse_times

HEADER = "start,end,kind,label\n"
SPANS = [
    Span(1715644770.5, 1715644771.25, "event", "speed_bump"),
    Span(1715644780, 1715644790, "surface", "Kies"),
]


def written(folder, text, encoding="utf-8"):
    (folder / "a.csv").write_bytes(text.encode(encoding))
    return folder / "a.csv"


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8),
    st.sampled_from(["", ",", ".", " ", "'"]),
    st.sampled_from(".,"),
)
def test_numbers_in_any_country(cents, group, decimal):
    marks = str.maketrans({",": "" if group == decimal else group, ".": decimal})
    cells = pl.Series([f"{it / 100:,.2f}".translate(marks) for it in cents])
    assert parse_numbers(cells, None).to_list() == [it / 100 for it in cents]


@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2090, 1, 1), timezones=st.just(UTC)),
    st.sampled_from(
        ["%Y-%m-%dT", "%Y/%m/%d ", "%d.%m.%Y ", "%d/%m/%Y ", "%b %d, %Y ", "%A %d %B %Y ", "%Y%m%d_"]
    ),
    st.sampled_from(["%H:%M:%S.%f", "%H:%M:%S,%fZ", "%I:%M:%S.%f %p", "%H:%M:%S:%f %z"]),
)
def test_dates_in_any_spelling(moment, date, time):
    seconds, _ = parse_times(pl.Series([moment.strftime(date + time)]), lambda _: True)
    assert seconds[0] == pytest.approx(moment.timestamp(), abs=1e-6, rel=0)


def test_each_column_has_its_own_decimal_mark_and_doubt_is_refused(tmp_path):
    table = read_table(written(tmp_path, "a;b;c\n10.018;7,378;0.5\n10.5;7,35;1,234\n"), "abc")
    assert (table.numbers("a").tolist(), table.numbers("b").tolist()) == ([10.018, 10.5], [7.378, 7.35])
    with pytest.raises(RoadpulseError, match="line 3: the c '1,234'"):
        table.numbers("c")


def test_matrix_with_a_title_percentages_and_totals(tmp_path):
    matrix = read_matrix(
        written(tmp_path, "Van 1;;\n;a;b;Total\nA;90%;0,1;1\nb;0,2;0,8;1\nTotal;1,1;0,9;2\n")
    )
    assert (matrix.rows, matrix.columns, matrix.values.tolist()) == (
        ["a", "b"],
        ["a", "b"],
        [[0.9, 0.1], [0.2, 0.8]],
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "My labels\r\n\r\nLabel;Kind;End;Start\r\nSpeed Bump;EVENT;1715644771,25;1715644770,5\r\n;;;\r\n"
        " Kies ;Surface;1.715.644.790;1.715.644.780",
        HEADER + "2024-05-13 23:59:30.5,2024-05-13 23:59:31.25,events,speed-bump\n# later\n"
        "2024-05-13T23:59:40Z,2024-05-14T01:59:50+02:00,material,Kies\n",
    ],
)
def test_label_files_as_saved(tmp_path, text, encoding):
    assert read_labels(written(tmp_path, text, encoding)) == SPANS


def test_labels_in_seconds_of_the_day_stay_as_they_are(tmp_path):
    spans = read_labels(written(tmp_path, HEADER + "42130.5,42140.25,surface,smooth\n"))
    assert spans == [Span(42130.5, 42140.25, "surface", "smooth")]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,2,event,good\n\n5,3,event,good\n", "line 4: the span ends 2 s before"),
        ("1,2,bump,good\n", "'bump' is no kind"),
        ("1,2,event", "label is missing"),
        ("1,2,event,good\n3,4,event,poth", "'poth' looks like 'pothole' cut short"),
        ("1,5,2,5,event,good\n", "more cells"),
        ("01/02/2024 10:00,01/02/2024 10:01,event,good\n", "day or the month first"),
        ("1,2,surface,Straße\n", "UTF-8"),
    ],
)
def test_label_refusals_name_the_cause(tmp_path, rows, cause):
    with pytest.raises(RoadpulseError, match=cause):
        read_labels(written(tmp_path, HEADER + rows, "cp1252"))


@given(st.text("=+-@'\",;1 é#路", min_size=1).map(str.strip).filter(bool), st.floats(0, 2e9))
def test_label_text_round_trips_and_is_never_a_formula(tmp_path_factory, label, start):
    path, spans = tmp_path_factory.getbasetemp() / "a.labels.csv", [Span(start, start + 1, "event", label)]
    write_labels(path, spans)
    assert read_labels(path) == spans
    assert pl.read_csv(path, infer_schema=False)["label"][0][0] not in "=+-@"


@given(
    st.integers(946_684_800, 4_000_000_000),
    st.sampled_from(["%Y-%m-%d %H:%M:%S:%f", "%d.%m.%Y %H:%M:%S,%f", "%Y-%m-%dT%H:%M:%S.%f+00:00"]),
)
def test_many_rows_to_a_second(start_s, pattern):
    times_s = [start_s + step * 0.137 for step in range(40)]
    cells = pl.Series([datetime.fromtimestamp(it, UTC).strftime(pattern) for it in times_s])
    assert parse_times(cells, lambda _: True).seconds == pytest.approx(times_s, abs=2e-6, rel=0)
