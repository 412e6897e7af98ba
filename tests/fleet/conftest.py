import pytest

from fleet.handle import open_fleet
from tests.support.postgres import cluster


@pytest.fixture(scope="session")
def postgres():
    with cluster() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else ""


@pytest.fixture
def either_fleet(tmp_path, database):
    with open_fleet(tmp_path / "fleet", create=True, database=database) as fleet:
        yield fleet


@pytest.fixture
def fleet(tmp_path):
    with open_fleet(tmp_path / "fleet", create=True) as fleet:
        yield fleet
