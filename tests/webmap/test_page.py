import io
import re
import zipfile

import httpx
import msgspec
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

from fleet.api.listening import listening
from fleet.handle import open_fleet
from fleet.serving import serving
from roadpulse.maps.colours import colour_of
from roadpulse.messages import KindSummary, ModelSummary, Status, topic
from roadpulse.mqtt import Connection
from roadpulse.settings.links import Broker
from tests.support import wait_for
from tests.support.routes import lon_lat
from tests.support.town import FORMULA, MARKUP, day, survey_town

expect.set_options(timeout=30_000)
TO_PIXEL = """async ([lon, lat]) =>
    (await import("./static/map.js")).map.latLngToContainerPoint([lat, lon])"""


@pytest.fixture
def fleet(tmp_path):
    with open_fleet(tmp_path / "fleet", create=True) as fleet:
        yield fleet


@pytest.fixture
def url(fleet):
    with listening(fleet, "127.0.0.1", 0) as port:
        yield f"http://127.0.0.1:{port}/"


@pytest.fixture
def town(fleet, url, page, tmp_path):
    survey_town(fleet, tmp_path)
    return opened(page, url)


def opened(page, url):
    page.goto(url)
    page.wait_for_selector("body[aria-busy=false]")
    return page


def pixel(page, east_m, north_m):
    return page.evaluate(TO_PIXEL, lon_lat(east_m, north_m))


def drawn_in(page, colour, north_m):
    """The share of a piece of street that has this colour on the screen."""
    image = Image.open(io.BytesIO(page.locator("#map").screenshot())).convert("RGB")
    x, y = pixel(page, 20, north_m).values()
    return sum(image.getpixel((x + step, y)) == ImageColor.getrgb(colour) for step in range(50)) / 50


def test_roads_are_drawn_by_class_and_apart_when_stale_or_never_driven(town):
    assert drawn_in(town, colour_of("damaged_asphalt"), 0) == 1
    assert drawn_in(town, colour_of("smooth"), 200) == 1
    assert 0.3 < drawn_in(town, "#6b7682", 300) < 0.8
    assert drawn_in(town, "#b9c1ca", 400) == 1
    for key in ("Smooth", "Damaged asphalt", "Stale", "Never driven", MARKUP):
        expect(town.locator(".key", has_text=key)).to_contain_text("0.50 km")
    town.get_by_role("button", name="Roughness").click()
    assert drawn_in(town, colour_of("4 to 6 m/km"), 200) == 1

    town.locator("#map").click(position=pixel(town, 70, 0))
    expect(town.locator("#segment")).to_contain_text(
        re.compile(r"High Street.*R0:0:2f.*Damaged asphalt.*6 passes")
    )
    expect(town.locator("#segment tr")).to_have_text(
        [re.compile(text) for text in ("Week", "3 damaged", "3 smooth")]
    )

    town.fill("#date", day(10))
    expect(town.locator("#segment")).to_contain_text(re.compile("Smooth.*3 passes"))
    expect(town.locator("#repairs")).to_contain_text("None had been found by this date")
    town.reload()
    town.wait_for_selector("body[aria-busy=false]")
    assert drawn_in(town, colour_of("smooth"), 0) == 1


def test_the_repair_list_explains_itself_and_takes_verdicts(town):
    entries = town.locator(".defect")
    expect(entries).to_have_count(4)
    expect(entries.nth(0)).to_contain_text(
        re.compile(r"Urgent · [56] of 24 h.*High Street, eastbound.*3 of 3")
    )
    expect(entries.nth(1)).to_contain_text("Overdue · 3 days")
    expect(town.locator("#totals")).to_contain_text("rests on the starter model")

    town.locator("#map").click(position=pixel(town, 120, 0))
    expect(town.locator(".chosen")).to_contain_text("1.80 for its jolt, 9.0 m/s²")
    town.get_by_role("button", name="Repaired", exact=True).dblclick(delay=100)
    expect(town.locator("#totals")).to_contain_text("precision: 100%")
    entries.filter(has_text="Overdue").locator(".row").click()
    town.get_by_role("button", name="False alarm", exact=True).click()
    expect(town.locator("#totals")).to_contain_text("precision: 50%")
    town.get_by_role("button", name="Undo this verdict").click()
    expect(town.locator(".chosen")).to_contain_text("Overdue")
    for group, text in (("closed", "Repaired"), ("structures", "Speed bump")):
        town.select_option("#repair-show", group)
        expect(entries).to_have_text([re.compile(text)])


def test_streets_and_exports_keep_names_as_text(town):
    town.get_by_role("tab", name="Streets").click()
    rows = [
        "High Street.*damaged asphalt 0.50 km",
        re.escape(MARKUP),
        re.escape(FORMULA),
        "Old.*stale",
        "Unseen.*never",
    ]
    expect(town.locator(".street")).to_have_text([re.compile(row) for row in rows], ignore_case=True)
    expect(town.locator(".street-name", has_text=MARKUP)).to_have_count(1)
    assert town.locator("aside img, main img").count() == 0
    town.fill("#street-search", "high")
    expect(town.locator(".street")).to_have_count(1)

    town.get_by_text("Export", exact=True).click()
    with town.expect_download() as download:
        town.get_by_text("Shapefile").click()
    assert f"roads-{day(0)}-defects.shp" in zipfile.ZipFile(download.value.path()).namelist()


def test_with_no_network_it_shows_the_defects_and_says_what_to_do(fleet, url, page, tmp_path):
    expect(opened(page, url).locator("#repairs")).to_contain_text("No defects found")
    expect(page.locator("#vehicles")).to_contain_text("road-fleet enroll")
    survey_town(fleet, tmp_path, with_network=False)
    expect(opened(page, url).locator("#notice")).to_contain_text("road-fleet import")
    page.locator("#map").click(position=pixel(page, 120, 0))
    expect(page.locator(".chosen")).to_contain_text("50.00000, 8.00168")


def test_vehicles_show_their_health_and_a_lost_server_is_reported(page, tmp_path):
    model = ModelSummary("m-17", {"event": KindSummary("starter", ["good", "pothole"], [])})
    with serving(tmp_path) as server, Connection(Broker(server.broker_url)) as car:
        for name, faults in (("well", []), ("unwell", [MARKUP])):
            car.client.publish(
                topic(name, "status"), msgspec.json.encode(Status(faults=faults, model=model)), 1
            )
        wait_for(lambda: len(httpx.get(f"{server.url}/map/vehicles").json()) == 2)
        opened(page, server.url).get_by_role("tab", name="Vehicles").click()
    rows = [f"unwellFault{re.escape(MARKUP)}", r"wellHealthyLast contact\d min agoModelm-17 \(starter\)"]
    expect(page.locator(".vehicle")).to_have_text([re.compile(row) for row in rows])
    page.get_by_role("tab", name="Streets").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")


def test_no_answer_puts_a_vehicle_or_a_time_of_day_beside_a_place(fleet, url, tmp_path):
    survey_town(fleet, tmp_path)
    with httpx.Client(base_url=f"{url}map/") as client:
        chosen = client.get("defects").json()["entries"][0]["id"]
        for path in (
            "condition",
            "segment?row=2",
            f"defects?chosen={chosen}",
            "streets",
            "export/roads.geojson",
        ):
            answer = client.get(path).raise_for_status()
            assert not re.search(r"van-|trip-|(?<![\w.])[12]\d{9}\b|\d\d:\d\d:\d\d", answer.text), path
        for path in (
            f"condition?date={day(1)}T12:00",
            "segment?row=-1",
            "segment?row=999",
            "export/streets.kml",
        ):
            assert client.get(path).status_code in (400, 422), path
        assert client.get("defects?date=0001-01-01").json()["entries"] == []
        assert client.post(f"defects/{chosen}/verdict", json={"state": "confirmed"}).status_code == 422
        known = {"If-None-Match": client.get("network").headers["ETag"]}
        assert client.get("network", headers=known).status_code == 304
