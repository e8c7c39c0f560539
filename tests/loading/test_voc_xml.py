import pytest

import vocEval
from tests.scenes import B, scene
from tests.writers import write, xml_object
from vocEval import DataWarning, InputError

DOG = xml_object("dog", B)
BOX = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>10</xmax><ymax>10</ymax></bndbox>"


@pytest.fixture
def load(tmp_path):
    def truth(content, **options):
        write(tmp_path / "xml" / "a.xml", content)
        return vocEval.load_ground_truth(tmp_path / "xml", **options)

    return truth


def wrapped(body):
    return f"<annotation>{body}</annotation>"


@pytest.mark.parametrize(
    "content",
    [
        wrapped(DOG),
        wrapped(f"<size><width>0</width><height>n/a</height></size>{DOG}<object/>"),
        wrapped(xml_object("dog", B, "<difficult/><truncated>?</truncated><pose/>")),
        wrapped(xml_object("dog", B, "<difficult>Unspecified</difficult>")),
        wrapped(f"<object><part><name>head</name>{BOX.replace('10', '5')}</part><name>dog</name>{BOX}</object>"),
        wrapped(
            f"<object><attributes><attribute><name>x</name></attribute></attributes><name>dog</name>{BOX}</object>"
        ),
        wrapped(
            "<object><bndbox><xmax>10</xmax><ymax> 1e1 </ymax><ymin>1.0</ymin><xmin>1</xmin></bndbox>"
            "<name>dog</name></object>"
        ),
        wrapped(f"<object><name>\r\n  <!-- sure? --><![CDATA[dog]]>\r\n</name>{BOX}</object>"),
        wrapped(f"<objects>{DOG}</objects>"),
        "\ufeff" + wrapped(DOG),
        f'\n<?xml version="1.0"?>\n<!DOCTYPE annotation>{wrapped(DOG)}',
        f'<Annotation xmlns="urn:voc">{DOG.replace("xmin", "Xmin")}</Annotation>',
        ('<?xml version="1.0" encoding="utf-16"?>' + wrapped(DOG)).encode("utf-16"),
    ],
)
def test_one_dog_however_it_is_written(content, load):
    truth = load(content)
    assert (truth.class_names, truth.box.tolist(), truth.difficult.tolist()) == (("dog",), [list(B)], [False])


def test_no_objects_fractions_and_true(load):
    assert len(load(wrapped(""))) == 0
    truth = load(wrapped(xml_object("dog", (1, 2, 45.7, 9), "<difficult>True</difficult>")))
    assert (truth.box[0, 2], truth.difficult[0]) == (45.7, True)


def test_a_box_dragged_backwards_warns_also_from_the_cache(load, tmp_path):
    with pytest.warns(DataWarning, match="wrong way round"):
        load(wrapped(xml_object("dog", (10, 1, 1, 10))))
    with pytest.warns(DataWarning, match=r"wrong way round.*a\.xml, object 1"):
        assert vocEval.load_ground_truth(tmp_path / "xml").box.tolist() == [list(B)]


@pytest.mark.parametrize("name", ["狗", "貓狗"])  # the second is in GBK but not in GB2312
def test_chinese(name, load):
    body = wrapped(xml_object(name, B))
    assert load(f'<?xml version="1.0" encoding="gb2312"?>{body}'.encode("gbk")).class_names == (name,)
    assert load(f'<?xml version="1.0" encoding="utf-8"?>{body}', xml_encoding="gbk").class_names == (name,)
    assert load(body.encode("gbk"), xml_encoding="gbk").class_names == (name,)
    with pytest.raises(InputError, match=r"(?s)--xml-encoding gbk.*a\.xml"):
        load(body.encode("gbk"))


def test_gbk_that_happens_to_be_valid_utf8(on_disk, cli):
    saved = on_disk(scene([B], [B], names=["猫"]))
    write(saved.voc / "Annotations/000001.xml", wrapped(xml_object("猫", B)), "gbk")
    assert "--xml-encoding gbk" in cli.error("eval", saved.voc, saved.results)


def test_utf8_xml_beside_gbk_text(on_disk, cli):
    saved = on_disk(scene([B], [B], ids=["照片"], names=["猫"]))
    for path in (saved.voc / "ImageSets/Main/test.txt", saved.results / "comp4_det_test_猫.txt"):
        write(path, path.read_text("utf-8"), "gbk")
    error = cli.error("eval", saved.voc, saved.results)
    assert "test.txt" in error
    assert "--encoding gbk" in error
    assert cli.json("eval", saved.voc, saved.results, "--encoding", "gbk")["classes"]["猫"]["ap_area"] == 1


def test_one_error_lists_all_bad_files(sample, cli):
    folder = sample.voc / "Annotations"
    (folder / "000001.xml").unlink()
    write(folder / "000002.xml", "")
    write(folder / "000003.xml", "dog 1 2 3 4")
    write(folder / "000004.xml", wrapped(xml_object("dog", (1, "abc", 3, 4))))
    write(folder / "000005.xml", wrapped(xml_object("dog", (1, "nan", 3, 4))))
    error = cli.error("eval", sample.voc, sample.results)
    assert all(f"00000{number}.xml" in error for number in range(1, 6))
    assert "ymin 'abc'" in error


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (wrapped("<object><name>ship</name><robndbox><cx>1</cx></robndbox></object>"), "not a number"),
        (wrapped(xml_object("dog", B, "<angle>30</angle>")), "unit is unknown"),
        ("<dataset/>", "not a VOC annotation"),
        ("<annotations><image><box/></image></annotations>", "not a number"),
        (wrapped(f"<outputs><item>{BOX}</item></outputs>"), "boxes outside"),
        (wrapped(f"<object>{BOX}</object>"), "no <name>"),
        (wrapped("<object><name>dog</name></object>"), "no <bndbox>"),
        (wrapped(xml_object("dog", B, BOX)), "several <bndbox>"),
        (wrapped(xml_object("dog", B, "<difficult>maybe</difficult>")), "neither 0 nor 1"),
        (wrapped(xml_object("dog", (0.1, 0.1, 0.5, 0.5))), r"0\.\.1"),
        (
            f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]>' + wrapped(f"<object><name>&e12;</name>{BOX}</object>"),
            "(?i)entity",
        ),
        (wrapped("<a>" * 300 + "</a>" * 300), "limit of 256"),
        (wrapped(" " * (17 << 20)), "limit of 16 MiB"),
    ],
    ids=lambda value: value[:30],
)
def test_refused(content, message, load):
    with pytest.raises(InputError, match=message):
        load(content)


def test_an_external_entity_is_not_read(load, tmp_path):
    other = write(tmp_path / "other.txt", "contents")
    with pytest.raises(InputError, match="entity") as caught:
        load(
            f'<!DOCTYPE a [<!ENTITY x SYSTEM "{other.as_uri()}">]>'
            + wrapped(f"<object><name>a&x;</name>{BOX}</object>")
        )
    assert "contents" not in str(caught.value)


@pytest.mark.parametrize(
    ("first", "second"),
    [("<annotation>", "</annotation>"), ("<annotation/><!--", "--><annotation/>"), (wrapped(DOG) * 2, wrapped(DOG))],
)
def test_files_that_are_only_well_formed_together(first, second, load, tmp_path):
    write(tmp_path / "xml" / "b.xml", second)
    with pytest.raises(InputError, match=r"a\.xml"):
        load(first)
