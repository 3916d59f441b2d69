"""Translations as JSON lines."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from btgdecoder.rescoring.hypothesis import Hypothesis, Node
from btgdecoder.translating.translation import Translation

VERSION = 1
# JSON allows these raw in strings, but many readers would end the line at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def json_line(line: str, translations: Sequence[Translation]) -> str:
    first, *others = map(_translation, translations)
    record = {
        "version": VERSION,
        "source": line,
        **first,
        "unknown_words": translations[0].unknown_words,
        "alternatives": others,
    }
    return json.dumps(record, ensure_ascii=False).translate(_LINE_BREAKS) + "\n"


def _translation(translation: Translation) -> dict[str, Any]:
    return {
        "text": translation.text,
        "score": translation.score,
        "features": translation.features,
        "origin": translation.origin,
        "confidence": round(translation.confidence, 3),
        "words_to_check": translation.words_to_check,
        "sentences": list(map(_sentence, translation.sentences)),
    }


def _sentence(sentence: Hypothesis) -> dict[str, Any]:
    return {
        "source_words": list(sentence.source_words),
        "target_words": sentence.words,
        "phrases": [{"source": node.source, "target": node.target} for node in sentence.phrases],
        "alignment": sentence.alignment,
        "tree": list(map(_node, sentence.tree)),
    }


def _node(node: Node) -> dict[str, Any]:
    shown: dict[str, Any] = {"kind": node.kind, "source": node.source, "target": node.target}
    shown["reordering"] = node.features["reordering"]
    if node.children:
        return shown | {"children": node.children}
    return shown | {"translation": node.features["translation"]}
