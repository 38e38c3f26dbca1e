"""Chromium against the real `serve`.

Fixtures have at most module scope, because async tests cannot run while Playwright is open.
"""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.site import Site

CHROMIUM_NAMES = ["chromium", "chromium-browser", "google-chrome", "chrome"]
TIMEOUT_MS = 60_000

expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if path is None:
        pytest.skip(f"Browser tests need one of these on the PATH: {', '.join(CHROMIUM_NAMES)}.")
    with sync_playwright() as playwright:
        # *.test resolves to loopback, so that tests can use a host name other than localhost.
        rules = "--host-resolver-rules=MAP *.test 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[rules, "--no-proxy-server"])


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), "--no-demo") as site:
        yield site


@pytest.fixture
def new_page(browser, site):
    """Return a factory of pages in new contexts. A script error or CSP violation fails the test."""
    contexts, errors = [], []

    def record_csp_violation(message):
        if "Content Security Policy" in message.text:
            errors.append(message.text)

    def open_page(**options):
        context = browser.new_context(**{"base_url": site.url, **options})
        context.set_default_timeout(TIMEOUT_MS)
        context.on("weberror", lambda error: errors.append(error.error.stack))
        context.on("console", record_csp_violation)
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def page(new_page):
    return new_page()
