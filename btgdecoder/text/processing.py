"""Everything between a user's lines and the search's words, in both directions."""

from __future__ import annotations

import string
from collections.abc import Container, Iterator, Sequence
from typing import cast

from btgdecoder.text.escaping import unescape
from btgdecoder.text.input.glossary import Glossary
from btgdecoder.text.input.markup import read_markup
from btgdecoder.text.input.preparing import RawSource, prepare_line
from btgdecoder.text.output.casing import CasingModel, load_casing
from btgdecoder.text.output.detokenizing import Piece, detokenize
from btgdecoder.text.settings import TextSettings
from btgdecoder.text.source import MAX_SENTENCE_WORDS, Output, Source
from btgdecoder.text.spans import Span
from btgdecoder.text.tokenizing import is_chinese, tokenize


class TextProcessor:
    """Holds no state between lines, so threads may share one."""

    def __init__(self, settings: TextSettings) -> None:
        self.settings = settings
        self._casing = load_casing(settings.casing) if settings.casing else CasingModel()
        self.glossary = None
        if settings.glossary:
            language, encoding = settings.source_language, settings.glossary_encoding
            self.glossary = Glossary(
                settings.glossary, language, encoding, settings.target_language
            )
        self._only_splits = not (
            settings.source_language
            or settings.target_language
            or settings.glossary
            or settings.markup
            or settings.keep_brackets
        )

    @property
    def is_plain(self) -> bool:
        """Whether `finish` only joins the words with spaces."""
        return self.settings.target_language is None and self.settings.unknown == "copy"

    def source_words(self, line: str) -> list[str]:
        """The words of a source line, as training makes them."""
        if self.settings.markup:
            line = read_markup(line, escaped=False).text
        return self._words(line, self.settings.source_language)

    def target_words(self, line: str) -> list[str]:
        """The words of a reference, as training makes them."""
        return self._words(line, self.settings.target_language)

    def prepare(self, line: str, known: Container[str]) -> list[Source]:
        """The sentences of a line. `known` holds the words with a table entry of their own."""
        if self._only_splits and len(words := self.source_words(line)) <= MAX_SENTENCE_WORDS:
            return [Source(words)] if words else []
        return list(prepare_line(line, known, self.settings, self.glossary))

    def finish(self, sources: Sequence[Source], outputs: Sequence[Output]) -> str:
        """One line from the translations of the sentences that `prepare` gave."""
        language = self.settings.target_language
        if language is None:
            words = (
                self._show_unknown(word) if position in output.copied else word
                for output in outputs
                for position, word in enumerate(output.words)
            )
            return " ".join(filter(None, words))

        pieces: list[Piece] = []
        for sentence, output in zip(cast(Sequence[RawSource], sources), outputs):
            if found := [piece for piece in self._pieces(sentence, output) if piece.text]:
                found[0].starts_sentence = not sentence.continues
                pieces += found
        return detokenize(pieces, self._casing, is_chinese(language))

    def _words(self, line: str, language: str | None) -> list[str]:
        line = unescape(line) if self.settings.escaped else line
        return tokenize(line, language) if language else line.split()

    def _show_unknown(self, word: str) -> str:
        if self.settings.unknown == "drop_words":  # As in Moses, which keeps numbers.
            return word if any(digit in word for digit in string.digits) else ""
        return {"copy": word, "mark": f"⟦{word}⟧", "drop": ""}[self.settings.unknown]

    def _pieces(self, sentence: RawSource, output: Output) -> Iterator[Piece]:
        forced = {position: sentence.forced[index] for index, position in output.forced.items()}
        repeated = _repeated_words(sentence, output)
        stops = {target for source, target in output.alignment if sentence.words[source] == "。"}
        position = 0
        while position < len(output.words):
            word = output.words[position]
            if position in forced:
                span = sentence.spans[forced[position].start]
                yield Piece(word, span.text, span)
                position += len(forced[position].target) - 1
            elif position in output.copied:
                span = sentence.spans[output.copied[position]]
                yield Piece(word, self._show_unknown(span.text), span)
            elif output.written.get(position, word) != word:
                yield Piece(word, output.written[position], is_cased=True)
            elif position in repeated:
                yield Piece(word, repeated[position].text, repeated[position])
            else:
                yield Piece(word, word, ends_sentence=word == "." and position in stops)
            position += 1


def _repeated_words(sentence: RawSource, output: Output) -> dict[int, Span]:
    """The target words that the table translated as themselves, and how the input spelt them."""
    repeated = {}
    for source, target in output.alignment:
        span = sentence.spans[source]
        # A capital at the start of a sentence says nothing about the word.
        telling = span.text != span.words[0] and (source > 0 or not span.text.istitle())
        same = span.target is None and span.words[0] == output.words[target]
        if same and (telling or not span.text[0].isalpha()):
            repeated[target] = span
    return repeated
