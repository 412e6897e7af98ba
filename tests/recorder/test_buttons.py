import os
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logger.health import CourierHealth, write_health
from logger.recorder.hardware import open_pins
from roadpulse.buttons import gestures_of, spans_from_buttons
from roadpulse.drive import ButtonClasses
from roadpulse.gestures import Decoder
from roadpulse.samples import Samples
from roadpulse.settings import Settings
from roadpulse.settings.car import Imu, Pins
from tests.support.car import WALL_S, Car

LED, BUZZER = 22, 23


def taps(button, time_s, count=1, held_s=0.1):
    return [(button, time_s + 0.25 * n, held_s if n == count - 1 else 0.1) for n in range(count)]


def both(time_s):
    return [("surface", time_s, 0.3), ("event", time_s + 0.06, 0.3)]


def drive(presses, seconds=60, **columns):
    time_s = np.arange(seconds * 100 + 1) / 100
    levels = {f"{button}-button": np.zeros(len(time_s)) for button in ("surface", "event")}
    for button, down_s, held_s in presses:
        levels[f"{button}-button"][round(down_s * 100) : round((down_s + held_s) * 100)] = 1
    more = {name: values(time_s) for name, values in columns.items()}
    return Samples.from_columns(
        {"timestamp": time_s, **dict.fromkeys(("x-accel", "y-accel", "z-accel"), time_s), **levels, **more}
    )


def spans(presses, classes=None, good=False, **columns):
    found = spans_from_buttons(drive(presses, **columns), classes or ButtonClasses())
    return [(round(a, 1), round(b, 1), label) for a, b, _, label in found if (label == "good") == good]


def test_a_drive_with_no_press_is_unlabelled():
    assert spans_from_buttons(drive([]), ButtonClasses()) == []


def test_n_presses_give_the_nth_class_and_a_surface_holds_until_the_next():
    presses = taps("surface", 5) + taps("event", 10, 2) + taps("surface", 20, 4) + taps("event", 30, 5)
    assert spans(presses) == [
        (5, 20, "smooth"),
        (10, 10, "speed_bump"),
        (20, 60, "cobblestone"),
        (30, 30, "light_damage"),
    ]


def test_a_held_event_button_marks_a_span():
    assert spans(taps("event", 10, 1, 4) + taps("event", 20, 3, 2)) == [
        (10, 14, "pothole"),
        (20, 22.5, "manhole"),
    ]


def test_the_other_button_ends_a_count():
    assert spans(taps("surface", 5, 2) + taps("event", 5.5)) == [
        (5, 60, "damaged_asphalt"),
        (5.5, 5.5, "pothole"),
    ]


def test_holding_the_surface_button_stops_labelling_until_the_next_press():
    presses = taps("surface", 5) + taps("event", 10) + taps("surface", 20, 1, 3.2) + taps("event", 40)
    assert spans(presses) == [(5, 20, "smooth"), (10, 10, "pothole"), (40, 40, "pothole")]
    assert spans(presses, good=True) == [(13.1, 17, "good"), (43.1, 60, "good")]


def test_both_together_cancel_the_last_entry_each_time():
    presses = taps("surface", 5) + taps("event", 10) + taps("surface", 20, 2) + both(22)
    assert spans(presses) == [(5, 60, "smooth"), (10, 10, "pothole")]
    assert spans(presses + both(24)) == [(5, 60, "smooth")]
    assert spans(presses + both(24) + both(26) + both(28)) == []


def test_a_quick_cancel_takes_back_the_presses_just_made():
    assert spans(taps("event", 5) + taps("event", 10, 2) + both(10.6)) == [(5, 5, "pothole")]


def test_cancelled_and_miscounted_presses_leave_unknown_time_not_good():
    presses = taps("event", 5) + taps("event", 20) + both(21) + taps("event", 40, 6)
    assert spans(presses) == [(5, 5, "pothole")]
    assert [span[:2] for span in spans(presses, good=True)] == [(8.1, 17), (24.1, 37), (44.4, 60)]
    assert spans(taps("surface", 5) + taps("surface", 20, 6)) == [(5, 20, "smooth")]


def test_with_a_list_of_one_every_press_counts_alone():
    classes = ButtonClasses(("gravel",), ("crack",))
    assert spans(taps("event", 10, 3, 0.1), classes) == [
        (time_s, time_s, "crack") for time_s in (10, 10.2, 10.5)
    ]


def test_surface_presses_alone_say_nothing_about_events():
    assert spans(taps("surface", 5), good=True) == []


def test_standing_is_not_good_whether_speed_or_position_shows_it():
    speed = spans(taps("event", 5), good=True, speed=lambda t: np.where((t > 20) & (t < 40), 0.2, 9.0))
    assert speed == [(8.1, 20, "good"), (40, 60, "good")]
    placed = spans(taps("event", 5), good=True, lon=np.zeros_like, lat=lambda t: np.minimum(t, 20) * 1e-4)
    assert placed == [(8.1, pytest.approx(20.5, abs=0.6), "good")]


PRESSES = st.lists(
    st.tuples(
        st.sampled_from(["surface", "event"]),
        st.integers(0, 1000).map(lambda n: n / 100),
        st.sampled_from([0.05, 0.15, 0.9, 3.5]),
    ),
    max_size=14,
)


@given(PRESSES)
def test_any_pressing_decodes_alike_live_and_from_the_columns(presses):
    samples, decoder = drive(presses, 12), Decoder(ButtonClasses())
    rows = zip(samples.time_s.tolist(), (samples.buttons > 0).tolist(), strict=True)
    live = [gesture for time_s, levels in rows for gesture in decoder.feed(time_s, *levels)]
    assert live + decoder.finish(12.0) == gestures_of(samples, ButtonClasses())
    found = spans_from_buttons(samples, ButtonClasses())
    assert all(0 <= span.start <= span.end <= 12 for span in found)
    for good in (span for span in found if span.label == "good"):
        assert all(
            span.start > good.end + 2.99 or span.end < good.start - 2.99 for span in found if span.is_press
        )


def pulses(changes, from_s, until_s):
    """The lengths of those that begin and end in that time."""
    pairs = zip(changes, changes[1:], strict=False)  # noqa: RUF007
    return [
        off_s - on_s for (on_s, high), (off_s, _) in pairs if high and from_s <= on_s and off_s <= until_s
    ]


@pytest.mark.parametrize("rate_hz", [238, 476])
def test_bouncing_presses_are_recorded_cleanly_and_confirmed(tmp_path, rate_hz):
    car = Car(tmp_path, Settings(pins=Pins(buzzer=BUZZER), imu=Imu(rate_hz)))
    led, buzzer = car.watch(LED), car.watch(BUZZER)
    car.tap("surface", 5, 2)
    car.tap("event", 9, 3)
    car.tap("event", 13, 7)
    car.tap("surface", 18, held_s=3.3)
    for time_s in np.arange(2, 4, 0.0507):  # spikes from the car's wiring
        car.at(time_s, car.pins.pin(27).force, False)
        car.at(time_s + 0.002, car.pins.pin(27).force, None)
    car.run(24)
    found = [span for span in spans_from_buttons(car.rows(), car.info().buttons) if span.label != "good"]
    assert [span.label for span in found] == ["damaged_asphalt", "manhole"]
    assert np.array([span[:2] for span in found]) - WALL_S == pytest.approx(
        np.array([[5, 18], [9, 9]]), abs=0.08
    )
    for output in (led, buzzer):
        assert [len(pulses(output, *times_s)) for times_s in [(6, 7.3), (10.2, 11.8), (15, 17)]] == [2, 3, 10]
        assert pulses(output, 21, 24) == [pytest.approx(1.5, abs=0.07)]
    assert [car.health(time_s).labelling for time_s in (4, 8, 24)] == [False, True, False]
    assert car.health(24).presses == (3, 10)


def test_the_led_shows_no_fix_then_recording_then_labelling(tmp_path):
    car = Car(tmp_path)
    car.gps.quirks = replace(car.gps.quirks, first_fix_s=6)
    led = car.watch(LED)
    car.tap("surface", 12)
    car.run(22)
    assert pulses(led, 1.5, 5.9) == pytest.approx([0.5] * 4, abs=0.05)
    assert max(pulses(led, 5, 13)) > 4.5
    assert pulses(led, 15.5, 21.9)[:2] == pytest.approx([1.85] * 2, abs=0.05)


def test_faults_take_turns_on_the_led_and_sound_once(tmp_path, monkeypatch):
    car = Car(tmp_path, Settings(pins=Pins(buzzer=BUZZER)))
    led, buzzer = car.watch(LED), car.watch(BUZZER)
    monkeypatch.setattr("logger.health.STALE_S", np.inf)
    car.at(
        5, write_health, car.paths.courier_health, CourierHealth(monotonic_s=0, faults=["Wrong password."])
    )
    car.run(40, mistakes=["line 3 is wrong"])
    slow = [
        [p for p in pulses(led, start_s, start_s + 10) if abs(p - 0.35) < 0.045] for start_s in (10, 20, 30)
    ]
    assert [len(blinks) for blinks in slow] == [7, 6, 7]
    assert len(pulses(buzzer, 0, 40)) == 6 + 7
    assert car.health(40).faults == ["line 3 is wrong"]


def test_a_pin_given_twice_is_a_fault_and_recording_goes_on(tmp_path):
    car = Car(tmp_path, Settings(pins=Pins(led=17))).run(3)
    assert "a free pin of its own" in car.health(3).faults[0]
    assert car.health(3).buttons_down is None
    assert len(car.rows()) > 600


@pytest.mark.parametrize(("backend", "module"), [("lgpio", "lgpio"), ("rpigpio", "RPi")])
def test_a_missing_back_end_is_named_not_replaced_and_tried_again(tmp_path, monkeypatch, backend, module):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.setattr(os, "environ", {})
    car = Car(tmp_path, Settings(pins=Pins(backend=backend)))
    real = partial(open_pins, scratch=car.paths.runtime)
    car.hardware = replace(car.hardware, open_pins=lambda name: real(name) if car.now_s < 5 else car.pins)
    car.run(13)
    assert f"the {backend} back end does not start" in car.health(3).faults[0]
    assert (car.health(13).faults, car.health(13).buttons_down) == ([], (False, False))
    if backend == "lgpio":  # it makes a pipe as it loads, and a service's working directory is read-only
        assert os.environ["LG_WD"] == str(car.paths.runtime)
