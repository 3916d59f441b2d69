"""All the derivations of an n-best list at once. They share most rules, and each is made once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from btgdecoder.features.orders import INVERTED
from btgdecoder.kernels import inlined, kernel
from btgdecoder.search.candidates import Candidates, Rule, Sequences, Trees, phrase_rule
from btgdecoder.search.forest import BOUNDARY, NONE

MERGES = "straight", "inverted"
USE = np.dtype(
    [
        ("row", np.int32),  # Of the translation.
        ("rule", np.int32),  # A merge has none: negative, this picks its kind from MERGES.
        ("features", np.int32),
        ("step", np.int32),
        ("source", np.int32, 2),
        ("target", np.int32, 2),
        ("children", np.int32, 2),  # Of a merge, its two. Of a sequence, its first and last.
    ]
)


class Derivations(NamedTuple):
    """`uses` has the items of `Candidates.rules` for each translation in turn."""

    uses: np.ndarray
    rules: list[Rule]  # Phrases and sequences, each with the target span of its first use.
    rows: list[int]  # Those first uses' translations.
    features: np.ndarray  # The rows that uses name.


def derivations_of(found: Candidates) -> Derivations:
    """Of a sentence that has words."""
    if not isinstance(found, Trees | Sequences):  # A known sentence is one rule.
        (rule,) = found.rules(0)
        uses = np.array([(0, 0, 0, 0, rule.source, rule.target, 0)], USE)
        return Derivations(uses, [rule], [0], rule.features[None])
    room = np.zeros(2 * len(found.source.words) * len(found.roots), USE)
    walk = _walk_trees if isinstance(found, Trees) else _walk_sequences
    uses, features = walk(found.steps, found.step_features, found.roots, room)
    shared, firsts, places = np.unique(uses["features"], return_index=True, return_inverse=True)
    first, features = uses.take(firsts), features[shared]
    is_merge = (first["children"][:, 0] > 0) & isinstance(found, Trees)
    kinds = (found.steps["label"][first["step"]] == INVERTED) - len(MERGES)
    uses["features"] = places
    uses["rule"] = np.where(is_merge, kinds, np.cumsum(~is_merge) - 1)[places]

    first, rules = first.compress(~is_merge), []
    spans = (zip(*first[name].T.tolist()) for name in ("source", "target", "children"))
    for step, own, source, target, children in zip(
        first["step"].tolist(), features[~is_merge], *spans
    ):
        if not children[0]:
            entry, *_, link_start, link_end = found.steps[step].tolist()
            links = found.links[link_start:link_end]
            rules.append(phrase_rule(entry, source, target, links, own, found.proposals))
        else:
            phrases = tuple(range(1, children[1] + 1))
            rules.append(Rule("sequence", source, target, phrases, own, []))
    return Derivations(uses, rules, first["row"].tolist(), features)


@kernel
def _walk_trees(
    steps: np.ndarray, sums: np.ndarray, roots: np.ndarray, uses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The uses, and the own features of each step, and after those of each root."""
    own = np.empty((len(steps) + len(roots), sums.shape[1]))
    bare, sizes = np.arange(len(steps)), np.ones(len(steps), np.int32)  # Without <s> and </s>.
    for index, step in enumerate(steps):
        for column in range(sums.shape[1]):
            own[index, column] = sums[index, column]
            if step.first != NONE:
                own[index, column] -= sums[step.first, column]
                own[index, column] -= sums[step.second, column]
        if step.first != NONE and step.label == BOUNDARY:
            bare[index] = bare[step.second if steps[step.first].end == 0 else step.first]
        elif step.first != NONE:
            sizes[index] += sizes[bare[step.first]] + sizes[step.second]

    count = 0
    for row, root in enumerate(roots):
        tree = uses[count : count + sizes[bare[root]]]
        _place(tree[0], row, steps, bare[root], 0)
        for place, use in enumerate(tree):
            step = steps[use.step]
            if step.first != NONE:
                first, position = bare[step.first], use.target[0]
                one, other = place + 1, place + 1 + sizes[first]
                _place(tree[one], row, steps, first, position)
                _place(tree[other], row, steps, step.second, position + steps[first].length)
                use.children[0] = other if step.label == INVERTED else one
                use.children[1] = one if step.label == INVERTED else other
        tree[0].features = len(steps) + row  # It takes what the joins with <s> and </s> have added.
        for column in range(sums.shape[1]):
            total = 0.0
            for use in tree:
                total += own[use.step, column]
            rest = np.rint((sums[root, column] - total) * 1e9) / 1e9
            own[tree[0].features, column] = own[tree[0].step, column] + rest
        count += len(tree)
    return uses[:count], own


@kernel
def _walk_sequences(
    steps: np.ndarray, sums: np.ndarray, roots: np.ndarray, uses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Likewise. A phrase has the features of the step that adds it."""
    own, depths = sums.copy(), np.zeros(len(steps), np.int32)
    for index, step in enumerate(steps):
        if step.first != NONE:
            depths[index] = depths[step.first] + 1
            for column in range(sums.shape[1]):
                own[index, column] -= sums[step.first, column]

    count = 0
    for row, root in enumerate(roots):
        whole = uses[count]
        _place(whole, row, steps, root, 0)
        whole.source[0] = whole.source[1] = 0  # Only a phrase's step has a span.
        whole.children[0], whole.children[1] = 1, depths[root] - 1
        index = steps[root].first
        while depths[index]:
            step, use = steps[index], uses[count + depths[index]]
            _place(use, row, steps, step.second, steps[step.first].length)
            whole.source[1] = max(whole.source[1], use.source[1])
            use.features, index = index, step.first
        count += depths[root]
    return uses[:count], own


@inlined
def _place(use: np.record, row: int, steps: np.ndarray, step: int, position: int) -> None:
    use.row, use.features, use.step = row, step, step
    use.source[0], use.source[1] = steps[step].start, steps[step].end
    use.target[0], use.target[1] = position, position + steps[step].length
