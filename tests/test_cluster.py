"""A real Dask cluster on loopback."""

import os
import socket

import numpy as np
import pytest

import vocEval
from tests import writers
from tests.conftest import FIXTURES
from tests.scenes import seeded

distributed = pytest.importorskip("distributed", reason="Dask is not installed")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        cluster.get_client() as client,
    ):
        yield client


@pytest.fixture
def tied(on_disk, tmp_path):
    saved = on_disk(seeded(images=60, digits=1, names="abcdefg"))
    for part in range(5):
        writers.table(
            tmp_path / "parts" / f"part-{part}.parquet",
            saved.truth,
            saved.found.select(np.arange(part, len(saved.found), 5)),
        )
    return saved


@pytest.mark.parametrize("form", [*writers.RESULTS, "parts"])
def test_the_command_gives_the_local_result(form, client, tied, tmp_path, cli):
    path = tmp_path / "parts" if form == "parts" else writers.RESULTS[form](tmp_path, tied.truth, tied.found)
    args = [
        "eval",
        tied.voc,
        path,
        "--classes",
        writers.write(tmp_path / "n.names", "\n".join("abcdefg")),
        "--iou",
        0.5,
        0.7,
    ]
    assert cli.json(*args, "--scheduler", client.scheduler.address) == cli.json(*args)


@pytest.mark.parametrize("protocol", ["coco", "ultralytics"])
def test_second_choices_give_the_local_result(protocol, client, tied, tmp_path, cli):
    args = ["eval", tied.voc, tmp_path / "parts", "--protocol", protocol]
    remote = cli.json(*args, "--scheduler", client.scheduler.address)
    assert remote == cli.json(*args)
    assert remote[protocol]


def test_rotated_boxes_give_the_local_result(client, cli):
    args = ["eval", FIXTURES / "rotated" / "labelTxt", FIXTURES / "rotated" / "results" / "askew"]
    remote = cli.json(*args, "--scheduler", client.scheduler.address)
    assert remote["protocol"] == "dota"
    assert remote["classes"] == cli.json(*args)["classes"]


def test_curves_and_diagnosis(client, tied, tmp_path):
    tied.found.box[:] = tied.found.box[:, [1, 0, 3, 2]]
    path = writers.table(tmp_path / "swapped.parquet", tied.truth, tied.found)
    with pytest.warns(vocEval.DataWarning, match="swapped"):
        remote = vocEval.evaluate_on_cluster(client, tied.voc, path)
    truth = vocEval.load_ground_truth(tied.voc)
    with pytest.warns(vocEval.DataWarning, match="swapped"):
        local = vocEval.evaluate(truth, vocEval.load_detections(path, truth))
    assert remote.warnings == local.warnings
    for name in local:
        np.testing.assert_array_equal(remote[name].precision, local[name].precision)


class DiesOnce(distributed.WorkerPlugin):
    def __init__(self, marker):
        self.marker = marker

    def transition(self, key, start, finish, **_):
        if "_split" in str(key) and finish == "memory":
            try:
                open(self.marker, "x").close()
            except FileExistsError:
                return
            os._exit(1)


def test_a_worker_dies_midway(client, tied, tmp_path):
    client.register_plugin(DiesOnce(tmp_path / "died"), name="dies")
    remote = vocEval.evaluate_on_cluster(client, tied.voc, tmp_path / "parts")
    client.wait_for_workers(2)
    client.unregister_worker_plugin("dies")
    truth = vocEval.load_ground_truth(tied.voc)
    assert (tmp_path / "died").exists()
    np.testing.assert_array_equal(
        remote.class_ap, vocEval.evaluate(truth, vocEval.load_detections(tmp_path / "parts", truth)).class_ap
    )


@pytest.mark.parametrize("bad", ["results/comp4_det_test_c.txt", "VOC2007/Annotations/000007.xml"])
def test_a_bad_file_gives_the_local_error(bad, client, tied, tmp_path, cli):
    writers.write(tmp_path / bad, "000001 0.5 1 2 3 4\n000002 0.5 1\n")
    error = cli.error("eval", tied.voc, tied.results, "--scheduler", client.scheduler.address)
    assert error == cli.error("eval", tied.voc, tied.results)
    assert bad.rpartition("/")[2] in error


def test_an_unreachable_scheduler(sample, cli, monkeypatch):
    monkeypatch.setattr("vocEval.cluster.scoring._CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:  # bound but not listening, so that the port is ours and refuses
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert f"cannot reach a Dask scheduler at {address}" in cli.error(
            "eval", sample.voc, sample.results, "--scheduler", address
        )
