"""The whole image, and the ways to its photograph."""

import shutil

import numpy as np
import pytest
from PIL import Image

import vocEval
from tests.conftest import FIXTURES
from tests.output.report.pages import data_in, everything_in, fixture_result, write
from tests.reference import Detection
from tests.scenes import FAR, B, scene, spaced

# Some of these tests have too few images for an interval.
pytestmark = pytest.mark.filterwarnings("ignore:With under 100 replicates:vocEval.DataWarning")


def numbers(texts):
    return sorted([float(value) for value in text.split()] for text in texts)


def view(page):
    return [float(value) for value in page.get_attribute(".stage", "viewBox").split()]


def test_an_image_opens_with_all_its_boxes(report, visit):
    page, result = visit(report), fixture_result()
    truth, detections = result.truth, result.detections
    image = truth.image[truth.difficult][0]
    page.enter("[name=image]", truth.image_ids[image])
    assert page.inner_text("#viewer h2") == truth.image_ids[image] + ".jpg"
    assert numbers(page.texts("#viewer [data-item^=o] code")) == sorted(truth.box[truth.image == image].tolist())
    difficult = np.count_nonzero(truth.difficult & (truth.image == image))
    assert page.texts("#viewer li .kind").count("difficult") == difficult
    assert page.locator(".stage .shape.object.ignored").count() == difficult
    for threshold in (0, 0.6):
        page.enter("#viewer [name=threshold]", threshold)
        boxes = detections.box[(detections.image == image) & (detections.score >= threshold)]
        assert numbers(page.texts("#viewer [data-item^=d] code")) == sorted(boxes.tolist())
        assert page.locator(".stage .shape.detection").count() == len(boxes)


def test_next_and_previous_walk_the_list_and_escape_closes(report, visit):
    page = visit(report)
    tiles = page.tiles()
    page.locator(".tile").nth(11).press("Enter")
    page.keyboard.press("ArrowLeft")
    assert (page.inner_text("#viewer nav .position"), page.inner_text("li.chosen b")) == tiles[10][1:3]
    page.click("#viewer nav .next")
    page.click("#viewer nav .next")
    opened = page.inner_text("li.chosen b")
    page.keyboard.press("Escape")
    page.wait_for_function("!location.hash.includes('image=')")
    assert (page.tiles()[0].position.split()[0], page.tiles()[0].title) == ("13", opened)


def test_the_keys_still_work_after_a_box_in_the_list_was_clicked(report, visit):
    page = visit(report)
    page.locator(".tile").first.click()
    page.locator("#viewer li button").first.click()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#viewer nav .position").startswith("3 of")


def test_an_empty_name_opens_no_image(report, visit):
    page = visit(report)
    page.enter("[name=image]", " ")
    assert not page.is_visible("#viewer")


def test_the_wheel_zooms_by_how_far_it_turns(report, visit):
    page = visit(report)
    page.locator(".tile").first.click()
    whole = view(page)[2]
    for _ in range(20):  # A touchpad sends many small steps.
        page.dispatch_event(".stage", "wheel", {"deltaY": -5, "clientX": 400, "clientY": 400})
    page.dispatch_event(".stage", "wheel", {"deltaX": 50, "clientX": 400, "clientY": 400})
    assert view(page)[2] == pytest.approx(whole / 1.25)


def test_a_browser_that_refuses_the_clipboard_loses_the_copy_buttons(report, visit):
    page = visit(report)
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(new Error('not allowed')); }")
    page.locator(".tile").first.click()
    page.click("li.chosen .copy")
    page.wait_for_selector("li.chosen .copy", state="hidden", timeout=2000)


def test_zoom_pan_and_copy(report, visit):
    page = visit(report)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.locator(".tile").first.click()
    whole = view(page)
    page.keyboard.press("+")
    page.click("[data-zoom=in]")
    zoomed = view(page)
    assert zoomed[2] == pytest.approx(whole[2] / 4)
    page.mouse.move(500, 400)
    page.mouse.down()
    page.mouse.move(450, 350)
    page.mouse.up()
    assert view(page)[:2] != zoomed[:2]
    page.click("[data-zoom=fit]")
    assert view(page) == whole

    page.click("li.chosen .copy")
    page.wait_for_selector("text=Copied")
    assert page.evaluate("navigator.clipboard.readText()") == page.inner_text("li.chosen code")


def test_in_a_crowded_image_names_wait_for_the_zoom(visit, tmp_path):
    page = visit(write(scene(spaced(200), spaced(199)).evaluate(), tmp_path))
    page.locator(".tile").first.click()
    assert page.locator(".captions text").all_text_contents() == ["dog · not found"]
    for _ in range(3):
        page.keyboard.press("+")
    assert page.locator(".captions text").count() > 5


def test_rotated_boxes_are_polygons(visit, tmp_path):
    corners = [[50, 10, 90, 50, 50, 90, 10, 50]]
    truth = vocEval.GroundTruth(["a"], ["ship"], [0], [0], corners)
    result = vocEval.evaluate(truth, vocEval.Detections([0], [0], np.add(corners, 30), [0.9]), protocol="dota")
    page = visit(write(result, tmp_path))
    assert page.locator(".tile .object .halo").first.get_attribute("points") == "50 10 90 50 50 90 10 50"
    page.locator(".tile").first.click()
    assert page.texts("#viewer code") == ["80 40 120 80 80 120 40 80", "50 10 90 50 50 90 10 50"]


@pytest.fixture
def private_copy(tmp_path):
    """The fixtures' data set, in a folder whose name must not leave the machine."""
    return shutil.copytree(FIXTURES / "VOCdevkit", tmp_path / "客户 #secret" / "data" / "VOCdevkit")


def shows_photograph(page):
    page.wait_for_selector(".stage .photo, .no-photo:visible")
    return page.locator(".stage .photo").count() == 1


def test_photographs_beside_the_report_show_whole_at_once(private_copy, visit, cli):
    path = private_copy.parents[1] / "out" / "report.html"
    run = cli("report", private_copy, FIXTURES / "results" / "hasty", "--out", path)
    assert "file:" not in run.out
    assert data_in(path)["folders"] == ["../data/VOCdevkit/VOC2007/JPEGImages"]
    assert shows_photograph(visit(path, "#image=000100"))


def test_photographs_elsewhere_show_by_the_printed_link_and_stay(private_copy, visit, cli, tmp_path):
    path = tmp_path / "report.html"
    link = cli("report", private_copy, FIXTURES / "results" / "hasty", "--out", path).out.split()[-1]
    assert "secret" not in everything_in(path)
    assert not shows_photograph(visit(path, "#image=000100"))
    page = visit(link)
    page.locator(".tile").first.click()
    assert shows_photograph(page)
    assert "secret" not in page.url
    assert shows_photograph(visit(path, "#image=000100"))


@pytest.mark.parametrize("way", ["pick", "paste"])
@pytest.mark.parametrize("embed", [True, False])
def test_a_reader_can_supply_the_photographs(way, embed, visit, tmp_path):
    folder = tmp_path / "secret photos"
    for name, width in (("day/0001.png", 200), ("night/0001.png", 300)):
        (folder / name).parent.mkdir(parents=True)
        Image.new("RGB", (width, 100)).save(folder / name)
    case = scene([B], [B, Detection(1, 0, B, 0.9)], ids=["day/0001", "night/0001"])
    path = write(case.evaluate(), tmp_path, images=folder if embed else False)
    page = visit(path, "#image=night/0001")
    assert not shows_photograph(page)
    assert page.locator(".stage image").count() == int(embed)
    if way == "pick":
        page.set_input_files("[type=file]", folder)
    else:
        page.enter("[name=folder]", tmp_path)
        page.wait_for_selector("text=is not in the folder")
        page.enter("[name=folder]", f'"{folder}"')
    url = page.get_attribute(".stage .photo", "href")
    width = "async (url) => { const photo = new Image(); photo.src = url; await photo.decode(); return photo.width; }"
    assert page.evaluate(width, url) == 300


@pytest.mark.parametrize(("stored", "shown"), [((384, 512), True), ((512, 384), False)])
def test_a_photograph_never_shows_turned_against_its_labels(stored, shown, visit, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # shown turned by a quarter
    Image.new("RGB", stored).save(tmp_path / "000001.jpg", exif=exif)
    page = visit(write(scene([B], [FAR]).evaluate(), tmp_path, images=tmp_path), "#image=000001")
    assert shows_photograph(page) == shown
    assert page.locator(".stage image").count() >= 1


def test_the_first_tiles_have_their_crops_in_the_mailed_file(report, visit):
    page = visit(report)
    for kind in ("", "unfound", "background", "wrong_class"):
        page.choose("kind", kind)
        assert page.locator("#mistakes .tile:has(image[href^='data:'])").count() == len(page.tiles())
    assert page.locator("#audit .tile:has(image[href^='data:'])").count() == len(page.tiles("#audit")) > 0
