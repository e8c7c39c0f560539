"""The file itself: what it holds, what it does not, and how its columns are packed. These tests need no browser."""

import base64
import io
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests import writers
from tests.output.report.pages import data_in, everything_in, write
from tests.scenes import FAR, B, scene
from vocEval.core.metadata import Metadata
from vocEval.output.report.packing import pack
from vocEval.output.report.paths import harmless_route

# These tests have too few images for an interval.
pytestmark = pytest.mark.filterwarnings("ignore:With under 100 replicates:vocEval.DataWarning")

DECIMALS = st.builds(lambda whole, digits: whole / 10**digits, st.integers(-(10**9), 10**9), st.integers(0, 9))


@given(st.lists(DECIMALS) | st.lists(st.floats()) | st.lists(st.integers(-1, 70_000)))
def test_packing_loses_nothing(values):
    column = pack(values)
    kind = np.dtype(column["type"]).newbyteorder("<")
    planes = np.frombuffer(zlib.decompress(base64.b64decode(column["packed"])), np.uint8).reshape(kind.itemsize, -1)
    numbers = np.frombuffer(planes.T.tobytes(), kind)
    np.testing.assert_array_equal(numbers if column["divisor"] == 1 else numbers / column["divisor"], values)


def test_no_path_and_no_metadata_leave_the_machine(on_disk, tmp_path, cli):
    saved = on_disk(scene([(10, 10, 1, 1)], [FAR]))
    listing = writers.write(tmp_path / "my lists" / "twice.txt", "000001\n000001\n")
    exif = Image.Exif()
    exif[0x010F] = "secret camera"
    photo = Image.new("RGB", (2048, 1536))
    photo.save(listing.parent / "000001.jpg", exif=exif, comment=b"secret note", icc_profile=b"secret")
    path = tmp_path / "r.html"
    args = ["report", saved.voc, saved.results, "--split", listing, "--images", listing.parent, "--out", path]
    assert str(tmp_path) in cli(*args).err
    page = everything_in(path)
    assert "000001.xml" in page
    assert tmp_path.name not in page
    assert "my lists" not in page
    crop = base64.b64decode(data_in(path)["crops"][0]["url"].split(",")[1])
    assert Image.open(io.BytesIO(crop)).size == (288, 216)
    assert b"secret" not in crop
    cli(*args, "--no-images")
    assert "data:image" not in everything_in(path)


def test_paths_as_names_are_cut(tmp_path):
    result = scene([B], [FAR], ids=["/home/o'secret/12:30/a.jpg", "/home/secret/a.jpg"]).evaluate()
    result.warnings += ("Look at /home/secret/my labels/1.xml; D:\\secret\\2.xml",)
    page = everything_in(write({"/secret/a/run": result, "C:\\secret\\b\\run": result}, tmp_path))
    assert "secret" not in page
    assert "b/run" in page
    assert "Look at 1.xml; 2.xml" in page
    assert '["a.jpg (1)","a.jpg (2)"]' in page


@pytest.mark.parametrize(
    ("report", "route"),
    [
        ("alice/work/datasets/pets/r.html", "images/val"),
        ("alice/work/r.html", "datasets/pets/images/val"),
        ("alice/work/runs/secret/r.html", "../../datasets/pets/images/val"),
        ("alice/r.html", None),
        ("bob/r.html", None),
    ],
)
def test_a_route_to_the_photographs_names_nothing_private(report, route, tmp_path):
    pets = tmp_path / "alice" / "work" / "datasets" / "pets"
    assert harmless_route(tmp_path / report, str(pets / "images" / "val"), Metadata(path=str(pets / "labels"))) == route


def test_a_damaged_or_deep_photograph_does_no_harm(tmp_path):
    (tmp_path / "000001.jpg").write_bytes(b"not a picture")
    Image.fromarray(np.tile(np.arange(512, dtype=np.uint16) * 100, (384, 1))).save(tmp_path / "000002.png")
    case = scene([B], [FAR])
    case.objects.append(case.objects[0]._replace(image=1, box=(100, 100, 400, 300)))
    (crop,) = data_in(write(case.evaluate(), tmp_path, images=tmp_path))["crops"]
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(crop["url"].split(",")[1]))))
    assert crop["image"] == 1
    assert 100 < pixels.mean() < 155


def test_the_report_never_replaces_a_result_file(sample, cli):
    result_file = sample.results / "comp4_det_test_dog.txt"
    assert ".html" in cli.error("report", sample.voc, sample.results, "--out", result_file)
