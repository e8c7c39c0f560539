"""The Chinese of the plots and the sections, and the translation of notices."""

import ast
import string
from pathlib import Path

import vocEval
from tests.scenes import seeded
from vocEval.core import scores
from vocEval.errors import Notice
from vocEval.output import words
from vocEval.output.comparison import comparison_sections
from vocEval.output.sections import sections
from vocEval.output.sections.takeaways import FIX_PHRASES, takeaways
from vocEval.output.words import Words


def slots(text):
    return {slot for _, slot, _, _ in string.Formatter().parse(text)} - {None}


def written_phrases():
    for path in [*Path(words.__file__).parent.rglob("*.py"), Path(scores.__file__)]:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            is_phrase = isinstance(node, ast.Call) and ast.unparse(node.func) in ("words", "writer.words")
            if is_phrase and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value


def test_every_phrase_has_a_translation_with_the_same_slots():
    phrases = {*written_phrases(), *(phrase for pair in FIX_PHRASES.values() for phrase in pair)}

    def recording(phrase, **slots):
        phrases.add(phrase)
        return phrase

    result, choices = seeded().evaluate(), {"slices": {"a": [0, 1] * 15}, "groups": {"b": ["dog"]}}
    sections(vocEval.analyze(result, **choices), recording)
    takeaways(vocEval.analyze(result), recording)
    comparison_sections(vocEval.compare([result, result], **choices), recording)

    chinese = words.catalogue("zh")
    assert len(phrases) > 100
    assert phrases - set(chinese) == set()
    assert [phrase for phrase in phrases if slots(phrase) != slots(chinese[phrase])] == []


def test_a_notice_is_translated_by_its_code_with_its_places_and_inner_notices():
    inner = Notice("narrow_intervals", "Any wording.", replicates=100, images=20, places=["a {0}", "b"], total=5)
    outer = Notice("of_result_set", "{name}: {warning}", name="{x}", warning=inner)
    assert (
        Words("zh").message(outer)
        == "{x}：重采样不足 100 次或图片不足 20 张时，置信区间偏窄，不可尽信。共 5 处：a {0}; b；另有 3 处"
    )
    assert Words("en").message(outer) == outer
    assert Words("zh").message(Notice("unheard_of", "As {it} is.", it="it")) == "As it is."
    assert Words("zh").message("Plain {text}.") == "Plain {text}."
