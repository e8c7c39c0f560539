import json
import os
import shutil
import subprocess
import sys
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
settings.register_profile("brief", settings.get_profile("quick"), max_examples=10)
settings.register_profile("long", settings.get_profile("quick"), derandomize=False, max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

# matplotlib reads this when it is imported, which is as soon as the tests are collected.
os.environ["MPLBACKEND"] = "Agg"

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "fixtures"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")

Run = namedtuple("Run", "status out err")
Sample = namedtuple("Sample", "scene truth found voc results map")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["VOCEVAL_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("VOCEVAL_TEST_DATA"):
        pytest.skip("VOCEVAL_TEST_DATA does not name the folder of real data")
    return Path(os.environ["VOCEVAL_TEST_DATA"]).resolve()


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A working folder with the sample data and the tools, as in a clone."""
    shutil.copytree(FIXTURES, tmp_path / "fixtures")
    shutil.copytree(ROOT / "tools", tmp_path / "tools")
    monkeypatch.chdir(tmp_path)
    if sys.platform == "linux":
        monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    return tmp_path


def run_python(*args, env=None, encoding="utf-8", **options):
    """Run Python on this checkout in a process of its own, with `env` added to the environment."""
    paths = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    env = {**os.environ, "PYTHONPATH": paths, "PYTHONIOENCODING": encoding, **(env or {})}
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, *map(str, args)]
    done = subprocess.run(command, env=env, encoding=encoding, errors="replace", **streams | options)
    return Run(done.returncode, done.stdout, done.stderr)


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
