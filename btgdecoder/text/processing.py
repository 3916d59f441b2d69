"""Everything between a user's lines and the search's words, in both directions."""

from __future__ import annotations

import string
from collections.abc import Container, Sequence
from typing import cast

from btgdecoder.text.accelerators import take_accelerator
from btgdecoder.text.escaping import unescape
from btgdecoder.text.input.glossary import Glossary
from btgdecoder.text.input.markup import read_markup
from btgdecoder.text.input.preparing import RawSource, prepare_line
from btgdecoder.text.input.unknown import segment_unknown
from btgdecoder.text.output.casing import CasingModel, load_casing
from btgdecoder.text.output.detokenizing import detokenize
from btgdecoder.text.output.pieces import is_translated, pieces_of
from btgdecoder.text.settings import TextSettings
from btgdecoder.text.source import MAX_SENTENCE_WORDS, Output, Source
from btgdecoder.text.spans import Kind
from btgdecoder.text.tokenizing import model_words
from btgdecoder.text.writing import UNDETERMINED


class TextProcessor:
    """Holds no state between lines, so threads may share one."""

    def __init__(self, settings: TextSettings) -> None:
        self.settings = settings
        self.casing = load_casing(settings.casing) if settings.casing else CasingModel()
        self.glossary = None
        if settings.glossary:
            language, encoding = settings.source_language, settings.glossary_encoding
            self.glossary = Glossary(
                settings.glossary, language, encoding, settings.target_language
            )
        source, target = (each.tag if each else UNDETERMINED for each in settings.writings)
        self.languages = source, target
        is_raw = any(settings.writings)
        self.is_plain = not is_raw and settings.unknown == "copy"  # `finish` only joins the words.
        self._only_splits = not (
            is_raw or settings.glossary or settings.markup or settings.keep_brackets
        )

    def source_words(self, line: str, vocabulary: Container[str] = ()) -> list[str]:
        """The words of a source line, as training makes them or a table's vocabulary has them."""
        line = self._without_markup(line)
        if self.settings.source_language and (source := self.settings.writings[0]):
            return model_words(line, source.tag, "", vocabulary)
        if self.settings.segment:
            return [
                part.text for word in line.split() for part in segment_unknown(word, vocabulary)
            ]
        return line.split()

    def target_words(
        self, line: str, source: str = "", vocabulary: Container[str] = (), lowercase: bool = True
    ) -> list[str]:
        """Likewise for a translation of the line `source`."""
        line, language = self._unescaped(line), self.settings.target_language
        if language is None:
            return line.split()
        return model_words(line, language, source, vocabulary, lowercase)

    def obeys_glossary(self, line: str, translation: str) -> bool:
        source, _ = self.settings.writings
        if not (self.glossary and source):
            return True
        terms = self.glossary.find(take_accelerator(line)[0], [])
        written = take_accelerator(translation)[0].casefold()
        return all(term.text.casefold() in written for term in terms)

    def prepare(self, line: str, known: Container[str]) -> list[Source]:
        """The sentences of a line. `known` holds the words with a table entry of their own."""
        if self._only_splits and len(words := self.source_words(line, known)) <= MAX_SENTENCE_WORDS:
            return [Source(words)] if words else []
        abbreviations = self.casing.abbreviations
        return list(prepare_line(line, known, self.settings, self.glossary, abbreviations))

    def finish(self, line: str, sources: Sequence[Source], outputs: Sequence[Output]) -> str:
        """The translation of a line, from those of the sentences that `prepare` gave."""
        source, target = self.settings.writings
        sentences = list(zip(cast(Sequence[RawSource], sources), outputs))
        if target is None:
            words = (word for each in sentences for word in self._tokens(*each, bool(source)))
            return " ".join(filter(None, words))
        copies = self.settings.unknown == "copy"
        if source and not any(is_translated(*each, copies) for each in sentences):
            return self._without_markup(line)
        pieces = [piece for each in sentences for piece in pieces_of(*each, self._show_unknown)]
        if not sentences:
            return ""
        (first, _), (last, _) = sentences[0], sentences[-1]
        text = detokenize(pieces, self.casing, target, first.accelerator)
        return first.spans[0].before + text + last.spans[-1].after

    def _tokens(self, sentence: RawSource, output: Output, is_raw: bool) -> list[str]:
        words = list(output.words)
        for position in output.copied:
            words[position] = self._show_unknown(words[position])
        for index, position in output.forced.items() if is_raw else ():
            start, _, target = sentence.forced[index]
            if (span := sentence.spans[start]).kind is Kind.CODE:
                words[position : position + len(target)] = [span.text] + [""] * (len(target) - 1)
        return words

    def _without_markup(self, line: str) -> str:
        if self.settings.markup:
            return read_markup(line, self.settings.escaped).text
        return self._unescaped(line)

    def _unescaped(self, line: str) -> str:
        return unescape(line) if self.settings.escaped else line

    def _show_unknown(self, word: str) -> str:
        if self.settings.unknown == "drop_words":  # As in Moses, which keeps numbers.
            return word if any(digit in word for digit in string.digits) else ""
        return {"copy": word, "mark": f"⟦{word}⟧", "drop": ""}[self.settings.unknown]
