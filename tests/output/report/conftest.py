import shutil

import pytest

from tests.output.report.pages import INPUTS, Page
from vocEval.cli import main


@pytest.fixture(scope="package")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    paths = map(shutil.which, ["chromium", "chromium-browser", "google-chrome", "chrome", "msedge"])
    path = next(filter(None, paths), None)
    if path is None:
        pytest.skip("no Chromium on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails if a script does, or if the page asks the network for anything."""
    tab, trouble = browser.new_page(), []
    tab.set_default_timeout(20_000)
    tab.on("pageerror", lambda error: trouble.append(error.stack))

    def check_request(request):
        if not request.url.startswith(("file:", "data:", "blob:")):
            trouble.append(request.url)

    tab.on("request", check_request)

    def go(path, address="", width=1280):
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto("about:blank")
        tab.goto((path if isinstance(path, str) else path.as_uri()) + address)
        return Page(tab).ready()

    yield go
    tab.close()
    assert trouble == []


@pytest.fixture(scope="package")
def report(tmp_path_factory):
    """The report of the fixtures' two detectors, hasty and steady."""
    path = tmp_path_factory.mktemp("report") / "report.html"
    assert main(["report", *map(str, INPUTS), "--out", str(path)]) == 0
    return path
