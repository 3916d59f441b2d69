"""Several language models and tables, a dictionary and word choice, against enumeration."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from explaining.questions import force

from btgdecoder.system.config import FeatureSettings
from btgdecoder.system.system import System
from btgdecoder.text.source import Forced, Source
from oracles import btg, encoder, ngrams, stack
from oracles.btg import SOURCE_WORDS, TARGET_WORDS, TOLERANCE, UNKNOWN_WORD, random_sentence

SEARCHES = [(btg, ("maxent", "flat")), (stack, ("distance", "hier-msd-bidirectional-fe"))]
# A sense that the table cannot give, words that it lacks, and a term of two words.
DICTIONARY = {(UNKNOWN_WORD,): [("a", "new"), ("b",)], ("甲", UNKNOWN_WORD): [("c",)]}


class Extended:
    """A random system with more models, and its derivations' totals, worked out plainly."""

    def __init__(self, oracle, kinds, additions, rng, folder):
        (folder / "other").mkdir()
        self.oracle, self.first = oracle, oracle.RandomSystem.make(rng, kinds, folder)
        second = oracle.RandomSystem.make(rng, kinds, folder / "other")
        config, self.tables, self.lms = (
            self.first.system.config,
            [self.first.table],
            [self.first.lm],
        )
        self.network = encoder.random_model(rng, SOURCE_WORDS[1:], [*TARGET_WORDS[1:], "new"])
        self.network.save(folder / "choice.npz")
        rows = [(term, sense) for term, senses in DICTIONARY.items() for sense in senses]
        text = "".join(f"{' '.join(term)}\t{' '.join(sense)}\n" for term, sense in rows)
        (folder / "terms.tsv").write_text(text, "utf-8")
        files = {"word_choice": folder / "choice.npz", "dictionary": folder / "terms.tsv"}
        features = {kind: FeatureSettings(kind, files[kind]) for kind in files if kind in additions}
        if "lm" in additions:
            self.lms.append(second.lm)
            config = replace(config, language_model=(folder / "lm", folder / "other" / "lm"))
        if "table" in additions:
            self.tables.append(second.table)
            config = replace(config, phrase_table=(folder / "table", folder / "other" / "table"))
        system = System(replace(config, weights={}, features=features))
        self.system = system.with_weights(rng.uniform(0.1, 1, len(system.weights)))
        self.weights = self.system.layout.named(self.system.weights)

    def options(self, words, start, end):
        """The best weighted score of each target, from wherever it comes."""
        source, scores = words[start:end], {}
        for index, table in enumerate(self.tables):
            own = self.weights["translation"][4 * index :][:4]
            penalty = self.weights.get("table_penalty", [0])[index]
            for target, values in table.get(source, {}).items():
                score = np.log(values) @ own + penalty
                scores[target] = max(scores.get(target, -math.inf), score)
        if not scores and len(source) == 1:
            scores[source] = -100
        if "dictionary" in self.weights:
            for rank, target in enumerate(DICTIONARY.get(source, []), 1):
                scores[target] = np.dot(self.weights["dictionary"], [1, -math.log(rank)])
        return scores

    def ranking(self, words):
        """The first system's enumeration lends its derivations and their reordering scores."""
        spans = list(itertools.combinations(range(len(words) + 1), 2))
        options = {span: self.options(words, *span) for span in spans}
        if "word_choice" in self.weights:
            network, (weight,) = encoder.Encoder(self.network, words), self.weights["word_choice"]
            for span, scores in options.items():
                for target in scores:
                    scores[target] += weight * network.choice_logit(*span, target)
        plain, best = self.oracle.BruteForce(self.first, words), {}
        plain._entries = lambda *span: {
            target: np.ones(4) if self._is_listed(words[slice(*span)], target) else None
            for target in options[span]
        }
        is_btg = self.oracle is btg
        for derivation in plain.derivations(0, len(words)) if is_btg else plain.derivations():
            phrases = list(leaves(derivation)) if is_btg else derivation
            target = derivation.target if is_btg else sum((each.target for each in phrases), ())
            keys = "word_penalty", "phrase_penalty", "reordering"
            total = plain.features(derivation)[5:-1] @ np.hstack([self.weights[k] for k in keys])
            total += sum(options[phrase[:2]][phrase.target] for phrase in phrases)
            total += np.dot(
                self.weights["lm"], [ngrams.sentence_score(m, target) for m in self.lms]
            )
            best[" ".join(target)] = max(best.get(" ".join(target), -math.inf), total)
        return dict(sorted(best.items(), key=lambda item: -item[1]))

    def _is_listed(self, source, target):
        return any(target in table.get(source, {}) for table in self.tables)


def leaves(tree):
    yield from [tree] if isinstance(tree, btg.Phrase) else (*leaves(tree.left), *leaves(tree.right))


@pytest.mark.parametrize(("oracle", "kinds"), SEARCHES, ids=["btg", "stack"])
@pytest.mark.parametrize(
    "additions", ["lm", "table", "word_choice", "dictionary", "lm table word_choice dictionary"]
)
def test_unpruned_lists_and_forced_decoding_equal_enumeration(oracle, kinds, additions, tmp_path):
    rng = np.random.default_rng(len(additions))
    made = Extended(oracle, kinds, additions.split(), rng, tmp_path)
    for words in (*(random_sentence(rng, n) for n in (1, 3, 4)), ("乙", "甲", UNKNOWN_WORD, "丙")):
        expected = made.ranking(words)
        for n in (1, 300):
            btg.assert_same_ranking(made.system.search(Source(words), n), expected, n)
        for text in list(expected)[:: len(expected) // 3 + 1]:
            forced = force(made.system, Source(words), text)
            assert forced.total == pytest.approx(expected[text], abs=TOLERANCE)


@pytest.mark.parametrize(("oracle", "kinds"), SEARCHES, ids=["btg", "stack"])
def test_proposals_obey_forced_words(oracle, kinds, tmp_path):
    system = Extended(oracle, kinds, ["dictionary"], np.random.default_rng(0), tmp_path).system
    found = system.search(Source(["甲", UNKNOWN_WORD], [Forced(1, 2, ("X",))]), 100)
    assert all(text.split().count("X") == 1 and "new" not in text for text in found.texts)
