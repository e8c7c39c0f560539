"""Programs that follow an earlier release's docs keep working, and the files that it wrote keep their meaning."""

import json
import os
import pickle
import subprocess

import pytest

from tests.conftest import ROOT
from tests.test_docs import run_page

OLD = ROOT / "tests" / "releases" / "0.1.0"
# Since 0.2.0, bare corners are in the frame of the ground truth. Beside COCO's, this example's box is a pixel off.
OTHER_FRAME = "voceval eval coco.json per-image --iou 0.99"


@pytest.mark.parametrize("page", sorted((OLD / "examples").iterdir()), ids=lambda page: page.name)
def test_old_examples(page, request):
    """The layout of a table may change. The lines that scripts search for may not."""
    printed = run_page(page, request, compared="mAP = |Mean AP = |VOC07|Results:|~~~")
    if page.name == "formats.md":
        assert [line for line, out in printed.items() if "mAP = 1.0000" not in out] == [OTHER_FRAME]


@pytest.fixture
def out(checkout, cli):
    """What this release writes for the command that wrote the old files."""
    run = cli("eval", "fixtures/VOCdevkit", "fixtures/results/steady", "--iou", 0.5, 0.75, "--out", "out")
    assert run.status == 0, run.err
    return checkout / "out"


def test_an_old_pickle_opens_and_equals_a_new_one(out):
    old, new = (pickle.loads((folder / "car_pr.pkl").read_bytes()) for folder in (OLD, out))
    assert old["ap"] == pytest.approx(0.7872, abs=5e-5)
    assert new.keys() == old.keys()
    assert new["ap"] == pytest.approx(old["ap"], abs=1e-12)
    for key in ("rec", "prec"):
        assert (type(new[key]), new[key].dtype, new[key].tolist()) == (type(old[key]), "float64", old[key].tolist())
        assert new[key].flags.writeable


def leaves(value, path=()):
    """Each number and text in a JSON value, with the keys that lead to it."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def test_old_json_opens_and_every_key_keeps_its_value(out):
    old, new = (json.loads((folder / "voceval.json").read_bytes()) for folder in (OLD, out))
    assert old["format"] == 1
    assert new.keys() >= old.keys()
    present = dict(leaves(new))
    for path, value in leaves(old):
        if path[0] == "inputs" and isinstance(value, str):  # These are paths and sentences, which may be reworded.
            assert isinstance(present[path], str), path
        else:
            assert present[path] == pytest.approx(value, abs=1e-12), path


def test_a_new_pickle_names_no_module_that_only_one_numpy_has(out):
    content = (out / "car_pr.pkl").read_bytes()
    assert b"numpy._core" not in content and b"numpy.core" not in content


def test_a_new_pickle_opens_under_numpy_1_24(out):
    python = os.environ.get("VOCEVAL_TEST_OLD_PYTHON")
    if not python:
        pytest.skip("VOCEVAL_TEST_OLD_PYTHON does not name a Python with NumPy 1.24")
    program = (
        "import json, pickle, sys, numpy; curve = pickle.load(sys.stdin.buffer); "
        "print(json.dumps([numpy.__version__, curve['rec'].tolist(), curve['prec'].tolist(), curve['ap']]))"
    )
    content = (out / "car_pr.pkl").read_bytes()
    done = subprocess.run([python, "-I", "-c", program], input=content, capture_output=True)
    assert done.returncode == 0, done.stderr
    version, *values = json.loads(done.stdout)
    curve = pickle.loads(content)
    assert version.startswith("1.24.")
    assert values == [curve["rec"].tolist(), curve["prec"].tolist(), curve["ap"]]
