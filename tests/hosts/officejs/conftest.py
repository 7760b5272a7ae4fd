import os
import sys

import pytest
from hosts.officejs.harness import CHROMIUM, OFFICE_JS_DIRECTORY, open_task_pane, start_browser, start_server
from playwright.sync_api import expect

expect.set_options(timeout=60_000)


def require_tool(is_present, reason):
    if not is_present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    require_tool(sys.platform == "linux", "elsewhere, installing would change the user's own settings")
    with start_server(tmp_path_factory.mktemp("officejs")) as running:
        yield running


@pytest.fixture(scope="module")
def browser(server):
    require_tool(CHROMIUM, "Chromium is not installed")
    with start_browser(server) as running:
        yield running


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page, script_errors = context.new_page(), []
        page.on("pageerror", script_errors.append)
        yield page
        assert script_errors == []


@pytest.fixture
def pane(page, server):
    require_tool(OFFICE_JS_DIRECTORY.is_dir(), "office.js is missing: run npm ci in tests/hosts/officejs")
    return open_task_pane(page, server)
