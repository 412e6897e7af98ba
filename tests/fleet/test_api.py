import hashlib

import httpx
import pytest

from fleet.api.listening import listening

DRIVE = "/api/v1/drives/van-1/d1"


@pytest.fixture
def web(fleet):
    with (
        listening(fleet, "127.0.0.1", 0) as port,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client,
    ):
        yield client


def put(web, name, content, digest=None, drive=DRIVE):
    headers = {"X-Content-SHA256": digest or hashlib.sha256(content).hexdigest()}
    return web.put(f"{drive}/files/{name}", content=content, headers=headers).status_code


def test_uploads_are_hashed_and_idempotent(web):
    assert web.get(DRIVE).json() == {"files": {}, "complete": False}
    assert put(web, "000001.csv.gz", b"one", "0" * 64) == 400
    assert [put(web, "000001.csv.gz", content) for content in (b"one", b"one", b"other")] == [200, 200, 409]
    assert web.get("/api/v1/drives").json() == [{"vehicle": "van-1", "id": "d1", "complete": False}]
    assert [put(web, "drive.json", content) for content in (b"{", b'{"id": "d1"}')] == [400, 200]
    assert put(web, "000002.csv.gz", b"late") == 409
    stored = web.get(DRIVE).json()
    assert (stored["complete"], stored["files"]["000001.csv.gz"]) == (
        True,
        hashlib.sha256(b"one").hexdigest(),
    )
    assert web.get(f"{DRIVE}/files/000001.csv.gz").content == b"one"
    assert web.get(f"{DRIVE}/files/000002.csv.gz").status_code == 404


def test_only_a_drives_files_are_taken_and_only_up_to_the_limit(web, fleet):
    assert put(web, "notes.txt", b"x") == 400
    for drive in ("%2E%2E/keys", "van-1/%2E%2E", "Van/d1"):
        assert put(web, "000001.csv.gz", b"x", drive=f"/api/v1/drives/{drive}") == 400
    assert put(web, "000001.csv.gz", bytes(33 * 2**20), "0") == 413
    assert put(web, "000001.csv.gz", (bytes(2**20) for _ in range(33)), "0") == 413
    assert not fleet.folder.drives.exists()


def test_on_loopback_other_sites_are_refused(web):
    own = str(web.base_url).rstrip("/")
    for headers in ({}, {"Origin": own}, {"Host": "localhost:9000"}):
        assert web.get("/api/v1/drives", headers=headers).status_code == 200
    foreign = ("https://elsewhere.example", "null", "http://127.0.0.1:1")
    for headers in ({"Host": "localhost.elsewhere.example"}, *({"Origin": origin} for origin in foreign)):
        assert web.get("/", headers=headers).status_code == 403
