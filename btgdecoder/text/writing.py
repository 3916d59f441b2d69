"""How each language is written: its script, its quotation marks and its capitals."""

from __future__ import annotations

import functools
import unicodedata
from dataclasses import dataclass
from typing import TYPE_CHECKING

import regex

from btgdecoder.documents.languages import language_named, normal_tag

if TYPE_CHECKING:
    from babel import Locale

UNDETERMINED = "und"

# The letters of the scripts that put no spaces between words, for use in a character class.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Yi}\p{Tibetan}\p{Javanese}\p{Line_Break=SA}"
UNSPACED_LETTER = regex.compile(f"[{UNSPACED}]")

_UNSPACED_SCRIPTS = {"Hans", "Hant", "Jpan", "Yiii", "Tibt", "Thai", "Laoo", "Khmr", "Mymr", "Lana"}
# What CLDR does not record.
_ELIDING = {"ca", "co", "fr", "fur", "it", "lb", "oc", "rm", "sc", "scn", "vec", "wa"}
_DOTTED_ORDINALS = {"bs", "cs", "da", "de", "et", "eu", "fi", "fo", "hr", "hu", "is", "lb", "lv"}
_DOTTED_ORDINALS |= {"nb", "nn", "no", "pl", "sk", "sl", "sr", "tr"}
_DOTLESS_I = {"az", "crh", "gag", "tr"}


@dataclass(frozen=True)
class Writing:
    language: str
    script: str  # As in ISO 15924, or empty if CLDR does not know the language.

    @functools.cached_property
    def tag(self) -> str:
        """What a config calls it."""
        return "zh-Hant" if self.language == "zh" and self.script == "Hant" else self.language

    @functools.cached_property
    def is_unspaced(self) -> bool:
        return self.script in _UNSPACED_SCRIPTS

    @functools.cached_property
    def is_wide(self) -> bool:
        """Whether its punctuation is full-width."""
        return self.script in ("Hans", "Hant", "Jpan")

    @functools.cached_property
    def elides(self) -> bool:
        """Whether an apostrophe ends a word, as in l'image."""
        return self.language in _ELIDING

    @functools.cached_property
    def has_dotted_ordinals(self) -> bool:
        return self.language in _DOTTED_ORDINALS

    @functools.cached_property
    def capitalizes_nouns(self) -> bool:
        return self.language in ("de", "lb")

    @functools.cached_property
    def locale(self) -> Locale | None:
        from babel import Locale, UnknownLocaleError

        try:
            return Locale.parse(self.tag, sep="-") if self.script else None
        except (UnknownLocaleError, ValueError):
            return None

    @functools.cached_property
    def quotes(self) -> dict[str, str]:
        """The opening and closing mark for `"` and for `'`. English is mostly typed straight."""
        if self.language == "en" or not self.script:
            return {'"': '""', "'": "''"}
        marks = _QUOTES.get(self.tag) or _QUOTES.get(self.language, "“”‘’")
        return {'"': marks[:2], "'": marks[2:]}

    def lower(self, text: str) -> str:
        if self.language in _DOTLESS_I:
            text = text.replace("İ", "i").replace("I", "ı")
        return text.lower()

    def upper(self, text: str) -> str:
        if self.language == "el":  # Capitals carry no accent.
            letters = unicodedata.normalize("NFD", text).replace("\u0301", "")
            return unicodedata.normalize("NFC", letters.upper())
        return self._dotted(text).upper()

    def capitalize(self, word: str) -> str:
        length = 2 if word.startswith({"nl": "ij"}.get(self.language, "i\u0307")) else 1
        first = self._dotted(word[:length])
        return (first.upper() if length > 1 else first.title()) + word[length:]

    def _dotted(self, text: str) -> str:
        text = text.replace("i\u0307", "İ")
        return text.replace("i", "İ") if self.language in _DOTLESS_I else text


# For a language whose text has not shown its own.
_QUOTES = {
    language: marks
    for marks, languages in {
        "„“‚‘": "bs cs de et hr is lb lt sk sl",
        "„“„“": "bg mk",
        "„”«»": "pl ro",
        "„”»«": "hu",
        "”””’": "fi sv he",
        "«»“”": "ca el es fr it",
        "«»„“": "be ru uk",
        "«»‘’": "nb nn no",
        "«»‹›": "fa",
        "「」『』": "ja zh-Hant",
    }.items()
    for language in languages.split()
}


@functools.lru_cache(maxsize=256)
def writing_of(code: str) -> Writing:
    """For a code as people write it: `zh-TW`, `zh_Hant`, `pt_BR`, `zho`."""
    from babel.core import get_global

    language, *subtags = normal_tag(code).split("-")
    likely = get_global("likely_subtags") if language != UNDETERMINED else {}
    if likely and language not in likely and (named := language_named(code)):  # jp, German
        language, *subtags = named.split("-")
    regional = (likely.get(f"{language}_{subtag.upper()}") for subtag in subtags)
    usual = next(filter(None, regional), likely.get(language, "_")).split("_")[1]
    return Writing(language, next((tag.title() for tag in subtags if len(tag) == 4), usual))


def system_languages(source: str, target: str) -> tuple[str, str]:
    """A system reads both kinds of Chinese, but writes only one."""
    return writing_of(source).language, writing_of(target).tag
