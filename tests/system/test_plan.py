import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from logger.system import clock
from logger.system.plan import apply_plan, plan_system
from roadpulse.errors import RoadpulseError
from roadpulse.settings import Settings
from roadpulse.settings.reading import parse_settings
from roadpulse.settings.system import System, Wifi

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + "A" * 43


def plan_of(text):
    return plan_system(parse_settings(text, "roadpulse.toml")[0])


@pytest.mark.parametrize(
    ("vehicle", "typed", "expected"),
    [
        ("van-7", "", "van-7"),
        ("van-7", " Depot-Van", "depot-van"),
        ("van-7", "a; b", "van-7"),
        ("a b", "", None),
    ],
)
def test_host_name(vehicle, typed, expected):
    assert plan_of(f'vehicle = "{vehicle}"\n[system]\nhostname = "{typed}"').hostname == expected


@pytest.mark.parametrize(("typed", "code"), [("de", "DE"), ("UK", "GB"), ("", None), ("DE\\nX=1", None)])
def test_country(typed, code):
    plan = plan_of(f'[system]\ncountry = "{typed}"\n[[wifi]]\nssid = "Depot"')
    assert plan.files.get("roadpulse-system/country") == (code and f"COUNTRY={code}\n")
    assert bool(plan.mistakes) == (code is None)


@pytest.mark.parametrize(
    "wrong", [f'command="sh" {KEY}', f"{KEY} a\n{KEY}", KEY[:40], "-----BEGIN OPENSSH PRIVATE KEY-----", ""]
)
def test_a_wrong_key_costs_only_itself(wrong):
    plan = plan_system(Settings(system=System(ssh_keys=(wrong, f" {KEY} zoë@laptop\r\n"))))
    assert plan.files["roadpulse-system/ssh_keys"] == f"{KEY}\n"
    assert plan.files["roadpulse-system/admin_keys"] == ""
    assert ["entry 1" in mistake for mistake in plan.mistakes] == [True]


@pytest.mark.parametrize("wrong", [("", ""), ("é" * 17, ""), ("A", "short"), ("A", "two\\nlines")])
def test_a_wrong_network_costs_only_itself(wrong):
    entry = '[[wifi]]\nssid = "{}"\npassword = "{}"\n'
    settings, mistakes = parse_settings(entry.format(*wrong) + entry.format("Depot", "open sesame"), "")
    assert (settings.wifi, len(mistakes)) == ((Wifi("Depot", "open sesame"),), 1)


@given(
    st.text(min_size=1, max_size=8),
    st.text(st.characters(exclude_categories=["Cc", "Cs"]), min_size=8, max_size=15),
)
def test_no_name_or_password_adds_a_line_to_a_profile(ssid, password):
    def keys(wifi):
        profile = plan_system(Settings(wifi=(wifi,))).files.popitem()[1]
        return [line.partition("=")[0] for line in profile.split("\n")]

    assert keys(Wifi(ssid, password)) == keys(Wifi("Depot", "open sesame"))


def test_what_leaves_the_settings_leaves_the_pi(tmp_path):
    full = Settings(system=System(country="DE", admin_keys=(KEY,)), wifi=(Wifi("Depot", "open sesame"),))
    apply_plan(plan_system(full), tmp_path)
    (profile,) = tmp_path.rglob("*.nmconnection")
    assert profile.stat().st_mode & 0o777 == 0o600
    users_own = profile.with_name("home.nmconnection")
    users_own.touch()
    apply_plan(plan_system(Settings()), tmp_path)
    assert users_own.exists()
    assert not any(path.read_text() for path in tmp_path.rglob("*") if path.is_file())


@pytest.fixture
def times_set(monkeypatch, tmp_path):
    found = []
    monkeypatch.setattr(time, "clock_settime", lambda which, seconds: found.append(seconds))
    monkeypatch.setattr(clock, "NTP_MARK", tmp_path / "synchronized")
    return found


def test_the_clock_is_set_from_gps_unless_ntp_has_set_it(tmp_path, times_set):
    (tmp_path / "clock").write_text(f"{2e9 - time.monotonic()}\n")
    clock.set_clock(tmp_path / "clock")
    clock.NTP_MARK.touch()
    clock.set_clock(tmp_path / "clock")
    assert times_set == [pytest.approx(2e9, abs=60)]


@pytest.mark.parametrize(
    "text", ["", "nan", "inf", "3.2e8", "3.5e9", "2e9; reboot", "2e9" + " " * 99, "\xff"]
)
def test_an_implausible_request_leaves_the_clock_alone(tmp_path, times_set, text):
    (tmp_path / "clock").write_text(text, encoding="latin-1")
    with pytest.raises(RoadpulseError, match="no plausible time"):
        clock.set_clock(tmp_path / "clock")
    assert not times_set


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("good")])
def test_a_request_must_be_a_plain_file(tmp_path, times_set, make):
    (tmp_path / "good").write_text("2e9")
    make(tmp_path / "clock")
    with pytest.raises(RoadpulseError, match="no plausible time"):
        clock.set_clock(tmp_path / "clock")
