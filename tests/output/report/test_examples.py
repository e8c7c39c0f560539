"""The gallery ranks truly and reaches everything, and the rest of the page leads to it."""

import numpy as np
import pytest

import vocEval
from tests import writers
from tests.output.report.pages import INPUTS, fixture_result, write
from tests.reference import Detection, Object
from tests.scenes import Scene, seeded, spaced
from vocEval.analysis.images import false_negatives


def test_every_mistake_is_reached_in_order(report, visit):
    page, result = visit(report), fixture_result()
    truth, detections = result.truth, result.detections
    threshold = float(page.threshold())
    false = np.flatnonzero(vocEval.analyze(result).errors.false_positive & (detections.score >= threshold))
    unfound = np.flatnonzero(false_negatives(result, threshold))
    right = [
        (
            f"{truth.class_names[detections.label[row]]} {detections.score[row]:g}",
            truth.image_ids[detections.image[row]],
        )
        for row in sorted(false, key=lambda row: -detections.score[row])
    ]
    right += [
        (truth.class_names[truth.label[row]], truth.image_ids[truth.image[row]])
        for row in sorted(unfound, key=lambda row: -np.prod(truth.box[row, 2:] - truth.box[row, :2] + 1))
    ]
    tiles = page.all_tiles()
    assert [(tile.title, tile.image) for tile in tiles] == right
    assert [tile.position for tile in tiles] == [f"{n} of {len(right)}" for n in range(1, len(right) + 1)]

    page.choose("order", "reverse")
    assert page.tiles()[0].image == right[-1][1]
    page.choose("order", "image")
    assert page.tiles()[0].image == vocEval.analyze(result).mistakes.worst_images[0].image
    page.enter("#mistakes .pager input", 3)
    assert page.tiles()[0].position == f"25 of {len(right)}"


def test_a_kind_of_error_leads_to_its_examples(report, visit):
    page, answers = visit(report), vocEval.analyze(fixture_result())
    right = answers.mistakes.false_positives | {"missed": answers.errors.kinds["missed"].errors}
    for kind, count in right.items():
        page.click(f"#by-errors a[href*='kind={kind}']")
        assert (page.count(), page.input_value("[data-state=kind]")) == (count, kind)
    page.locator(".fixes a:visible").first.click()
    worst = max(answers.errors.kinds, key=lambda kind: answers.errors.kinds[kind].gain)
    assert {tile.kind for tile in page.tiles()} == {worst.replace("_", " ")}
    assert abs(page.locator("#mistakes").bounding_box()["y"]) < 20


def test_every_cell_of_the_matrix_leads_to_as_many_examples_as_it_says(report, visit):
    page = visit(report, "#threshold=0.3")
    cells = page.locator(".matrix a")
    assert cells.count() > 20
    for cell in cells.all():
        count, title = int(cell.inner_text()), cell.get_attribute("title")
        cell.dispatch_event("click")
        assert (page.count(), page.inner_text(".selection")) == (count, title)
    page.click(".matrix a[title='car detected as house']")
    assert {(tile.title.split()[0], tile.detail.split()[1]) for tile in page.tiles()} == {("house", "car")}


def test_a_count_in_the_class_table_leads_to_its_boxes(report, visit):
    page = visit(report)
    for field in ("tp", "fp", "fn"):
        cell = page.locator(f"#classes tr:has-text('kite') [data-field={field}] a")
        cell.click()
        assert page.count() == int(cell.inner_text())
        assert {tile.title.split()[0] for tile in page.tiles()} == {"kite"}


def test_slices_groups_and_sizes_lead_to_their_examples(visit, cli, tmp_path):
    result = fixture_result()
    ids = result.truth.image_ids
    rows = [f"{name},{'north' if number < 30 else 'south'}" for number, name in enumerate(ids)]
    slices = writers.write(tmp_path / "slices.csv", "\n".join(["image,camera", *rows]))
    groups = writers.write(tmp_path / "groups.json", '{"flying": ["kite", "balloon"], "homes": ["tent", "house"]}')
    assert cli("report", *INPUTS, "--slices", slices, "--groups", groups, "--out", tmp_path).status == 0
    page = visit(tmp_path / "report.html", "#threshold=0.5")

    north = vocEval.evaluate(result.truth.subset(images=ids[:30]), result.detections.subset(images=ids[:30]))
    assert f"{north.map:.4f}" in page.inner_text("#by-slices tr:has-text('north')")
    page.click("#by-slices a:text('north')")
    point = vocEval.analyze(north).thresholds.at(0.5)
    assert page.count() == point.fp + point.fn
    page.click("#by-groups a:text('flying')")
    assert {tile.title.split()[0] for tile in page.all_tiles()} == {"kite", "balloon"}
    page.click("#by-size a:text('small')")
    small = np.prod(result.truth.box[:, 2:] - result.truth.box[:, :2] + 1, axis=1) < 32**2
    assert page.count() == np.count_nonzero(small & false_negatives(result, 0.5))
    assert page.locator("#by-calibration .chart > svg, #compared-slices table").count() == 2


def test_the_comparison_says_who_wins_and_leads_to_what_the_loser_misses(report, visit, cli):
    page = visit(report, "#threshold=0.5")
    difference = cli.json("compare", *INPUTS)["differences"][0]
    low, high = (-value for value in reversed(difference["interval"]))
    assert page.inner_text(".conclusion").startswith("steady wins")
    assert f"steady beats hasty by {-difference['difference']:+.4f} mAP ({low:+.4f} to {high:+.4f})" in page.inner_text(
        ".lead"
    )

    hasty, steady = fixture_result("hasty"), fixture_result("steady")
    lost = false_negatives(hasty, 0.5) & ~false_negatives(steady, 0.5)
    page.click("[data-tab='1']")
    page.click(".differences a:text('house')")
    assert page.inner_text("#mistakes .whose") == "hasty at score ≥ 0.5"
    assert page.count() == np.count_nonzero(lost & (hasty.truth.label == hasty.class_names.index("house")))
    page.locator(".lost a").first.click()
    assert page.count() == np.count_nonzero(lost)


def test_a_detector_compared_with_itself_asks_for_another(report, visit):
    page = visit(report)
    page.choose("second", "steady", card="#comparison")
    assert "two different detectors" in page.inner_text("#comparison")


def test_no_class_on_which_the_winner_loses_is_hidden(visit, tmp_path):
    names, box = [f"class {number}" for number in range(600)], spaced(1)[0]
    objects = [Object(label % 50, label, box) for label in range(600)]

    def finding(labels):
        return Scene(objects, [Detection(label % 50, label, box, 0.9) for label in labels], range(50), names).evaluate()

    page = visit(write({"worse": finding(range(350, 600)), "better": finding(range(350))}, tmp_path))
    assert page.inner_text(".losses").startswith("better is behind on 250 of 600 classes")
    assert page.texts(".differences tr:has(.loss) th") == names[350:]
    assert page.inner_text("#comparison .range") == "1–250 of 600"


def test_six_detectors_are_told_apart(visit, tmp_path):
    result = seeded().evaluate()
    results = {f"run {n}": vocEval.evaluate(result.truth, result.detections.select(np.arange(n, 90))) for n in range(6)}
    page = visit(write(results, tmp_path))
    for attribute in ("stroke", "stroke-dasharray"):
        styles = [line.get_attribute(attribute) for line in page.locator("#curves polyline").all()]
        assert len(set(styles)) == 6
        assert [line.get_attribute(attribute) for line in page.locator("#curves .legend line").all()] == styles
    assert page.texts("#curves .legend span") == sorted(results, key=lambda name: -results[name].map)
    assert page.inner_text(".conclusion").startswith("No clear winner")
    page.choose("second", "run 5", "#comparison")
    assert "run 5" in page.inner_text(".lead")


def test_label_faults_are_those_of_the_audit(visit, tmp_path):
    steady = fixture_result("steady")
    truth = steady.truth.select(np.arange(len(steady.truth)) % 12 > 0)
    findings = vocEval.audit(truth, steady.detections).findings
    page = visit(write(vocEval.evaluate(truth, steady.detections), tmp_path))
    assert page.count("#audit") == len(findings)
    assert [tile.image for tile in page.tiles("#audit")] == [finding.image for finding in findings[:12]]

    missing = [finding for finding in findings if finding.kind == "missing_object"]
    page.choose("fault", "missing_object", "#audit")
    page.locator("#audit .tile").first.click()
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#viewer nav .position") == f"2 of {len(missing)}"
    assert page.inner_text("#viewer h2") == missing[1].image + ".jpg"
    proposed = [float(value) for value in page.locator("#viewer code").first.inner_text().split()]
    assert proposed == pytest.approx(missing[1].proposal.box, abs=0.01)
    assert page.locator(".stage .shape.proposal").count() == 1
