"""Which class a name or an id means."""

import pytest

import vocEval
from tests.projects import LEFT, LEFT_YOLO, PICTURE, RIGHT, RIGHT_YOLO, coco, left_out, results, xml

PETS = {"xml/a.xml": xml(("cat", LEFT), ("dog", RIGHT))}
CAT, DOG = "a 0.2 21 11 60 50\n", "a 0.2 121 11 160 50\n"


def test_a_coco_detector_on_voc_truth(project):
    project({"xml/a.xml": xml(("aeroplane", LEFT), ("diningtable", RIGHT))})
    project({"named/a.txt": "airplane 0.2 21 11 60 50\nDining Table 0.2 121 11 160 50\n"})
    project({"ids/a.txt": f"4 {LEFT_YOLO} 0.2\n60 {RIGHT_YOLO} 0.2\n41 {LEFT_YOLO} 0.9\n"})
    project({"r.json": results(("a", 5, [20, 10, 40, 40]), ("a", 67, [120, 10, 40, 40]), ("a", 90, [0, 0, 9, 9]))})
    for arguments in ("named", "named --classes coco", "ids --classes coco", "r.json --classes coco"):
        record = project.json(f"eval xml {arguments}")
        assert (record["map"], list(record["classes"]), record["warnings"]) == (1, ["aeroplane", "diningtable"], [])
    assert left_out(record, "detections") == {("rows", "detector_only"): 1}


def test_ids_that_may_be_cocos_own_are_asked_about(project):
    project({"xml/a.xml": xml(("dog", LEFT)), "r.json": results(("a", 18, [20, 10, 40, 40]))})
    assert "--classes coco91" in project.error("xml r.json --classes coco")
    assert project.map("xml r.json --classes coco91") == 1


def test_the_truths_own_names_stand(project):
    files = {
        "images/val/a.jpg": PICTURE,
        "labels/val/a.txt": f"0 {LEFT_YOLO}",
        "data.yaml": "val: images/val\nnames: [dog]",
    }
    project(files | {"pred/a.txt": f"16 {LEFT_YOLO} 0.2"})
    assert project.map("data.yaml pred --classes coco") == 1
    assert "--classes coco" in project.error("data.yaml pred")


def test_a_class_that_only_the_list_has_is_outside_every_number(project):
    project({"xml/a.xml": xml(("dog", LEFT)), "det/a.txt": "dog 0.2 21 11 60 50\ncup 0.95 121 11 160 50"})
    truth = vocEval.load_ground_truth("xml", classes=["cup", "dog"])
    by_hand = vocEval.Detections([0, 0], [1, 0], [LEFT, RIGHT], [0.2, 0.95])
    for found in (vocEval.load_detections("det", truth), by_hand):
        result = vocEval.evaluate(truth, found)
        assert (result.class_names, vocEval.analyze(result).thresholds.at(0.2).precision) == (("dog",), 1)


def test_a_mean_over_fewer_classes_says_so(project, cli):
    project(PETS | {"res/cat.txt": "a 0.2 1 1 9 9\n", "res/dog.txt": DOG, "dog.names": "dog"})
    for arguments in ("res --only dog", "res --only dog,", "res/dog.txt", "res --classes dog.names"):
        assert "mAP = 1.0000" in (headline := cli("eval", "xml", *arguments.split()).out.splitlines()[-1])
        assert "1 of 2 classes" in headline
    assert "cat, dog" in project.error("xml res --only wolf")


def test_rename_merges_on_both_sides(project):
    project(PETS | {"res/cat.txt": DOG, "res/Dog.txt": CAT, "det/a.txt": "puppy 0.2 121 11 160 50"})
    record = project.json("eval xml res --rename cat=pet dog=pet")
    assert (record["map"], list(record["classes"]), record["warnings"]) == (1, ["pet"], [])
    assert project.map("xml res --rename cat=dog dog=cat") == 0
    assert project.map("xml det --rename puppy=dog --only dog") == 1
    assert "neither side has" in project.error("xml res --rename wolf=dog")
    assert "OLD=NEW" in project.error("xml res --rename dog")


def test_tables_can_be_renamed_and_cut(project):
    project(PETS | {"res/cat.txt": DOG, "res/dog.txt": CAT})
    truth = vocEval.load_ground_truth("xml").rename({"cat": "pet", "dog": "pet"})
    assert vocEval.evaluate(truth, vocEval.load_detections("res", truth)).map == 1
    dogs = vocEval.load_ground_truth("xml").subset(classes=["dog"])
    assert [count.reason for count in vocEval.load_detections("res", dogs).meta.left_out] == ["other_class"]


def test_a_template_chooses_among_files(project):
    project(
        PETS
        | {"res/no_flip_cat.txt": CAT, "res/no_flip_dog.txt": DOG, "res/flip_cat.txt": DOG, "res/flip_dog.txt": CAT}
    )
    assert "template" in project.error("xml res")
    assert (project.map("xml res/no_flip_{}.txt"), project.map("xml res/flip_%s.txt")) == (1, 0)
    assert "no file fits" in project.error("xml res/other_{}.txt")


def test_an_empty_class_file(project):
    assert (
        project(PETS | {"res/cat.txt": "", "res/dog.txt": DOG}).map("xml res", "empty, and it scores 0. Found 1: 'cat'")
        == 0.5
    )


def test_a_blank_line_in_a_class_list(project):
    project(PETS | {"pred/a.txt": f"0 {LEFT_YOLO} 0.2\n2 {RIGHT_YOLO} 0.2", "a.txt": "cat\n\ndog\nbird"})
    assert "line 2 is empty" in project.error("xml pred --classes a.txt")
    project({"b.txt": "cat\r\r\nbird\r\r\ndog\r\r\n", "c.txt": "cat\nN/A\ndog\nN/A"})
    assert project.map("xml pred --classes b.txt") == project.map("xml pred --classes c.txt") == 1


def test_roboflows_empty_first_category(project):
    objects = [(0, 1, [20, 10, 40, 40]), (0, 2, [120, 10, 40, 40])]
    project(
        {
            "gt.json": coco({0: "a.jpg"}, {0: "pets", 1: "cat", 2: "dog"}, objects, supercategory="pets"),
            "c.txt": "cat\ndog",
        }
    )
    project({"pred/a.txt": f"0 {LEFT_YOLO} 0.2\n1 {RIGHT_YOLO} 0.2", "r.json": results(*objects)})
    assert "--classes" in project.error("gt.json pred")
    assert project.map("gt.json pred --classes c.txt") == project.map("gt.json r.json") == 1


def test_categories_that_count_from_another_number_than_the_truths(project):
    boxes = [20, 10, 40, 40], [120, 10, 40, 40]
    project({"gt.json": coco({0: "a.jpg"}, {0: "cat", 1: "dog"}, [(0, 0, boxes[0]), (0, 1, boxes[1])])})
    project({"r.json": results((0, 1, boxes[0]), (0, 2, boxes[1]))})
    assert "--first-class-id 1" in project.error("gt.json r.json")
    assert project.map("gt.json r.json --first-class-id 1") == 1


def test_an_id_column_indexes_classes_that_are_named_with_numbers(project):
    project(
        {"ds/data.yaml": "names: ['0', '10', '1']", "ds/images/a.jpg": PICTURE, "ds/labels/a.txt": f"1 {LEFT_YOLO}"}
    )
    project(
        {
            "ids.csv": "image,class_id,score,x1,y1,x2,y2\na,1,0.2,20,10,60,50",
            "names.csv": "image,class,score,x1,y1,x2,y2\na,10,0.2,20,10,60,50",
        }
    )
    assert project.map("ds ids.csv") == project.map("ds names.csv") == 1


def test_two_spellings_in_the_results_are_merged_with_a_warning(project):
    project(PETS | {"det/a.txt": "Cat 0.2 21 11 60 50\ncat 0.1 1 1 9 9\ndog 0.2 121 11 160 50"})
    assert project.map("xml det", "'Cat' and 'cat'") == 1


ON_LEFT, ON_RIGHT = [20, 10, 40, 40], [120, 10, 40, 40]


def two_pets(cat, dog, more):
    return coco({1: "a.jpg"}, {cat: "cat", dog: "dog"} | more, [(1, cat, ON_LEFT), (1, dog, ON_RIGHT)])


@pytest.mark.parametrize(("cat", "dog", "fox"), [(0, 1, 2), (1, 2, 3), (1, 3, 7)])
def test_ultralytics_counts_from_one_whatever_the_truths_ids(project, cat, dog, fox):
    found = results(("a", 1, ON_LEFT), ("a", 2, ON_RIGHT), file_name="a.jpg")
    project({"gt.json": two_pets(cat, dog, {fox: "fox"}), "predictions.json": found})
    assert project.map("gt.json predictions.json") == 1


@pytest.mark.parametrize("root", ["pets", "cat"])
def test_roboflows_root_category_is_no_class_id(project, root):
    truth = two_pets(1, 2, {0: root})
    for category in truth["categories"]:
        category["supercategory"] = root if category["id"] else "none"
    project({"gt.json": truth, "c.txt": "cat\ndog", "r.json": results(("a", 0, ON_LEFT), ("a", 1, ON_RIGHT))})
    project(
        {"own.json": results((1, 1, ON_LEFT), (1, 2, ON_RIGHT)), "p/a.txt": f"0 {LEFT_YOLO} 0.2\n1 {RIGHT_YOLO} 0.2"}
    )
    assert "--first-class-id 0" in project.error("gt.json r.json --classes c.txt")
    assert "--classes" in project.error("gt.json p")
    for arguments in ("r.json --classes c.txt --first-class-id 0", "p --classes c.txt", "own.json"):
        assert project.map(f"gt.json {arguments}") == 1


def test_a_tables_ids_may_be_the_coco_truths_own(project):
    project({"d.csv": "image_id,label,score,x,y,w,h\n1,1,0.2,20,10,40,40\n1,2,0.2,120,10,40,40"})
    project({"two.json": two_pets(1, 2, {}), "three.json": two_pets(1, 2, {3: "fox"})})
    assert project.map("two.json d.csv") == 1
    assert "category_id" in project.error("three.json d.csv")
    assert project.map("three.json d.csv --first-class-id 1") == 1


@pytest.mark.parametrize("first", [0, 1])
def test_the_truths_ids_may_count_from_one_too(project, first):
    project({"gt.csv": f"image,class,x1,y1,x2,y2\na,{first},21,11,60,50\na,{first + 1},121,11,160,50"})
    project({"d.csv": "image,class,score,x1,y1,x2,y2\na,1,0.2,21,11,60,50\na,2,0.2,121,11,160,50"})
    project({"c.txt": "cat\ndog\nfox"})
    assert project.map("gt.csv d.csv --classes c.txt --first-class-id 1") == 1


@pytest.mark.parametrize("stale", ["dog", "person\nbicycle\ncar"])
def test_a_list_that_only_lies_near_the_labels_gives_way(project, stale):
    project({"labels/a.txt": f"0 {LEFT_YOLO}\n1 {RIGHT_YOLO}", "labels/classes.txt": stale, "c.txt": "cat\ndog"})
    project({"p/a.txt": f"0 {LEFT_YOLO} 0.2\n1 {RIGHT_YOLO} 0.2"})
    record = project.json("eval labels p --classes c.txt")
    assert (record["map"], list(record["classes"])) == (1, ["cat", "dog"])


def test_a_label_outside_the_data_sets_list_is_located(project):
    project({"labels/a.txt": f"0 {LEFT_YOLO}\n5 {RIGHT_YOLO}", "labels/classes.txt": "cat\ndog"})
    assert "a.txt, line 2" in project({"p/a.txt": f"0 {LEFT_YOLO} 0.2"}).error("labels p")


@pytest.mark.parametrize("twin", ["traffic\xa0light", "traffic  light", "\uff54raffic light"])
def test_names_that_look_alike_are_asked_about(project, twin):
    project({"xml/a.xml": xml(("traffic light", LEFT), (twin, RIGHT)), "res/traffic light.txt": CAT + DOG})
    assert "one class or two" in project.error("xml res")


def test_check_refuses_the_rename_that_eval_refuses(project, cli):
    project(PETS | {"res/cat.txt": CAT, "res/dog.txt": DOG})
    assert "neither side has" in project.error("xml res --rename pupy=dog")
    run = cli("check", "xml", "res", "--rename", "pupy=dog")
    assert (run.status, "neither side has" in run.out + run.err) == (2, True)


def test_signs_tell_class_names_apart(project, cli):
    project({"xml/a.xml": xml(("A+", LEFT), ("A-", RIGHT)), "typo/a.xml": xml(("dog", LEFT), ("dog.", RIGHT))})
    assert "beside" not in cli("check", "xml").out
    assert "beside" in cli("check", "typo").out


def test_a_column_that_only_one_sets_file_has_is_kept(project):
    header, rows = "image,class,x1,y1,x2,y2", "b,dog,21,11,60,50,0\nb,dog,121,11,160,50,1"
    project({"d/train/boxes.csv": f"{header}\na,dog,21,11,60,50", "d/test/boxes.csv": f"{header},difficult\n{rows}"})
    assert project({"res/dog.txt": "b 0.2 21 11 60 50"}).map("d res") == 1


def test_sets_that_number_their_categories_differently_need_a_class_list(project):
    other = coco({1: "b.jpg"}, {1: "dog", 2: "cat"}, [(1, 1, ON_LEFT)])
    project({"d/train/gt.json": other, "d/valid/gt.json": two_pets(1, 2, {}), "c.txt": "cat\ndog"})
    project({"r.json": results(("a", 1, ON_LEFT), ("a", 2, ON_RIGHT))})
    assert "--classes" in project.error("d r.json")
    assert project.map("d r.json --classes c.txt") == 1


def id_table(column, *ids, score=""):
    rows = "".join(f"a,{number},{50 * at + 1},1,{50 * at + 40},40{score}\n" for at, number in enumerate(ids))
    return f"image,{column},x1,y1,x2,y2{',score' if score else ''}\n{rows}"


@pytest.mark.parametrize("column", ["class_id", "label"])
def test_ids_on_both_sides_are_the_names(column, project):
    project({"gt.csv": id_table(column, 0, 1), "same.csv": id_table(column, 0, 1, score=",0.2")})
    assert project.map("gt.csv same.csv") == 1
    project({"high.csv": id_table(column, 1, 2, score=",0.2"), "names.csv": id_table("class", "dog", score=",0.2")})
    assert "--first-class-id 1" in project.error("gt.csv high.csv")
    assert project.map("gt.csv high.csv --first-class-id 1") == 1
    assert "--classes" in project.error("gt.csv names.csv")
    project({"gt.csv": id_table(column, 1, 2)})
    assert "--first-class-id 0" in project.error("gt.csv same.csv")
    assert project.map("gt.csv same.csv --first-class-id 0") == 1


def test_yolos_ids_are_never_cocos_category_ids(project):
    truth = coco({1: "a.jpg"}, {1: "cat", 2: "dog"}, [(1, 2, [20, 10, 40, 40])])
    assert project({"gt.json": truth, "p/a.txt": f"1 {LEFT_YOLO} 0.2\n"}).map("gt.json p") == 1
    truth = coco({1: "a.jpg"}, {0: "pets", 1: "cat", 2: "dog"}, [(1, 2, [20, 10, 40, 40])], supercategory="pets")
    assert "--classes" in project({"gt.json": truth, "c.txt": "cat\ndog"}).error("gt.json p")
    assert project.map("gt.json p --classes c.txt") == 1


def test_ids_that_do_not_count_the_lists_background(project):
    project({"xml/a.xml": xml(("dog", LEFT)), "p/a.txt": f"0 {LEFT_YOLO} 0.2\n", "c.txt": "__background__\ndog"})
    assert "remove it from the list" in project.error("xml p --classes c.txt")
    assert project.map("xml p --classes c.txt --first-class-id 0") == 1
