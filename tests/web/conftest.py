from contextlib import ExitStack, closing

import pytest

from tests.jobs.helpers import model
from tests.web.site import Site, chromium

PATIENCE = 30_000
"""Milliseconds. Only a failing test waits this long."""


@pytest.fixture(scope="module")
def browser():
    """Not kept for the session: while it is open, the thread has a running event loop."""
    from playwright.sync_api import expect  # The tests that need no browser run without it.

    expect.set_options(timeout=PATIENCE)
    with chromium() as browser:
        yield browser


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda backend=None, **options: stack.enter_context(closing(Site(backend, **options)))


@pytest.fixture
def site(serve):
    return serve(model())


@pytest.fixture
def console():
    """The errors that the browser has logged. A test fails on any but those of a request that was refused."""
    errors = []
    yield errors
    assert [error for error in errors if not error.startswith("Failed to load resource")] == []


@pytest.fixture
def visit(browser, serve, console):
    """Opens a view in a browser profile of its own."""

    def visit(site, view="", **options):
        context = stack.enter_context(closing(browser.new_context(**{"locale": "en-US"} | options)))
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and console.append(message.text))
        page.on("pageerror", lambda error: console.append(str(error)))
        page.goto(f"{site.url}/#/{view}")
        return page

    with ExitStack() as stack:
        yield visit
