import importlib.util
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vocEval
from tests.scenes import FAR, B, scenes, seeded
from vocEval import Evaluator, InputError

needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="torch is not installed")

HIT = {"boxes": [B], "labels": [0], "scores": [0.9]}
TARGET = {"boxes": [B], "labels": [0]}


def as_dicts(case, ids=None):
    predictions, targets = [], []
    for image in range(len(case.ids)):
        found, objects = ([one for one in boxes if one.image == image] for boxes in (case.detections, case.objects))
        named = {} if ids is None else {"image_id": ids[image]}
        predictions.append(
            {
                "boxes": [d.box for d in found],
                "labels": [d.label for d in found],
                "scores": [d.score for d in found],
                **named,
            }
        )
        targets.append(
            {
                "boxes": [o.box for o in objects],
                "labels": [o.label for o in objects],
                "difficult": [o.difficult for o in objects],
                **named,
            }
        )
    return predictions, targets


def by_image(case):
    return case._replace(detections=sorted(case.detections, key=lambda one: one.image))


@given(scenes(), st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2))), st.booleans())
def test_any_split_and_order_gives_the_result_of_evaluate(case, repeats, loaded):
    predictions, targets = as_dicts(case, case.ids if loaded else [2, 10, 11])
    parts = [Evaluator(case.truth() if loaded else case.names) for _ in range(3)]
    for image, part in [*repeats, *((image, 2 - image) for image in range(3))]:
        parts[part].update(predictions[image : image + 1], None if loaded else targets[image : image + 1])
    merged = parts[0].merge(pickle.loads(pickle.dumps(parts[1]))).merge(parts[2])
    np.testing.assert_array_equal(merged.compute().aps, by_image(case).evaluate().aps)


@pytest.mark.parametrize(
    ("form", "box"), [("xyxy", (0, 0, 10, 10)), ("xywh", (0, 0, 10, 10)), ("cxcywh", (5, 5, 10, 10))]
)
def test_box_formats(form, box):
    evaluator = Evaluator(["dog"], box_format=form)
    evaluator.update([HIT | {"boxes": [box]}], [TARGET | {"boxes": [box]}])
    assert evaluator.compute().detections.box.tolist() == [list(B)]


@pytest.mark.parametrize("names", [{2: "dog", 1: "cat"}, ["N/A", "cat", "dog", "N/A"]])
def test_names_by_label(names):
    evaluator = Evaluator(names)
    evaluator.update([HIT | {"labels": [2]}], [TARGET | {"labels": [2]}])
    assert evaluator.compute()["dog"].ap == 1


def test_labels_off_by_one_against_a_loaded_truth(sample):
    evaluator = Evaluator(["dog", "traffic light", "cat"], truth=sample.truth)
    evaluator.update(as_dicts(sample.scene, sample.scene.ids)[0])
    with pytest.warns(vocEval.DataWarning, match="off by one"):
        evaluator.compute()


def test_background_is_skipped():
    evaluator = Evaluator(["__background__", "dog"])
    evaluator.update([{"boxes": [FAR, B], "labels": [0, 1], "scores": [0.9, 0.8]}], [{"boxes": [B], "labels": [1]}])
    assert evaluator.compute().as_dict("val/") == {
        "val/map": 1,
        "val/map_11point": 1,
        "val/map_area": 1,
        "val/ap/dog": 1,
    }


@pytest.mark.parametrize(
    ("prediction", "target", "message"),
    [
        (HIT | {"labels": [1]}, TARGET, r"predictions\[1\]: labels must index the 1 class_names"),
        (HIT, TARGET | {"labels": [-1]}, r"targets\[1\]: labels"),
        (HIT | {"scores": [np.nan]}, TARGET, "finite"),
        (TARGET, TARGET, "'scores' is missing"),
        (HIT | {"image_id": 3}, TARGET, "to all or to none"),
        (HIT | {"image_id": 3}, TARGET | {"image_id": 4}, "its target has 4"),
    ],
)
def test_a_refused_batch_changes_nothing(prediction, target, message):
    evaluator = Evaluator(["dog"])
    evaluator.update([HIT], [TARGET])
    with pytest.raises(InputError, match=message):
        evaluator.update([HIT | {"boxes": [FAR]}, prediction], [TARGET, target])
    assert (len(evaluator), evaluator.compute().map) == (1, 1)


@pytest.mark.parametrize("form", ["voc", "xyxy", "cxcywh"])
def test_relative_boxes(form):
    with pytest.raises(InputError, match=r"0\.\.1"):
        Evaluator(["dog"], box_format=form).update([HIT | {"boxes": [[0.2, 0.2, 0.4, 0.4]]}], [TARGET])


def test_what_is_kept_is_copied():
    evaluator, arrays = (
        Evaluator(["dog"]),
        {key: np.array(value, float if key != "labels" else int) for key, value in HIT.items()},
    )
    evaluator.update([arrays], [TARGET])
    for array in arrays.values():
        array += 100
    assert evaluator.compute().map == 1
    evaluator.reset()
    with pytest.raises(InputError, match="no image"):
        evaluator.compute()


def test_ids_that_repeat_with_other_contents():
    evaluator = Evaluator(["dog"])
    evaluator.update([HIT], [TARGET | {"image_id": 0}])
    with pytest.raises(InputError, match="different targets"):
        evaluator.update([HIT], [{"boxes": [FAR], "labels": [0], "image_id": 0}])
    evaluator.update([HIT | {"scores": [0.8]}], [TARGET | {"image_id": 0}])
    with pytest.warns(vocEval.DataWarning, match="reset"):
        assert evaluator.compute()["dog"].detections == 1


def test_a_loaded_truth(sample):
    evaluator = Evaluator(sample.scene.names, truth=vocEval.load_ground_truth(sample.voc))
    predictions, _ = as_dicts(sample.scene, range(1, 31))
    evaluator.update(predictions[:10])
    with pytest.warns(vocEval.DataWarning, match="Only 10 of the 30"):
        assert evaluator.compute().map_area < sample.map
    with pytest.raises(InputError, match="image_id 99 is not in the ground truth"):
        evaluator.update([HIT | {"image_id": 99}])
    evaluator.update(random.Random(0).sample(predictions, 30))
    result = evaluator.compute()
    assert (result.map_area, result.metric) == (sample.map, "11point")
    assert vocEval.analyze(result).errors.kinds["background"].errors > 0


def test_merging_and_gathering_need_like_evaluators_and_ids():
    evaluator = Evaluator(["dog"])
    with pytest.raises(InputError, match="same class names"):
        evaluator.merge(Evaluator(["dog"], iou=0.7))
    evaluator.update([HIT], [TARGET])
    with pytest.raises(InputError, match="pads its last batch"):
        evaluator.gather()


def test_torch_is_not_imported():
    code = f"import sys, vocEval; e = vocEval.Evaluator(['a']); e.update([{HIT}], [{TARGET}]); e.compute()"
    code += "; print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


@needs_torch
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_tensors(dtype):
    import torch

    boxes = torch.tensor([B], dtype=getattr(torch, dtype), requires_grad=True) * 1
    prediction = {"boxes": boxes, "scores": [boxes[0, 0]], "labels": torch.tensor([0])}
    empty = {"boxes": torch.zeros(0, 4), "scores": torch.zeros(0), "labels": torch.zeros(0)}
    evaluator = Evaluator(["dog"])
    evaluator.update((prediction, empty), [TARGET | {"image_id": torch.tensor([n])} for n in (7, 8)])
    assert (evaluator.compute().map, evaluator.compute().truth.image_ids) == (0.5, ("7", "8"))


def one_process_of_two(rank, folder):
    import torch.distributed as dist
    from torch.utils.data import DistributedSampler

    dist.init_process_group("gloo", init_method=(folder / "store").as_uri(), rank=rank, world_size=2)
    case = seeded(images=31, digits=1)
    predictions, targets = as_dicts(case, range(31))
    evaluator, nameless = Evaluator(case.names), Evaluator(case.names)
    for image in DistributedSampler(range(31), shuffle=True):
        evaluator.update([predictions[image]], [targets[image]])
    seen = len(evaluator)
    nameless.update([HIT] * rank, [TARGET] * rank)  # only one process is at fault, and both must hear of it
    with pytest.raises(InputError, match="image_id"):
        nameless.gather()
    (folder / f"{rank}.pkl").write_bytes(pickle.dumps((seen, evaluator.gather().compute().aps)))
    dist.destroy_process_group()


@needs_torch
def test_two_processes_with_a_padding_sampler(tmp_path, monkeypatch):
    import torch.multiprocessing

    if sys.platform == "linux":
        monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(one_process_of_two, (tmp_path,), nprocs=2)
    for rank in range(2):
        seen, aps = pickle.loads((tmp_path / f"{rank}.pkl").read_bytes())
        assert seen == 16
        np.testing.assert_array_equal(aps, seeded(images=31, digits=1).evaluate().aps)
