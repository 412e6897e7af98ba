import time

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from fleet import queries
from fleet.derive import worker
from fleet.derive.worker import derive_all, rebuild
from fleet.handle import open_fleet
from fleet.hosting.vehicles import revoke
from fleet.ingest.files import import_findings, import_network
from fleet.ingest.messages import store_model
from fleet.queries import roads
from fleet.store import tasks
from roadpulse.errors import RoadpulseError
from roadpulse.messages import KindSummary, ModelSummary
from tests.support.fleet import DAY_S, rows, town, trip

POTHOLE = [(42.0, "pothole", 8.0)]


def add(fleet, *runs):
    for findings in runs:
        import_findings(fleet, findings)
    derive_all(fleet)


def surfaces(fleet, days_ago=None):
    found = queries.conditions(fleet, days_ago and time.time() - days_ago * DAY_S)
    return [found.classes[label] for label in found.label if label >= 0]


def test_drives_become_conditions_history_and_a_repair_list(either_fleet, tmp_path):
    fleet = either_fleet
    import_network(fleet, town(tmp_path))
    add(fleet, *(trip(f"van-{n}", f"d{n}", 5 - n, surface="cobblestone", events=POTHOLE) for n in (1, 2, 3)))
    found = queries.conditions(fleet)
    driven = found.passes > 0
    assert surfaces(fleet) == ["cobblestone"] * driven.sum()
    assert set(found.passes) == {0, 3}
    assert found.roughness[driven] == pytest.approx(2.0)
    assert not (found.last_utc[driven] % DAY_S).any()
    kilometres = queries.street_kilometres(fleet)["Main Street"]
    assert kilometres == pytest.approx({"cobblestone": 0.5, "never driven": 0.5}, abs=0.01)

    [defect] = queries.defects(fleet)
    assert (defect.state, defect.hits, defect.passes, defect.street) == ("confirmed", 3, 3, "Main Street")
    assert defect.last_utc % 3600 == 0
    events = [found.event_classes[code] for code in found.event[driven]]
    assert events.count("good") == len(events) - 1
    assert found.event_classes[found.event[queries.network(fleet).rows[defect.segment]]] == "pothole"
    days = queries.history(fleet, defect.segment)
    assert [(day.passes, day.label, day.events) for day in days] == [(1, "cobblestone", {"pothole": 1})] * 3
    assert "van-" not in msgspec.json.encode([days, defect]).decode()
    assert [(each.name, each.drives) for each in queries.vehicles(fleet)] == [
        (f"van-{n}", 1) for n in (1, 2, 3)
    ]
    assert queries.overview(fleet).waiting == 0


def test_any_past_date(either_fleet, tmp_path):
    fleet = either_fleet
    import_network(fleet, town(tmp_path))
    add(fleet, *(trip(f"van-{n}", f"old{n}", 200 + n, surface="unpaved", events=POTHOLE) for n in (1, 2)))
    assert queries.conditions(fleet).stale.sum() == len(surfaces(fleet)) > 0
    add(fleet, *(trip(f"van-{n % 4}", f"new{n}", 9 - n) for n in range(8)))
    assert (set(surfaces(fleet)), set(surfaces(fleet, 150)), surfaces(fleet, 300)) == (
        {"smooth"},
        {"unpaved"},
        [],
    )
    assert not queries.conditions(fleet).stale.any()
    states = [
        [each.state for each in queries.defects(fleet, time.time() - ago * DAY_S)]
        for ago in (0, 150, 202, 300)
    ]
    assert states == [["no_longer_detected"], ["confirmed"], ["new"], []]
    then_s = time.time() - 150 * DAY_S
    assert [(each.passes, each.street) for each in queries.defects(fleet, then_s)] == [(2, "Main Street")]
    add(fleet, trip("van-3", "late", 170))
    assert [each.passes for each in queries.defects(fleet, then_s)] == [3]


def test_a_long_run_in_legs_counts_each_segment_and_defect_once(fleet, tmp_path):
    import_network(fleet, town(tmp_path, 20_000))
    events = [(float(time_s), "pothole") for time_s in range(1500, 1700, 7)]
    add(fleet, trip(length_m=20_000, events=events), trip("van-2", "d2", 0.5, 20_000))
    assert rows(fleet, "legs") == 4
    passes = queries.conditions(fleet).passes
    assert np.bincount(passes).tolist() == [len(passes) / 2, 0, len(passes) / 2]
    assert [(each.hits, each.passes) for each in queries.defects(fleet)] == [(1, 2)] * len(events)


def test_fusing_only_the_touched_segments_gives_what_fusing_all_does(fleet, tmp_path, monkeypatch):
    monkeypatch.setattr(roads, "QUICK_READINGS", 0)
    monkeypatch.setitem(worker.WORK, "learn", lambda *_: None)
    import_network(fleet, town(tmp_path))
    for findings in (
        trip(),
        trip("van-2", "d2", length_m=400, surface="gravel"),
        trip(length_m=700, run="new"),
    ):
        import_findings(fleet, findings)
        while worker.work_once(fleet):
            pass
        stepwise = queries.conditions(fleet)
    with open_fleet(fleet.folder.root) as fresh:
        whole = queries.conditions(fresh)
        assert surfaces(fresh) == surfaces(fleet)
    assert set(whole.passes) == {0, 1, 2}
    for name in ("passes", "roughness", "last_utc", "stale"):
        np.testing.assert_allclose(getattr(stepwise, name), getattr(whole, name))


def test_a_late_drive_gets_the_clean_passes_of_newer_ones(fleet):
    add(fleet, trip("van-2", "d2", 2), trip("van-3", "d3", 1))
    add(fleet, trip("van-1", "d1", 3, events=POTHOLE))
    [defect] = queries.defects(fleet)
    assert (defect.hits, defect.passes, defect.street) == (1, 3, "")


def test_a_drive_classified_again_replaces_its_run(either_fleet, tmp_path):
    fleet = either_fleet
    import_network(fleet, town(tmp_path))
    first = trip(events=POTHOLE)
    add(fleet, first, trip(run="better", surface="unpaved")[:-1])
    assert set(surfaces(fleet)) == {"smooth"}, "a run that is not whole does not replace a whole one"
    add(fleet, [replace(each, vehicle=None) for each in trip(run="better", surface="unpaved")])
    assert (set(surfaces(fleet)), queries.defects(fleet), rows(fleet, "places")) == ({"unpaved"}, [], 0)
    add(fleet, trip(length_m=500, surface="gravel"))
    assert surfaces(fleet) == ["gravel"] * 10
    assert (queries.conditions(fleet).passes.max(), queries.overview(fleet).drives) == (1, 1)


def test_defects_and_verdicts_survive_a_rebuild_a_new_network_and_a_new_run(either_fleet, tmp_path):
    fleet = either_fleet
    add(fleet, trip(events=POTHOLE), trip("van-2", "d2", events=POTHOLE))
    [before] = queries.defects(fleet)
    assert queries.add_verdict(fleet, before.id, "false", "engineer").state == "false"
    import_network(fleet, town(tmp_path))
    rebuild(fleet)
    import_network(fleet, town(tmp_path, 1200))
    add(fleet, trip(run="better", events=[(42.3, "pothole", 6.0)]))
    [after] = queries.defects(fleet)
    assert (after.id, after.state, after.hits, after.street) == (before.id, "false", 2, "Main Street")
    assert queries.conditions(fleet).passes.max() == 2
    labels = queries.labels_from_verdicts(fleet)
    assert {drive: [span.label for span in spans] for drive, spans in labels.items()} == {
        "d1": ["good"],
        "d2": ["good"],
    }
    for defect_id, state in ((after.id, "gone"), ("nothing", "false"), ("\0", "false")):
        with pytest.raises(RoadpulseError):
            queries.add_verdict(fleet, defect_id, state, "engineer")


def test_absurd_times_and_measures_do_not_poison_the_map(either_fleet, tmp_path):
    fleet = either_fleet
    import_network(fleet, town(tmp_path))
    mostly_right = trip(events=[(42.0, "pothole", 1e300)])
    for number, utc in enumerate([None, 0.0, -1e300, 1e300, 4e9, 1.4e9] * 4):
        mostly_right[number] = replace(mostly_right[number], utc=utc)
    mostly_right[40] = replace(mostly_right[40], end=1e300)
    mostly_right[50] = replace(mostly_right[50], value=1e300, path=[(1e300, 0.0, 0.0)])
    hidden = {"utc": None, "lat": None, "lon": None, "path": [], "start": 0.0, "end": 0.0}
    private = [replace(each, **hidden) for each in trip("van-4", "d4")]
    add(
        fleet,
        mostly_right,
        trip("van-2", "d2", -400, surface="unpaved"),
        trip("van-3", "d3", 20_000),
        private,
    )
    totals, found = queries.overview(fleet), queries.conditions(fleet)
    assert time.time() - 2 * DAY_S < totals.first_utc <= totals.last_utc < time.time()
    assert (set(surfaces(fleet)), found.passes.max(), np.nanmax(found.roughness)) == (
        {"smooth"},
        1,
        pytest.approx(2),
    )
    assert [each.undated for each in queries.vehicles(fleet)] == [1, 60, 60, 0]
    assert [each.severity for each in queries.defects(fleet)] == [None]


def test_a_broken_vehicle_is_named_and_its_defects_are_dropped(fleet, tmp_path):
    import_network(fleet, town(tmp_path, 15_000))
    classes, rng = ["smooth", "cobblestone", "unpaved"], np.random.default_rng(0)
    truth = {"surface": lambda time_s: classes[int(time_s // 100) % 3], "length_m": 15_000}
    add(
        fleet,
        *(trip(f"van-{n}", f"d{n}", roughness=2.0 * scale, **truth) for n, scale in enumerate((1, 1, 1.5))),
        trip(
            "loose",
            "x",
            length_m=15_000,
            surface=lambda _: str(rng.choice(classes)),
            roughness=30,
            events=POTHOLE,
        ),
    )
    found = {each.name: each for each in queries.vehicles(fleet)}
    assert [name for name, each in found.items() if each.broken] == ["loose"]
    assert found["van-2"].roughness_scale == pytest.approx(1.5, rel=0.02)
    assert np.nanmax(queries.conditions(fleet).roughness) == pytest.approx(2, rel=0.02)
    assert queries.defects(fleet) == []


def test_a_models_matrix_is_the_starting_belief_even_if_it_comes_late(fleet, tmp_path):
    import_network(fleet, town(tmp_path, 200))
    add(
        fleet,
        trip("sharp", "d1", length_m=200, surface="a", events=[(8.0, "pothole")]),
        trip("dull", "d2", length_m=200, surface="b"),
    )
    for good, bad, expected in (("sharp", "dull", "a"), ("dull", "sharp", "b")):
        with fleet.database.write() as connection:
            for name, matrix in ((good, [[99, 1], [1, 99]]), (bad, [[55, 45], [45, 55]])):
                kinds = {"surface": KindSummary("user", ["a", "b"], matrix)}
                store_model(connection, name, ModelSummary("run", kinds))
        derive_all(fleet)
        assert set(surfaces(fleet)) == {expected}


@pytest.mark.parametrize("starter", [False, True])
def test_a_defect_says_whether_it_rests_on_the_starter_model(fleet, starter):
    findings = trip("van", "d1", length_m=200, events=[(8.0, "pothole")])
    add(fleet, [msgspec.structs.replace(finding, starter=starter) for finding in findings])
    assert queries.defects(fleet)[0].starter == starter


def test_deleting_a_vehicles_data_removes_all_that_rests_on_it(either_fleet, tmp_path):
    fleet = either_fleet
    import_network(fleet, town(tmp_path))
    add(fleet, trip(events=POTHOLE), trip("van-2", "d2", length_m=300, events=[(12.0, "manhole")]))
    assert len(queries.defects(fleet)) == 2
    revoke(fleet, "van-1", delete_data=True)
    derive_all(fleet)
    assert [each.label for each in queries.defects(fleet)] == ["manhole"]
    assert (queries.conditions(fleet).passes.sum(), rows(fleet, "findings"), rows(fleet, "places")) == (
        6,
        19,
        1,
    )
    with pytest.raises(RoadpulseError, match="revoked"):
        import_findings(fleet, trip())


def test_a_lost_workers_task_goes_to_another_and_its_late_result_is_dropped(
    either_fleet, tmp_path, monkeypatch
):
    fleet = either_fleet
    monkeypatch.setattr(tasks, "FIRST_HOLD_S", 0.2)
    import_network(fleet, town(tmp_path))
    import_findings(fleet, trip(events=POTHOLE))
    lost = tasks.claim(fleet.database)
    assert lost.key.kind == "leg"
    derive_all(fleet)
    version = queries.overview(fleet).version
    worker.WORK["leg"](fleet, lost)
    assert (set(surfaces(fleet)), len(queries.defects(fleet))) == ({"smooth"}, 1)
    assert queries.overview(fleet).version == version


@pytest.mark.parametrize("matrix", [[[0, 0], [0, 0]], [[0, 10**12], [0, 0]]])
def test_a_senseless_matrix_does_not_stop_the_map(fleet, tmp_path, matrix):
    import_network(fleet, town(tmp_path))
    with fleet.database.write() as connection:
        store_model(
            connection, "van-1", ModelSummary("run", {"surface": KindSummary("user", ["a", "b"], matrix)})
        )
    add(fleet, trip(), trip("van-2", "d2"))
    assert set(surfaces(fleet)) == {"smooth"}


def test_false_alarms_everywhere_are_a_broken_sensor_and_steering_round_is_not(fleet, tmp_path):
    import_network(fleet, town(tmp_path, 10_000))
    real = [(float(time_s), "pothole") for time_s in range(12, 1000, 50)]
    rattles = [(float(time_s), "pothole") for time_s in np.random.default_rng(0).uniform(1, 999, 300)]
    events = {"van-1": real, "van-2": real, "van-3": real, "careful": [], "rattling": rattles}
    add(fleet, *(trip(name, name, length_m=10_000, events=found) for name, found in events.items()))
    assert [each.name for each in queries.vehicles(fleet) if each.broken] == ["rattling"]
    assert len(queries.defects(fleet)) == len(real)
