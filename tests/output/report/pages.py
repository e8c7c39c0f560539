"""What the report's tests share: a page to read and operate, and results to put in it."""

import base64
import json
import re
import zlib
from collections import namedtuple

import vocEval
from tests.conftest import FIXTURES

INPUTS = [FIXTURES / "VOCdevkit", FIXTURES / "results" / "hasty", FIXTURES / "results" / "steady"]

Tile = namedtuple("Tile", "kind position title detail image")


class Page:
    """A Playwright page, with the things that a reader of the report does."""

    def __init__(self, tab):
        self.tab = tab

    def __getattr__(self, name):
        return getattr(self.tab, name)

    def ready(self):
        self.wait_for_selector("body.ready")
        return self

    def texts(self, selector):
        return self.locator(selector).all_inner_texts()

    def enter(self, selector, text):
        self.fill(selector, str(text))
        self.press(selector, "Enter")

    def choose(self, key, value, card="#mistakes"):
        self.select_option(f"{card} [data-state={key}]", value)

    def threshold(self):
        return self.input_value("#thresholds [name=threshold]")

    def totals(self):
        return [int(text.replace(",", "")) for text in self.texts(".totals dd")[:3]]

    def column(self, field):
        return self.texts("#classes tbody " + ("th" if field == "name" else f"[data-field={field}]"))

    def count(self, card="#mistakes"):
        """The length of the list that a card's pager turns."""
        text = self.inner_text(f"{card} .range")
        return 0 if text == "None" else int(text.split()[-1].replace(",", ""))

    def tiles(self, card="#mistakes"):
        read = "tiles => tiles.map(tile => [...tile.querySelectorAll('.kind, .position, b, .detail, .image')]"
        rows = self.eval_on_selector_all(f"{card} .tile", read + ".map(part => part.textContent))")
        return [Tile(*row) for row in rows]

    def all_tiles(self):
        """The tiles of this page of the gallery and of all later ones."""
        tiles = self.tiles()
        while self.get_attribute("#mistakes .next", "aria-disabled") == "false":
            self.dispatch_event("#mistakes .next", "click")
            tiles += self.tiles()
        return tiles


def fixture_result(name="hasty", **settings):
    truth = vocEval.load_ground_truth(INPUTS[0])
    return vocEval.evaluate(truth, vocEval.load_detections(FIXTURES / "results" / name, truth), **settings)


def write(results, folder, **options):
    path = folder / "report.html"
    vocEval.write_report(results, path, **({"replicates": 100} | options))
    return path


def everything_in(path):
    """A report's text, followed by all that is compressed in it."""
    page = path.read_text("utf-8")
    packed = [zlib.decompress(base64.b64decode(one)) for one in re.findall(r'"packed":"([^"]+)"', page)]
    return page + b"".join(packed).decode("latin-1")


def data_in(path):
    return json.loads(re.search(r'id="data">(.+?)</script>', path.read_text("utf-8"))[1])
