"""Left-to-right translation by enumerating every derivation, on small random systems."""

import functools
import itertools
import math
from dataclasses import replace

import numpy as np

from btgdecoder.phrases.extraction.orientation_types import ORIENTATION_SETS, LexicalizedType
from btgdecoder.system.config import ReorderingSettings
from oracles import btg, ngrams, orientation
from oracles.btg import SOURCE_WORDS, TARGET_WORDS, Phrase


class RandomSystem(btg.RandomSystem):
    """Each kind is `distance`, a lexicalized type, or a neural model such as `paper msd`."""

    search = replace(btg.UNPRUNED, algorithm="stack", distortion_limit=None)

    def _add_model(self, rng, kind, folder):
        if kind == "distance":
            return ReorderingSettings("distance")
        if " " in kind:
            architecture, orientations = kind.split()
            vocabularies = SOURCE_WORDS[1:], TARGET_WORDS[1:]
            model = orientation.random_model(rng, *vocabularies, orientations, architecture)
            model.save(folder / kind)
            self.models[kind] = model
            return ReorderingSettings("neural", folder / kind)
        parsed = LexicalizedType.parse(kind)
        pairs = [(source, target) for source in self.table for target in self.table[source]]
        # Few values, so that hypotheses recombine; and the last pair is missing.
        self.models[kind] = scores = {
            pair[: len(parsed.conditioning)]: rng.choice([0.2, 0.6], parsed.width)
            for pair in pairs[:-1]
        }
        with open(folder / kind, "w", encoding="utf-8") as file:
            for key, values in scores.items():
                print(*(" ".join(side) + " |||" for side in key), *values, file=file)
        return ReorderingSettings("lexicalized", folder / kind, type=kind)


class BruteForce:
    """Every derivation of one sentence: a tuple of phrases in target order."""

    def __init__(self, made, words):
        self.made, self.words = made, tuple(words)
        self._lm = functools.cache(lambda target: ngrams.sentence_score(made.lm, target))
        self.twins = {k: orientation.Twin(made.models[k], words) for k in made.kinds if " " in k}
        for twin in self.twins.values():
            for name in ("log_probabilities", "jump_score", "span_score"):
                setattr(twin, name, functools.cache(getattr(twin, name)))
            twin.sentence = self.words

    def derivations(self):
        for phrases in self._segmentations(0):
            yield from itertools.permutations(phrases)

    def ranking(self, allowed=lambda derivation: True):
        """The best total of each distinct string, best first."""
        best, weights = {}, np.append(self.made.system.weights, 1)
        for derivation in filter(allowed, self.derivations()):
            text = " ".join(word for phrase in derivation for word in phrase.target)
            best[text] = max(best.get(text, -math.inf), self.features(derivation) @ weights)
        return dict(sorted(best.items(), key=lambda item: -item[1]))

    def features(self, derivation):
        """In the order of the weights, then the unknown-word penalty."""
        target = tuple(word for phrase in derivation for word in phrase.target)
        entries = [self._entries(phrase.start, phrase.end)[phrase.target] for phrase in derivation]
        known = [scores for scores in entries if scores is not None]
        return np.hstack(
            [
                self._lm(target),
                sum(map(np.log, known), np.zeros(4)),
                -len(target),
                len(derivation),
                *(self._reordering(kind, derivation) for kind in self.made.kinds),
                -100 * (len(entries) - len(known)),
            ]
        )

    def _segmentations(self, start):
        if start == len(self.words):
            yield ()
        for end in range(start + 1, len(self.words) + 1):
            for target in self._entries(start, end):
                for rest in self._segmentations(end):
                    yield Phrase(start, end, target), *rest

    def _entries(self, start, end):
        source = self.words[start:end]
        return self.made.table.get(source, {source: None} if len(source) == 1 else {})

    def _reordering(self, kind, derivation):
        if kind == "distance":
            return -sum(abs(start - end) for end, start in jumps_of(derivation))
        if kind in self.twins:
            return self.twins[kind].scores(derivation, finish=True)
        parsed = LexicalizedType.parse(kind)
        totals = dict.fromkeys(parsed.score_names, 0.0)
        for index, direction in itertools.product(range(len(derivation)), parsed.directions):
            if direction == "forward" and index == 0:
                continue
            scored = derivation[index - (direction == "forward")]
            key = (self.words[scored.start : scored.end], scored.target)[: len(parsed.conditioning)]
            if (
                key in self.made.models[kind]
                and self._entries(*scored[:2])[scored.target] is not None
            ):
                name = f"{direction}-{_orientation(parsed, direction, derivation[: index + 1])}"
                totals[name] += math.log(self.made.models[kind][key][list(totals).index(name)])
        return list(totals.values())


def _orientation(kind, direction, phrases):
    """Of the last phrase to those before it."""
    *before, (start, end, _) = phrases
    last_start, last_end = before[-1][:2] if before else (0, 0)
    if kind.unit == "hier" and direction == "backward":
        last_start, last_end = _blocks(before)[-1] if before else (0, 0)
    monotone, swap, right = start == last_end, end == last_start, start >= last_end
    if kind.unit == "hier" and direction == "forward":
        covered = {word for phrase in phrases for word in range(phrase.start, phrase.end)}
        monotone |= right and last_end not in covered
        swap |= not right and last_start - 1 not in covered
    side = "right" if right else "left"
    names = ["monotone"] * monotone + ["swap"] * swap
    names += ["discontinuous", f"discontinuous-{side}", "non-monotone", side]
    return next(name for name in names if name in ORIENTATION_SETS[kind.orientations])


def _blocks(phrases):
    blocks = []
    for start, end, _ in phrases:
        while blocks and (blocks[-1][1] == start or blocks[-1][0] == end):
            other = blocks.pop()
            start, end = min(start, other[0]), max(end, other[1])
        blocks.append((start, end))
    return blocks


def jumps_of(derivation):
    """Where each phrase's predecessor ends, and where it starts."""
    return zip([0, *(phrase.end for phrase in derivation)], (phrase.start for phrase in derivation))


def within_limit(limit):
    """No jump is longer, and neither is the way back from any phrase to the first word left."""

    def allowed(derivation):
        for index, (end, start) in enumerate(jumps_of(derivation)):
            first_free = min(phrase.start for phrase in derivation[index:])
            way_back = derivation[index].end - first_free if start > first_free else 0
            if max(abs(start - end), way_back) > limit:
                return False
        return True

    return allowed


def derivation_of(found, index):
    """One of the search's translations, in the form that BruteForce uses."""
    words = found.words(index)
    phrases = found.rules(index)[1:]
    return tuple(Phrase(*rule.source, tuple(words[slice(*rule.target)])) for rule in phrases)
