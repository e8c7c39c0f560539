"""The tables of image attributes and of class groups."""

import pytest

import vocEval
from tests.scenes import scene
from tests.writers import write
from vocEval.loading.groups import read_groups
from vocEval.loading.slices import read_slices

TRUTH = scene([], [], ids=["a", "b"], names=["cat", "dog", "traffic light"]).truth()


@pytest.mark.parametrize(
    "text", ["image,camera\nb.jpg,2\na,1\n", "Cameras\n\ncamera;File Name\n1;img/a.jpg\n;\n2; b\n"]
)
def test_slices(text, tmp_path):
    assert read_slices(write(tmp_path / "s.csv", text), TRUTH) == {"camera": ["1", "2"]}


def test_every_row_and_image_is_accounted_for(tmp_path):
    with pytest.warns(vocEval.DataWarning) as caught:
        assert read_slices(write(tmp_path / "s.csv", "image,camera\na,1\nz,2\n"), TRUTH) == {"camera": ["1", ""]}
    assert [one.message.args[0].code for one in caught] == ["slice_unknown_image", "slice_no_row"]
    with pytest.raises(vocEval.InputError, match="two rows that differ"):
        read_slices(write(tmp_path / "s.csv", "image,camera\na,1\nb,1\na.jpg,2\n"), TRUTH)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.txt", "base: cat dog\nnovel: traffic light\n"),
        ("g.txt", "base：Cat，dog\n\nnovel：traffic_light\n"),
        ("g.yaml", "base: [cat, dog]\nnovel:\n  - traffic light\n"),
        ("g.json", '{"base": ["cat", "dog"], "novel": ["traffic light"]}'),
        ("g.csv", "class,group\ncat,base\ntraffic light,novel\ndog,base\n"),
    ],
)
def test_groups(name, text, tmp_path):
    assert read_groups(write(tmp_path / name, text), TRUTH) == {"base": ["cat", "dog"], "novel": ["traffic light"]}
    with pytest.raises(vocEval.InputError, match="'wolf'"):
        read_groups(write(tmp_path / name, text.replace("dog", "wolf")), TRUTH)
