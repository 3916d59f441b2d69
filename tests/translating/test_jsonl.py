"""JSON lines against the plain way: each `Translation` in turn, through `json.dumps`."""

import json

import numpy as np
import pytest

from btgdecoder import Decoder, TranslationMemory
from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.settings import TextSettings
from btgdecoder.translating.jsonl import json_line
from btgdecoder.translating.lines import translate_line
from oracles import btg, stack


def plain_line(line, translations):
    first, *others = map(plain_translation, translations)
    rest = {"unknown_words": translations[0].unknown_words, "alternatives": others}
    text = json.dumps({"version": 1, "source": line, **first, **rest}, ensure_ascii=False)
    return text.replace("\u2028", "\\u2028").encode() + b"\n"


def plain_translation(translation):
    return {
        "text": translation.text,
        "score": translation.score,
        "features": translation.features,
        "origin": translation.origin,
        "confidence": round(translation.confidence, 3),
        "words_to_check": translation.words_to_check,
        "sentences": list(map(plain_sentence, translation.sentences)),
    }


def plain_sentence(sentence):
    return {
        "source_words": list(sentence.source_words),
        "target_words": sentence.words,
        "phrases": [{"source": node.source, "target": node.target} for node in sentence.phrases],
        "alignment": sentence.alignment,
        "tree": list(map(plain_node, sentence.tree)),
    }


def plain_node(node):
    shown = {"kind": node.kind, "source": node.source, "target": node.target}
    shown["reordering"] = node.features["reordering"]
    if node.children:
        return shown | {"children": node.children}
    return shown | {"translation": node.features["translation"]}


@pytest.mark.parametrize(("oracle", "kind"), [(btg, "maxent"), (stack, "distance")])
def test_random_lists_are_written_as_the_plain_way_writes_them(oracle, kind, tmp_path):
    rng = np.random.default_rng(3)
    system = oracle.RandomSystem.make(rng, (kind,), tmp_path).system
    for length in (0, 1, 2, 4, 7):
        line = " ".join(btg.random_sentence(rng, length))
        result = translate_line(system, TextProcessor(TextSettings()), line, 40)
        assert json_line(line, result) == plain_line(line, result.translations())


def test_so_are_raw_lines_with_known_sentences_and_awkward_characters():
    decoder = Decoder(None, ["text.source_language=zh", "text.target_language=en"])
    memory, known = TranslationMemory(), "总统访问了火星。"
    decoder.learn(known, "The president visited Mars.", memory)
    for line in (
        known,
        f"老师访问了火星。{known}布什与沙龙举行了会谈。",
        '貔貅%d 与\u2028"a\\b"%',
        " ",
    ):
        result = decoder.result(line, 20, memory)
        assert json_line(line, result) == plain_line(line, result.translations())


def test_a_sequence_s_span_is_not_read_from_the_steps_that_join(tmp_path):
    rng = np.random.default_rng(3)
    system = stack.RandomSystem.make(rng, ("distance",), tmp_path).system
    line = " ".join(btg.random_sentence(rng, 3))
    result = translate_line(system, TextProcessor(TextSettings()), line, 5)
    (found,) = result.sentences
    found.steps = found.steps.copy()
    found.steps["end"][found.steps["first"] >= 0] = 99
    assert json.loads(json_line(line, result))["sentences"][0]["tree"][0]["source"] == [0, 3]
