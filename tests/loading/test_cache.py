import os
import subprocess
import sys
import time

import pytest

import vocEval
from tests.conftest import voc_paths
from tests.scenes import seeded
from tests.writers import voc_truth, write


@pytest.fixture
def load(sample, tmp_path):
    time.sleep(0.06)  # files this fresh are known by their contents as well

    def boxes(voc=sample.voc, split=None):
        return vocEval.load_ground_truth(voc, split, cache_dir=tmp_path / "cache").box.tolist()

    return boxes


def test_a_warm_cache_parses_nothing(load, monkeypatch):
    cold = load()
    monkeypatch.setattr("vocEval.formats.voc_xml.read", None)
    assert load() == cold


@pytest.mark.skipif(os.name != "posix", reason="only POSIX records the time of any change")
def test_an_edit_that_keeps_size_and_time(load, sample):
    path, before = sample.voc / "Annotations" / "000001.xml", load()
    stamp = path.stat()
    path.write_bytes(
        path.read_bytes()
        .replace(b"<xmin>", b"<ymin>")
        .replace(b"</xmin><ymin>", b"</ymin><xmin>")
        .replace(b"</ymin><xmax>", b"</xmin><xmax>")
    )
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    time.sleep(0.06)
    assert path.stat().st_size == stamp.st_size
    with pytest.warns(vocEval.DataWarning, match="wrong way round"):
        assert load()[0] != before[0]


def test_an_edit_within_one_tick_of_the_clock(sample, monkeypatch):
    path, real = sample.voc / "Annotations" / "000001.xml", os.stat
    frozen, now = path.stat(), time.time_ns()
    monkeypatch.setattr(
        os, "stat", lambda name, **more: frozen if os.path.basename(name) == path.name else real(name, **more)
    )
    monkeypatch.setattr(time, "time_ns", lambda: min(now, frozen.st_mtime_ns + 1000))
    assert "cow" not in vocEval.load_ground_truth(sample.voc).class_names
    path.write_bytes(path.read_bytes().replace(b"dog", b"cow").replace(b"cat", b"cow"))
    assert "cow" in vocEval.load_ground_truth(sample.voc).class_names


def test_splits_and_data_sets_share_a_folder(load, sample, tmp_path):
    other = seeded(1).truth()
    write(sample.voc / "ImageSets/Main/val.txt", "000001\n")
    voc_truth(tmp_path / "other", other)
    for _ in range(2):
        assert load() == sample.truth.box.tolist()
        assert load(split="val") == sample.truth.box[sample.truth.image == 0].tolist()
        assert load(tmp_path / "other") == other.box.tolist()


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:-600] + b"\1" * 600])
def test_a_damaged_entry_is_rebuilt_silently(damage, load, tmp_path, recwarn):
    right = load()
    (entry,) = (tmp_path / "cache").iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    assert (load(), entry.read_bytes(), len(recwarn)) == (right, whole, 0)


def test_an_entry_of_another_version_is_rebuilt(load, tmp_path, monkeypatch):
    right = load()
    (entry,) = (tmp_path / "cache").iterdir()
    old = entry.read_bytes()
    monkeypatch.setattr("vocEval.loading.cache._LAYOUT", -1)
    assert load() == right
    assert entry.read_bytes() != old


def test_another_tools_cache_is_left_alone(sample, tmp_path):
    theirs = write(tmp_path / "cache" / "annots.pkl", b"not even a pickle")
    ap = vocEval.voc_eval(*voc_paths(sample.voc, sample.results), "dog", theirs.parent)[2]
    assert (ap, theirs.read_bytes()) == (sample.scene.evaluate()["dog"].ap_area, b"not even a pickle")


def test_nothing_needs_write_access(load, sample, tmp_path):
    write(tmp_path / "cache", "a file, which not even root can use as a folder")
    before = sorted(sample.voc.rglob("*"))
    assert load() == sample.truth.box.tolist()
    assert sorted(sample.voc.rglob("*")) == before


def test_eight_processes_and_one_is_killed_while_writing(load, sample, tmp_path):
    code = (
        "import os, sys, vocEval; {}print(vocEval.load_ground_truth(sys.argv[1], cache_dir=sys.argv[2]).box.tolist())"
    )
    dies = (
        "os.replace = lambda *_: os._exit(9); import vocEval.loading.cache as c; c.CacheEntry.load = lambda _: None; "
    )
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", code.format(dies * (n == 0)), sample.voc, tmp_path / "cache"],
            stdout=subprocess.PIPE,
            text=True,
        )
        for n in range(8)
    ]
    assert [process.communicate()[0] for process in processes] == ["", *[f"{sample.truth.box.tolist()}\n"] * 7]
    assert load() == sample.truth.box.tolist()
