import gzip

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logger.courier import Courier
from logger.courier.privacy import Privacy
from roadpulse.geo import METRES_PER_DEGREE, distance_m
from roadpulse.messages import DriveTotals
from roadpulse.samples import parse_recorded_rows
from roadpulse.settings import load_settings
from roadpulse.settings.links import Zone
from roadpulse.settings.writing import write_settings
from tests.support import wait_for
from tests.support.cards import HEADER, START, VEHICLE, Card, Listener, members

HOME = Zone(*START, 100)
PRIVACY = Privacy([HOME], b"secret")


def chunk(texts):
    return b"".join(gzip.compress(text, mtime=0) for text in [HEADER + texts[0], *texts[1:]])


def unnumbered(findings):
    return [msgspec.structs.replace(finding, id="") for finding in findings]


@pytest.mark.parametrize("zones_came_later", [False, True])
def test_nothing_from_a_zone_is_published_and_the_numbers_stay_unbroken(
    tmp_path, mosquitto, zones_came_later
):
    card = Card(tmp_path)
    recording = card.drive(60)
    if zones_came_later:
        card.deliver()
    zones = (HOME, Zone(START[0] + 1500 / METRES_PER_DEGREE, START[1], 100))
    with Listener(mosquitto.broker) as listener:
        card.deliver(broker=mosquitto.broker, privacy_zones=zones)
        wait_for(lambda: listener.findings and listener.findings[-1].last)
    *shown, last = listener.findings
    assert [finding.sequence for finding in listener.findings] == list(range(1, len(shown) + 2))
    assert all(finding in unnumbered(recording.findings) for finding in unnumbered(shown))
    lats = np.array([lat for f in shown for lat in (f.lat, *(point[1] for point in f.path or []))])
    for zone in zones:
        assert 100 < distance_m(zone.lat, 0, lats, 0).min() < 330
    assert (last.lat, last.lon, last.speed, last.utc, last.start, last.path) == (
        None,
        None,
        None,
        None,
        0,
        [],
    )
    assert last.run not in {finding.run for finding in recording.findings}


def test_the_totals_do_not_tell_the_distance_driven_in_a_zone(tmp_path):
    card = Card(tmp_path)
    recording = card.drive(30)
    card.deliver(privacy_zones=(Zone(*START, 5000),))
    assert recording.ledger.totals == DriveTotals(recording.info.id, 0, 0, {"pass": 1})


def test_with_a_misspelt_zone_all_waits_until_it_is_mended(tmp_path, mosquitto):
    card = Card(tmp_path)
    recording = card.drive(30)
    write_settings(
        card.paths.settings, {"vehicle": VEHICLE, "broker": mosquitto.broker, "privacy_zones": [HOME]}
    )
    mended = card.paths.settings.read_text()
    with Listener(mosquitto.broker) as listener:
        card.paths.settings.write_text(mended.replace("\n[[privacy_zones]]", "\n[[privacy]]"))
        with Courier(card.paths, *load_settings(card.paths.settings)) as courier:
            courier.wait_until_idle(60)
        wait_for(lambda: listener.statuses and not listener.statuses[-1].online)
        assert listener.findings == []
        assert "no finding or drive leaves" in listener.statuses[-1].faults[0]
        card.paths.settings.write_text(mended)
        card.deliver(broker=mosquitto.broker, privacy_zones=(HOME,))
        wait_for(lambda: unnumbered(recording.findings[-5:]) == unnumbered(listener.findings[-5:]))


@given(st.floats(-80, 80), st.floats(-180, 180), st.floats(20, 20_000), st.binary(min_size=8))
def test_the_hidden_circle_covers_the_zone(lat, lon, radius_m, secret):
    turns = np.linspace(0, 2 * np.pi, 32)
    lats = lat + radius_m * np.cos(turns) / METRES_PER_DEGREE
    lons = lon + radius_m * np.sin(turns) / METRES_PER_DEGREE / np.cos(np.radians(lat))
    inside = distance_m(lat, lon, lats, lons) <= 1.001 * radius_m
    assert Privacy([Zone(lat, lon, radius_m)], secret).hides(lats, (lons + 180) % 360 - 180)[inside].all()


def test_the_edge_does_not_point_to_the_centre():
    north_m, east_m = np.mgrid[-700:700:10, -700:700:10]
    misses_m = []
    for secret in range(30):
        hidden = Privacy([Zone(0, 0, 300)], bytes([secret])).hides(
            *np.array([north_m, east_m]) / METRES_PER_DEGREE
        )
        misses_m.append(np.hypot(north_m[hidden].mean(), east_m[hidden].mean()))
    assert 75 < np.median(misses_m) < 150


def test_an_upload_drops_the_rows_of_a_zone_and_keeps_the_rest_as_they_are():
    texts = members(20)
    sent = gzip.decompress(PRIVACY.chunk(chunk(texts)))
    assert b"".join(texts).endswith(sent.removeprefix(HEADER))
    assert 100 < distance_m(*START, np.nanmin(parse_recorded_rows(sent).lat), START[1]) < 230
    assert PRIVACY.chunk(chunk(texts[:3])) == b""
    assert PRIVACY.chunk(chunk(texts[12:])) == chunk(texts[12:])


@pytest.mark.parametrize(
    "tail",
    [gzip.compress(members(20)[0])[:-5], bytes(50) + gzip.compress(members(20)[0])],
    ids=["cut short", "after zeros"],
)
def test_what_cannot_be_checked_stays_in_the_car(tail):
    assert PRIVACY.chunk(chunk(members(20)[12:]) + tail) == chunk(members(20)[12:])


def test_the_way_from_home_to_the_first_fix_stays_in_the_car():
    rows = [row.split(b",") for text in members(20)[:12] for row in text.splitlines(keepends=True)]
    blind = b"".join(b",".join([*row[:7], b"", b"", b"", b"", *row[11:]]) for row in rows)
    sent = parse_recorded_rows(gzip.decompress(PRIVACY.chunk(chunk([blind, *members(20)[12:]]))))
    assert sent.time_s[0] - 1.7e9 == pytest.approx(10.5, abs=0.05)


def test_a_press_in_a_zone_keeps_its_time_but_no_position():
    sent = parse_recorded_rows(gzip.decompress(PRIVACY.chunk(chunk(members(20, press_at_s=1.01)[:3]))))
    assert sent.buttons[:, 0].tolist() == [0, 1, 1, 0]
    assert np.isnan([sent.lat, sent.lon, sent.speed_mps]).all()
