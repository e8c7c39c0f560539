"""One state, kept in the address: reload, Back and links, in Chromium and in Firefox."""

import shutil
import socket
import time

import pytest

import vocEval
from tests.conftest import FIXTURES
from tests.output.report.pages import fixture_result

# All that the page shows about its state: the controls, and what is drawn.
SNAPSHOT = """(() => {
  const each = (selector, read) => [...document.querySelectorAll(selector)].map(read);
  return {
    controls: each(":is(main, dialog[open]) :is([data-state], .threshold input)", (control) => control.value),
    headline: each(".overview:not([hidden]) .headline b", (part) => part.textContent),
    whose: each(".whose, #analyses header p, [aria-current=true]", (part) => part.textContent),
    tiles: each("#mistakes .tile", (part) => part.textContent),
    classes: each("#classes tr", (part) => part.textContent),
    viewer: each("dialog[open] h2, dialog[open] li", (part) => part.textContent),
  };
})()"""


class Chromium:
    def __init__(self, visit):
        self.visit = visit

    def open(self, url):
        self.page = self.visit(url)

    def run(self, script):
        return self.page.evaluate(script)

    def click(self, selector):
        self.page.click(selector)

    def choose(self, selector, value):
        self.page.select_option(selector, value)

    def enter(self, selector, text):
        self.page.enter(selector, text)

    def reload(self):
        self.page.reload()

    def back(self):
        self.page.go_back()


class Firefox:
    def __init__(self, session):
        self.session = session

    def open(self, url):
        self.session.navigate("about:blank")
        self.session.navigate(url)
        wait_until(self, "document.body.classList.contains('ready')")

    def run(self, script):
        return self.session.execute_script(f"return {script}")

    def click(self, selector):
        self.session.find_element("css selector", selector).click()

    def choose(self, selector, value):
        self.click(f"{selector} option[value='{value}']")

    def enter(self, selector, text):
        field = self.session.find_element("css selector", selector)
        backspace, end, enter = "\ue003", "\ue010", "\ue007"
        field.send_keys(end + backspace * 20 + text + enter)

    def reload(self):
        self.session.refresh()

    def back(self):
        self.session.go_back()


def wait_until(browser, condition):
    for _ in range(200):
        if browser.run(condition):
            return
        time.sleep(0.05)
    raise AssertionError(f"never true: {condition}")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    driver = pytest.importorskip("marionette_driver.marionette", reason="marionette_driver is not installed")
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if path is None:
        pytest.skip("no Firefox on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    folder = tmp_path_factory.mktemp("firefox")
    # The driver's profile turns off updates and telemetry. These turn off what is left of background networking.
    quiet = {"network.dns.disabled": True, "network.connectivity-service.enabled": False}
    session = driver.Marionette(
        port=port, bin=path, headless=True, prefs=quiet, workspace=str(folder), gecko_log=str(folder / "log")
    )
    session.start_session()
    yield Firefox(session)
    session.cleanup()


@pytest.fixture(params=["chromium", "firefox"])
def any_browser(request):
    if request.param == "firefox":
        return request.getfixturevalue("firefox")
    return Chromium(request.getfixturevalue("visit"))


def test_reload_back_and_links_show_the_same(any_browser, report):
    browser, seen = any_browser, []

    def snapshot():
        wait_until(browser, "document.body.classList.contains('ready')")
        return browser.run("location.href"), browser.run(SNAPSHOT)

    browser.open(report.as_uri())
    for step in (
        lambda: browser.click("[data-tab='1']"),
        lambda: browser.enter("#mistakes [name=threshold]", "0.05"),
        lambda: browser.click("#mistakes .next"),
        lambda: browser.choose("#thresholds [data-state=class]", "tent"),
        lambda: browser.choose("[data-state=kind]", "false"),
        lambda: browser.click("[data-sort=fp] a"),
        lambda: browser.click("#mistakes .tile"),
        lambda: browser.click("#viewer nav .next"),
    ):
        seen.append(snapshot())
        step()
        assert snapshot()[1] != seen[-1][1]

    last = snapshot()
    assert last[1]["headline"] == ["0.7542"]
    assert all("steady" in text for text in last[1]["whose"])
    browser.reload()
    assert snapshot() == last
    for earlier in reversed(seen):
        browser.back()
        assert snapshot() == earlier
    for url, shown in (seen[4], last):
        browser.open(url)
        assert snapshot()[1] == shown


def test_the_printed_link_shows_the_photographs_from_then_on(any_browser, tmp_path):
    path = tmp_path / "report.html"
    photos = shutil.copytree(FIXTURES / "VOCdevkit" / "VOC2007" / "JPEGImages", tmp_path / "my 照片 #1")
    any_browser.open(vocEval.write_report(fixture_result(), path, images=photos, replicates=100))
    assert any_browser.run("location.hash") == ""
    any_browser.open(path.as_uri() + "#image=000100")
    wait_until(any_browser, "document.querySelector('.stage .photo') !== null")


def test_back_returns_to_where_the_reader_was(report, visit):
    page = visit(report)
    cell = page.locator(".matrix a").first
    cell.scroll_into_view_if_needed()
    before = cell.bounding_box()["y"]
    cell.click()
    assert cell.bounding_box()["y"] > 800
    page.go_back()
    page.wait_for_function(f"Math.abs(document.querySelector('.matrix a').getBoundingClientRect().y - {before}) < 5")


def test_an_address_that_is_pasted_into_the_open_page_shows_its_card(report, visit):
    page = visit(report)
    page.goto(report.as_uri() + "#class=tent&card=confusion")
    page.wait_for_function("document.getElementById('confusion').getBoundingClientRect().y < 20", timeout=2000)


def test_a_link_has_the_address_of_where_it_leads(report, visit):
    page = visit(report)
    page.click("[data-tab='1']")
    page.enter("#mistakes [name=threshold]", 0.3)
    link = page.locator(".fixes a:visible").first
    link.hover()
    address = link.get_attribute("href")
    link.click()
    clicked = page.evaluate(SNAPSHOT)
    assert visit(report, address).evaluate(SNAPSHOT) == clicked


def test_the_slider_reaches_the_address(report, visit):
    page = visit(report)
    for _ in range(3):
        page.press("#thresholds [type=range]", "ArrowLeft")
    threshold = page.threshold()
    page.wait_for_function(f"location.hash.includes('threshold={threshold}&')")
    page.reload()
    assert page.ready().threshold() == threshold


def test_an_address_that_does_not_fit_is_not_followed_silently(report, visit):
    page = visit(report, "#detector=other&class=tent&threshold=high&page=-4&image=none&item=d99999&sort=x&fault=y")
    assert page.inner_text("#unknown").endswith("detector=other, threshold=high, sort=x, fault=y, image=none")
    assert page.inner_text(".selection") == "All mistakes · tent"
    assert page.tiles()[0].position.startswith("1 of")
