import re
import stat

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadpulse.errors import RoadpulseError
from roadpulse.settings import Settings, load_settings
from roadpulse.settings.links import EVERYWHERE, Broker, Zone
from roadpulse.settings.reading import parse_settings
from roadpulse.settings.system import Wifi
from roadpulse.settings.writing import write_settings

CLEAN = '''\
vehicle = "van-1"
trusted_keys = [
  "one",
]

[broker]
url = "mqtt://depot"  # in the attic
password = "It’s secret"
ca_pem = """
first
"""

[[privacy_zones]]
lat = 49.1234
lon = -8.4321
radius_m = 250

[imu]
rate_hz = 476

[power]
preset = "x728"

[[wifi]]
ssid = "Café"
password = "hush hush"
'''
EXPECTED, _ = parse_settings(CLEAN, "")


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "roadpulse.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(path)

    return load


def test_the_clean_file_is_read(load):
    settings, mistakes = load(CLEAN)
    assert mistakes == []
    assert settings.broker == Broker("mqtt://depot", "", "It’s secret", "first\n")
    assert settings.privacy_zones == (Zone(49.1234, -8.4321, 250),)
    assert (settings.trusted_keys, settings.imu.rate_hz, settings.wifi[0].ssid) == (("one",), 476, "Café")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.replace(" = ", "\u00a0=\t"),
        re.sub(r'(?<!")"([^"\n]+)"', r"“\1”", CLEAN),
        CLEAN.replace('"van-1"', "‘van-1’").replace("-8", "−8"),
        re.sub(r"(?m)^(\w+ =|\[.*\])", lambda match: match[0].upper(), CLEAN),
        CLEAN.replace("van-1", "Van-1 ").replace("x728", "X728").replace("476", '"476"'),
        CLEAN.replace("privacy_zones", " Privacy Zones ").replace("radius_m", "radius-m"),
        CLEAN.replace("[[", "[").replace("]]", "]"),
        CLEAN.replace('[\n  "one",\n]', '"one"'),
        "imu.rate_hz = 476\n" + CLEAN.replace("[imu]\nrate_hz = 476", ""),
    ],
    ids=range(13),
)
def test_files_as_people_save_and_type_them_give_the_clean_result(load, text):
    assert load(text) == (EXPECTED, [])


@pytest.mark.parametrize(
    ("old", "new", "lost", "advice"),
    [
        ("rate_hz", "rate_hs", "imu", "line 19: there is no key 'rate_hs' in [imu]. Did you mean `rate_hz`?"),
        ("476", "500", "imu", "238 or 476"),
        ("476", "476 Hz", "imu", "without a unit"),
        ("[imu]", "[gps]", "imu", "Move it to [imu]"),
        ("[power]", "[powr]", "power", "Did you mean [power]?"),
        ("[power]", "[power", "power", "header is broken"),
        ('"x728"', "x728", "power", "double quotes"),
        ('"van-1"', '"my van"', "vehicle", "lower-case letters"),
        ('"van-1"', '"van-1', "vehicle", "quotes"),
        ('"hush hush"', "12345678", "wifi", "double quotes"),
        ('"hush hush"', r'"hush\hush"', "wifi", "single quotes"),
        ('ssid = "Café"', "", "wifi", "lacks `ssid`"),
    ],
)
def test_a_mistake_costs_only_its_own_part(load, old, new, lost, advice):
    settings, (mistake,) = load(CLEAN.replace(old, new))
    assert settings == msgspec.structs.replace(EXPECTED, **{lost: getattr(Settings(), lost)})
    assert advice in mistake
    assert "hush" not in mistake
    assert "12345678" not in mistake


def test_another_encoding_costs_only_the_keys_that_it_changes(load):
    settings, (mistake,) = load(CLEAN.replace("’", "").encode("cp1252"))
    assert (settings.wifi, settings.privacy_zones) == ((), EXPECTED.privacy_zones)
    assert "UTF-8" in mistake


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[[privacy_zones]]", header)
        for header in (
            "[[privacy_zone]]",
            "[[pirvacy]]",
            "[home]",
            "[[privacy_zones",
            "# [[privacy_zones]]",
            "",
        )
    ]
    + [
        ("49.1234", "49,1234"),
        ("49.1234", "149.1234"),
        ("49.1234", "nan"),
        ("49.1234", "49.1234 N"),
        ("lat = 49.1234", "latitude = 49.1234"),
        ("lat = 49.1234", "# lat = 49.1234"),
        ("lat = 49.1234", "lat = 49.1234\nlat = 50.1234"),
        ("radius_m = 250", "radius = 250"),
        ("radius_m = 250", "radius_m = 0.5"),
        ('first\n"""', "first"),
        (
            'first\n"""\n\n[[privacy_zones]]\nlat = 49.1234\nlon = -8.4321\nradius_m = 250',
            '[[privacy_zones]]\n"""',
        ),
        ('vehicle = "van-1"', "format = 2"),
        ("[imu]", "\0\0\0"),
    ],
)
def test_privacy_fails_closed_and_quotes_no_position(load, old, new):
    settings, mistakes = load(CLEAN.replace(old, new))
    assert EVERYWHERE in settings.privacy_zones or settings.privacy_zones == EXPECTED.privacy_zones
    assert mistakes
    assert "1234" not in re.sub(r"\S*roadpulse.toml", "", "".join(mistakes))


def test_a_file_that_cannot_be_read_hides_everything(load, tmp_path):
    for settings, (mistake,) in (load(CLEAN.encode("utf-16")), load("#" * 200_000), load_settings(tmp_path)):
        assert settings == Settings(privacy_zones=(EVERYWHERE,))
        assert str(tmp_path) in mistake


def test_a_missing_file_gives_the_defaults(tmp_path):
    (tmp_path / "roadpulse.toml.txt").touch()
    settings, (mistake,) = load_settings(tmp_path / "roadpulse.toml")
    assert (settings, mistake.endswith("Rename roadpulse.toml.txt.")) == (Settings(), True)


@given(st.integers(0, len(CLEAN)), st.integers(0, 3), st.text("[]\"'=.,\n\\{}ax1 ", max_size=3))
def test_no_slip_raises_or_silently_drops_the_zone(place, cut, typed):
    settings, _ = parse_settings(CLEAN[:place] + typed + CLEAN[place + cut :], "")
    assert settings.privacy_zones


def test_a_new_file_is_private_and_every_commented_line_is_valid(tmp_path):
    path = tmp_path / "roadpulse.toml"
    write_settings(path, {})
    assert load_settings(path) == (Settings(), [])
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    settings, mistakes = parse_settings(re.sub(r"(?m)^# (\w+ = |\[\[)", r"\1", path.read_text()), "")
    assert mistakes == []
    assert len(settings.wifi) == len(settings.privacy_zones) == 1


def test_an_update_changes_only_its_own_lines(tmp_path):
    path = tmp_path / "roadpulse.toml"
    before = CLEAN.replace("url =", "URL =").replace("476", "oops").replace("\n", "\r\n")
    path.write_bytes(before.encode())
    write_settings(path, {"broker": {"url": "mqtts://new"}, "wifi": EXPECTED.wifi})
    assert path.read_bytes().decode() == before.replace("mqtt://depot", "mqtts://new")
    with pytest.raises(RoadpulseError, match="left as it was"):
        write_settings(path, {"broker": {"url": "depot"}})


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\ufffd"), max_size=20))
def test_any_password_is_written_as_it_is(tmp_path_factory, password):
    path = tmp_path_factory.mktemp("card") / "roadpulse.toml"
    write_settings(path, {"broker": {"password": "old"}, "wifi": [{"ssid": "old"}]})
    write_settings(path, {"broker": {"password": password}, "wifi": [{"ssid": "new"}]})
    assert load_settings(path) == (Settings(broker=Broker(password=password), wifi=(Wifi("new"),)), [])
