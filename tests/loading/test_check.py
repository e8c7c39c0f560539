"""`voceval check` on every set of a data set."""

from tests.projects import LEFT, PICTURE, RIGHT, xml

DOG = xml(("dog", LEFT))


def places(record):
    return {one["code"]: one["places"] for one in record["problems"]}


def test_each_kind_of_fault_is_found_with_every_place(project):
    many = [f"out{number}" for number in range(15)]
    annotations = {
        "ok": DOG,
        "typo": xml(("dgo", LEFT)),
        "wrongsize": DOG,
        "nophoto": DOG,
        "neardup": xml(("dog", LEFT), ("dog", (22, 11, 60, 50))),
        "twice": xml(("dog", LEFT), ("dog", LEFT), ("dog", RIGHT)),
        "twoclass": xml(("dog", LEFT), ("cat", LEFT)),
    } | dict.fromkeys(many, xml(("dog", (10, 10, 900, 60))))
    project({f"VOC/Annotations/{name}.xml": text for name, text in annotations.items()})
    project({f"VOC/JPEGImages/{name}.jpg": PICTURE for name in [*annotations, "noxml"] if name != "nophoto"})
    for number, path in enumerate(sorted((project.root / "VOC/JPEGImages").iterdir())):
        path.write_bytes(path.read_bytes() + b"x" * number)  # No picture is a copy of another.
    project({"VOC/JPEGImages/wrongsize.jpg": (100, 200), "VOC/ImageSets/Main/train.txt": "\n".join(["ok", *many])})
    project({"VOC/ImageSets/Main/test.txt": "\n".join(name for name in annotations if name not in many)})

    found = places(project.json("check VOC"))
    assert len(found.pop("outside_image")) == 15
    right = {
        "class_slip": "'dgo'",
        "wrong_size": "wrongsize",
        "missing_picture": "nophoto",
        "unannotated_picture": "noxml",
        "near_duplicate": "neardup",
        "labelled_twice": "twice",
        "two_classes": "twoclass",
        "in_two_sets": "'ok' of train is in test",
    }
    assert {code: [right[code] in place for place in own] for code, own in found.items()} == {
        code: [True] for code in right
    }


def test_a_copy_of_a_picture_in_another_set(project):
    labels = {f"labels/{name}.txt": "0 0.5 0.5 0.2 0.2" for name in ("train/a", "train/b", "val/c")}
    pictures = {"images/train/a.jpg": (50, 50), "images/train/b.jpg": PICTURE, "images/val/c.jpg": PICTURE}
    project(labels | pictures | {"data.yaml": "train: images/train\nval: images/val\nnames: [dog]"})
    assert places(project.json("check data.yaml")) == {"in_two_sets": ["image 'c' of val is in train as 'b'"]}


def test_an_error_in_another_set_does_not_stop_the_scoring(project, cli):
    project({"VOC/Annotations/a.xml": DOG, "VOC/Annotations/b.xml": "", "det/a.txt": "dog 0.2 21 11 60 50"})
    project({"VOC/ImageSets/Main/test.txt": "a", "VOC/ImageSets/Main/train.txt": "b\nc"})
    record = project.json("check VOC det")
    assert (record["ok"], [one["code"] for one in record["problems"]]) == (True, ["outside_split"] * 2)
    run = cli("check", "VOC")
    assert (run.status, "b.xml" in run.out, "c.xml" in run.out) == (2, True, True)


def test_the_truth_is_checked_when_the_results_cannot_be_found(project, cli):
    project({"xml/a.xml": DOG, "xml/b.xml": ""})
    run = cli("check", "xml", "nowhere")
    assert (run.status, "b.xml" in run.out, "nowhere" in run.out) == (2, True, True)


def test_what_is_left_out_is_counted_on_its_own_side(project, cli):
    project({"VOC/Annotations/a.xml": xml(("dog", LEFT), ("cat", RIGHT)), "det/a.txt": "dog 0.2 21 11 60 50"})
    read = project.json("check VOC det --only dog")["read"]
    assert (len(read["truth"]["left_out"]), read["detections"]["left_out"]) == (1, [])
    assert read == project.json("eval VOC det --only dog")["read"]
    assert cli("check", "VOC", "det", "--only", "dog").out.count("of classes that are not scored") == 1
