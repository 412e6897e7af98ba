import json
import re
from pathlib import Path

import jinja2
import msgspec

from roadpulse.findings import Finding
from roadpulse.messages import DriveTotals, Status
from roadpulse.settings.reading import parse_settings
from roadpulse.settings.schema import SECTIONS


def page(name):
    return (Path(__file__).parents[2] / "docs" / name).read_text(encoding="utf-8")


def listed(name):
    return sorted(re.findall(r"(?m)^\| `([\w.]+)` \|", page(name)))


def test_every_setting_is_listed_and_the_example_is_valid():
    keys = [f"{section.name}.{key}".lstrip(".") for section in SECTIONS.values() for key in section.keys]
    assert listed("settings.md") == sorted(keys)
    assert parse_settings(re.search(r"(?s)```toml\n(.*?)```", page("settings.md"))[1], "")[1] == []


def test_every_field_of_a_finding_and_a_status_is_listed():
    assert listed("messages.md") == sorted(["receipt", *Finding.__struct_fields__, *Status.__struct_fields__])


def test_the_home_assistant_templates_read_the_messages():
    status = Status(faults=["No fix."], last_drive=DriveTotals("d", 60, 1.5, {}))
    event = Finding("d/m/1", "van-1", "m", "event", "pothole", 1, 0, 1, None, 49.0, 8.4, 10)
    uses = re.findall(r'topic: \S+/(\w+)\n +\w+_template: "(.*)"', page("shipping.md"))
    shown = [
        jinja2.Template(template, undefined=jinja2.StrictUndefined).render(
            value_json=json.loads(msgspec.json.encode(status if leaf == "status" else event))
        )
        for leaf, template in uses
    ]
    assert shown == [
        "1.5",
        "pothole",
        '{"latitude": 49.0, "longitude": 8.4}',
        "ON",
        '{"faults": ["No fix."]}',
    ]
