import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

pytest_plugins = ["tests.support.browser", "tests.support.drives", "tests.support.mosquitto"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    phases=[Phase.explicit, Phase.generate, Phase.shrink],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public recordings, which the project does not hold."""
    if not os.environ.get("ROADPULSE_DATA"):
        pytest.skip("ROADPULSE_DATA is not set")
    return Path(os.environ["ROADPULSE_DATA"]).resolve()


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Keeps every test from the user's own keys and vehicles."""
    monkeypatch.setenv("ROADPULSE_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("ROADPULSE_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"A skipped test fails this run: {report.longrepr}"
    return report
