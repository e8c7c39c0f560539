import json
import os
from collections import namedtuple
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests import writers
from tests.scenes import seeded
from vocEval.cli import main

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), derandomize=False, max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "fixtures"

Run = namedtuple("Run", "status out err")
Sample = namedtuple("Sample", "scene truth found voc results map")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["VOCEVAL_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("VOCEVAL_TEST_DATA"):
        pytest.skip("VOCEVAL_TEST_DATA does not name the folder of real data")
    return Path(os.environ["VOCEVAL_TEST_DATA"]).resolve()


class Cli:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *args):
        status = main([str(arg) for arg in args])
        return Run(status, *self._capsys.readouterr())

    def json(self, *args):
        run = self(*args, "--json")
        assert run.status == 0, run.err
        return json.loads(run.out)

    def error(self, *args):
        run = self(*args)
        assert (run.status, run.out) == (2, "")
        return run.err


@pytest.fixture
def cli(capsys):
    return Cli(capsys)


@pytest.fixture
def on_disk(tmp_path):
    def save(scene):
        truth, found = scene.truth(), scene.found()
        voc, results = (
            writers.voc_truth(tmp_path / "VOC2007", truth),
            writers.class_files(tmp_path / "results", truth, found),
        )
        return Sample(scene, truth, found, voc, results, scene.evaluate().map_area)

    return save


@pytest.fixture
def sample(on_disk):
    return on_disk(seeded())


def voc_paths(voc, results):
    """The first three arguments of `voc_eval`."""
    return (
        str(results / "comp4_det_test_{}.txt"),
        str(voc / "Annotations" / "{}.xml"),
        str(voc / "ImageSets" / "Main" / "test.txt"),
    )
