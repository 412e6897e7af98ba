import pytest

from tests.support import program


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-quic"])
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """Offline: only files and loopback answer. A script error fails the test."""
    context = browser.new_context(viewport={"width": 1400, "height": 900})
    context.route(
        lambda url: url.startswith("http") and "//127.0.0.1" not in url, lambda route: route.abort()
    )
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    context.close()
    assert not errors
