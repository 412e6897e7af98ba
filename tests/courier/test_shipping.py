import time
from pathlib import Path

import msgspec
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given
from hypothesis import strategies as st

from edge_infer import Model
from logger.courier import Courier
from logger.courier.models import Models
from roadpulse import model as model_file
from roadpulse import signing
from roadpulse.errors import RoadpulseError
from roadpulse.model import Part
from roadpulse.settings import Settings, load_settings
from roadpulse.settings.writing import write_settings
from tests.support import run, wait_for
from tests.support.cards import VEHICLE, Card, Listener, named_model
from trainer.cars.home import vehicles
from trainer.cars.setup import setup
from trainer.cars.ship import ship
from trainer.cli import main

KEY = Ed25519PrivateKey.generate()
SETTINGS = Settings(vehicle=VEHICLE, trusted_keys=("not a key", signing.public_text(KEY)))
OLD, NEW = named_model("old"), named_model("new")


@pytest.fixture
def card(tmp_path):
    return Card(tmp_path)


@pytest.fixture
def car(card, mosquitto):
    """Starts a courier with the settings that `setup` wrote."""
    setup(VEHICLE, card.paths.settings, broker=msgspec.structs.asdict(mosquitto.broker))
    return lambda: Courier(card.paths, *load_settings(card.paths.settings))


def signed(data, vehicle=VEHICLE, serial=6, key=KEY):
    return signing.sign(data, vehicle, serial, key)


def too_new(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT", 99)
        return named_model("next year's").to_bytes()


def with_part(method):
    return Model([Part(kind="event", method=method, origin="user", bandwidth_hz=25)]).to_bytes()


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (lambda _: signed(NEW.to_bytes(), key=Ed25519PrivateKey.generate()), "forged"),
        (lambda _: signed(NEW.to_bytes()).replace(b'"serial":6', b'"serial":7'), "forged"),
        (lambda _: signed(NEW.to_bytes())[:-1], "damaged"),
        (lambda _: NEW.to_bytes(), "damaged"),
        (lambda _: signed(b"no zip"), "not a model"),
        (lambda _: signed(NEW.to_bytes(), serial=5), "replayed"),
        (lambda _: signed(NEW.to_bytes(), vehicle="van-2"), "another vehicle, van-2"),
        (lambda _: signed(NEW.to_bytes()).replace(b'"format":1', b'"format":2', 1), "too new"),
        (lambda patch: signed(too_new(patch)), "too new"),
        (lambda _: signed(with_part("telepathy")), "too new"),
        (lambda _: signed(with_part("paper")), "event part is damaged"),
    ],
)
def test_a_bad_model_is_refused_with_a_reason_and_the_old_one_stays(card, monkeypatch, message, reason):
    Models(card.paths).offer(signed(OLD.to_bytes(), serial=5), SETTINGS)
    Models(card.paths).offer(message(monkeypatch), SETTINGS)
    restarted = Models(card.paths)
    assert (restarted.current.id, restarted.serial) == (OLD.id, 5)
    assert restarted.shipment(None).state == "refused"
    assert reason in restarted.shipment(None).reason


@given(st.data())
def test_no_altered_message_gives_another_model_or_serial(data):
    message = bytearray(signed(b"the model"))
    message[data.draw(st.integers(0, len(message) - 1))] ^= data.draw(st.integers(1, 255))
    try:
        result = signing.verify(bytes(message), VEHICLE, SETTINGS.trusted_keys, 0)
    except RoadpulseError:
        return
    assert result == (6, b"the model")  # base64 has a few spare bits


def test_a_model_waits_for_the_next_drive_and_an_older_one_rolls_back(card, car, tmp_path):
    OLD.save(tmp_path / "old.model")
    assert "waiting at the broker" in run(main, "ship", tmp_path / "old.model", "--vehicle", VEHICLE).output
    with car() as courier:
        assert courier.wait_until_idle(60).model == OLD.id
        first = card.start_drive().write(6)
        assert ship(NEW, VEHICLE, 60)[:2] == ("waiting", True)
        first.close()
        second = card.drive()
        assert ship(NEW, VEHICLE, 60).state == "running"
        assert ship(OLD, VEHICLE, 60).state == "waiting"
        third = card.drive()
        courier.wait_until_idle(60)
    assert [{f.model for f in drive.findings} for drive in (first, second, third)] == [
        {OLD.id},
        {NEW.id},
        {OLD.id},
    ]
    assert [path.stem for path in card.paths.models.glob("*.model")] == [OLD.id]


def test_the_retained_model_seen_again_is_no_refusal(card, car, mosquitto):
    ship(OLD, VEHICLE, 0)
    for _ in range(2):
        with car() as courier:
            courier.wait_until_idle(60)
        card.drive()
    with Listener(mosquitto.broker) as listener:
        (status,) = listener.statuses
    assert (status.shipment.state, status.model.id, status.faults) == ("running", OLD.id, [])


def test_shipping_again_tells_how_it_stands_while_the_car_is_away(card, car):
    ship(OLD, VEHICLE, 0)
    with car() as courier:
        courier.wait_until_idle(60)
        card.drive()
        courier.wait_until_idle(60)
    assert ship(OLD, VEHICLE, 0)[:2] == ("running", True)
    assert ship(NEW, VEHICLE, 0)[:2] == ("waiting", False)
    assert ship(OLD, VEHICLE, 0)[:2] == ("waiting", False)  # NEW has taken its place at the broker


def test_setup_says_that_localhost_is_the_pi(tmp_path):
    output = run(main, "setup", VEHICLE, "--settings", tmp_path, "--broker", "mqtt://localhost").output
    assert "the Pi itself" in output


def test_a_second_laptop_with_a_slow_clock_ships_once_it_is_trusted(
    card, car, mosquitto, tmp_path, monkeypatch
):
    ship(OLD, VEHICLE, 0)
    NEW.save(tmp_path / "new.model")
    monkeypatch.setenv("ROADPULSE_HOME", str(tmp_path / "second"))
    monkeypatch.setattr(
        "trainer.cars.ship.time", type("Slow", (), {"time": lambda: 1e9, "monotonic": time.monotonic})
    )
    setup(VEHICLE, tmp_path / "elsewhere.toml", broker=msgspec.structs.asdict(mosquitto.broker))
    with car() as courier:
        courier.wait_until_idle(60)
        refusal = run(main, "ship", tmp_path / "new.model", "--vehicle", VEHICLE, "--wait", 60, status=1)
    assert "does not trust" in refusal.output
    setup(VEHICLE, card.paths.settings)
    with Listener(mosquitto.broker) as listener:  # a broker that lost all that it retained
        for leaf in ("model", "status"):
            listener.client.on_message = None
            listener.publish(leaf, b"", retain=True).wait_for_publish(60)
    with car() as courier:
        courier.wait_until_idle(60)
        assert ship(NEW, VEHICLE, 60)[:2] == ("waiting", True)
        wait_for(lambda: courier.health.model == NEW.id)


def test_a_model_on_the_boot_partition_is_taken_once(card, car):
    OLD.save(card.paths.settings.with_name("roadpulse.model"))
    recording = card.drive()
    with car() as courier:
        courier.wait_until_idle(60)
        assert ship(NEW, VEHICLE, 60).answered
    assert recording.ledger.model == OLD.id
    assert card.deliver().model == NEW.id
    card.paths.settings.with_name("roadpulse.model").write_bytes(b"half a copy")
    health = card.deliver()
    assert health.model == NEW.id
    assert "roadpulse.model is refused" in health.faults[0]


def test_ship_names_what_is_missing(card, car, tmp_path):
    OLD.save(model := tmp_path / "old.model")
    assert "trainer setup van-9" in run(main, "ship", model, "--vehicle", "van-9", status=1).output
    write_settings(card.paths.settings, {"broker": {"password": "guess"}})
    assert "wrong user name or password" in run(main, "ship", model, "--vehicle", VEHICLE, status=1).output
    write_settings(card.paths.settings, {"broker": {"url": ""}})
    assert "roadpulse.model" in run(main, "ship", model, "--vehicle", VEHICLE, status=1).output


def test_a_login_that_may_not_publish_is_not_called_a_success(car, mosquitto, tmp_path, monkeypatch):
    monkeypatch.setattr("trainer.cars.ship.ECHO_S", 0.2)
    mosquitto.kill()
    (tmp_path / "rules").write_text(f"user {mosquitto.username}\ntopic read #\n")
    mosquitto.config.write_text(f"{mosquitto.config.read_text()}acl_file {tmp_path / 'rules'}\n")
    mosquitto.start()
    with pytest.raises(RoadpulseError, match="--login"):
        ship(OLD, VEHICLE)


def test_setup_again_loses_nothing(tmp_path):
    path = tmp_path / "roadpulse.toml"
    first = [
        "--broker",
        "mqtts://depot",
        "--username",
        "u",
        "--password",
        "p",
        "--wifi",
        "Home",
        "one secret",
    ]
    run(
        main,
        "setup",
        VEHICLE,
        "--settings",
        tmp_path,
        *first,
        "--zone",
        "-33.9,",
        18.4,
        300,
        "--country",
        "za",
    )
    path.write_text(path.read_text().replace("# rate_hz = 238", "rate_hz = 476  # mine"))
    before = path.read_text()
    run(main, "setup", VEHICLE, "--settings", path)
    assert path.read_text() == before
    path.unlink()  # it has left with the card
    run(main, "setup", VEHICLE, "--settings", path, "--wifi", "Depot", "two secret")
    settings, mistakes = load_settings(path)
    assert path.read_text().startswith(before)
    assert ([network.ssid for network in settings.wifi], mistakes) == (["Home", "Depot"], [])
    assert (settings.system.country, settings.privacy_zones[0].lat, vehicles()) == ("ZA", -33.9, [VEHICLE])


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["van-2"], "the file of van-1"),
        (["My Van"], "lower-case"),
        ([VEHICLE, "--broker", "depot:1883"], "mqtt://HOST:PORT"),
        ([VEHICLE, "--broker", "mqtts://depot", "--ca", Path(__file__).parents[2] / "LICENSE"], "not PEM"),
        ([VEHICLE, "--zone", 49, 8, 0.3], "20 or more"),
        ([VEHICLE, "--wifi", "Home", "secret"], "8 to 63"),
    ],
)
def test_a_refused_setup_leaves_the_file_alone(tmp_path, arguments, advice):
    run(main, "setup", VEHICLE, "--settings", tmp_path)
    before = (tmp_path / "roadpulse.toml").read_bytes()
    assert advice in run(main, "setup", *arguments, "--settings", tmp_path, status=1).output
    assert (tmp_path / "roadpulse.toml").read_bytes() == before
