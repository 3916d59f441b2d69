import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.metadata import EntryPoint, EntryPoints

import numpy as np
import pytest
from sacrebleu import sentence_bleu

from btgdecoder import Decoder, InputError
from btgdecoder.cli import main
from btgdecoder.evaluation.comparison import compare
from btgdecoder.rescoring import mbr
from btgdecoder.search import pool, search
from btgdecoder.storage.lines import read_lines
from btgdecoder.system.config import FeatureSettings, load_config, write_config
from btgdecoder.tuning.tune import tune

LINE = "布什 与 沙龙 举行 了 会谈 。"
WIDE = ["search.threshold=0", "search.merge_threshold=0"]


class Letters:
    def __init__(self, weight=50.0):
        self.scores = {"letters": weight}

    def rescore(self, source, hypotheses):
        return [len("".join(hypothesis.words)) for hypothesis in hypotheses]


@pytest.mark.parametrize(
    "search_keys", [[], ["search={algorithm: stack}", "reordering={model: distance}", "weights={}"]]
)
def test_the_winner_comes_from_the_first_entries_however_many_are_asked_for(search_keys):
    overrides = [*WIDE, *search_keys, "rescoring.size=5"]
    plain = Decoder(overrides=overrides).nbest(LINE, 30)
    totals = {each.text: each.score + 50 * len(each.text.replace(" ", "")) for each in plain}
    winner = max(list(totals)[:5], key=totals.get)
    assert plain[0].text != winner != max(totals, key=totals.get)

    decoder = Decoder(overrides=overrides, features={"mine": Letters()})
    assert pickle.loads(pickle.dumps(decoder)).translate(LINE) == winner
    entries = decoder.nbest(LINE, 30)
    assert entries[0].text == decoder.nbest(LINE, 2)[0].text == winner
    assert {each.text: each.score for each in entries} == pytest.approx(totals)
    assert entries[0].features["mine"] == (len(winner.replace(" ", "")),)
    assert decoder.translate("") == ""


def test_a_rescoring_weight_leaves_the_beam_alone():
    texts = [
        {each.text for each in Decoder(features={"mine": Letters(weight)}).nbest(LINE, 10_000)}
        for weight in (0.0, 1e6)
    ]
    assert texts[0] == texts[1]


def test_a_feature_is_tuned_like_any_other(demo, tmp_path):
    class Peeking:
        scores = {"in the reference": -1.0}  # noqa: RUF012

        def rescore(self, source, hypotheses):
            reference = [wanted[" ".join(source)]]
            return [
                sentence_bleu(" ".join(each.words), reference).score / 10 for each in hypotheses
            ]

    wanted = dict(zip(read_lines(demo / "dev.zh"), read_lines(demo / "dev.en")))
    features, output = {"peek": Peeking()}, tmp_path / "tuned.yaml"
    tune(
        config=demo / "flat.yaml",
        source=demo / "dev.zh",
        references=[demo / "dev.en"],
        output=output,
        features=features,
    )
    assert load_config(output).weights["peek"] > 0
    assert "peek" in Decoder(output, features=features).nbest(next(iter(wanted)), 1)[0].features
    with pytest.raises(InputError, match=r"tuned.yaml:\d+: unknown key 'weights.peek'"):
        Decoder(output)


def test_commands_find_a_feature_by_its_entry_point(tmp_path, monkeypatch):
    offered = EntryPoints([EntryPoint("letters", f"{__name__}:Letters", "btgdecoder.features")])
    monkeypatch.setattr("importlib.metadata.entry_points", offered.select)
    (tmp_path / "in").write_text("布什\n", "utf-8")
    files = ["-i", str(tmp_path / "in"), "--nbest-file", str(tmp_path / "nbest")]
    assert main(["decode", *files, "--set", "features.mine.kind=letters"]) == 0
    assert " mine0= 4 UnknownWordPenalty0=" in (tmp_path / "nbest").read_text()


def test_an_installed_feature_says_that_it_needs_a_path(monkeypatch):
    offered = EntryPoints([EntryPoint("size", "os.path:getsize", "btgdecoder.features")])
    monkeypatch.setattr("importlib.metadata.entry_points", offered.select)
    with pytest.raises(InputError, match="a size feature needs a path"):
        Decoder(overrides=["features.mine.kind=size"])


def test_an_item_of_an_absent_list_cannot_be_set():
    with pytest.raises(InputError, match=r"no list weights\.translation; set all of it"):
        Decoder(overrides=["weights={}", "weights.translation.2=0.3"])


def test_a_comparison_names_the_features_that_differ(demo, tmp_path):
    def config(name, **changes):
        write_config(replace(load_config(demo / "neural.yaml"), **changes), tmp_path / name)
        return tmp_path / name

    def dictionary(word):
        (tmp_path / word).write_text(f"斑马\t{word}\n", "utf-8")
        features = {"words": FeatureSettings("dictionary", tmp_path / word)}
        return config(f"{word}.yaml", features=features)

    def differences(*systems):
        found = compare(systems, demo / "dev.en", source=demo / "dev.zh", features=own)
        return found.as_json()["differences"]

    own = {"mine": Letters()}
    (said,) = differences(dictionary("zebra"), dictionary("horse"))
    assert said.endswith("in the dictionary score.")
    (said,) = differences(config("a.yaml", weights={}), config("b.yaml", weights={"mine": 1.0}))
    assert said.endswith("in the mine score.")


@pytest.mark.parametrize("returned", [[], None, "x", [[1, 2]], [float("nan")]])
def test_a_wrong_answer_names_the_feature(returned):
    feature = Letters()
    feature.rescore = lambda source, hypotheses: returned
    with pytest.raises(InputError, match="'mine' must return a row of 1 finite number"):
        Decoder(overrides=["rescoring.size=1"], features={"mine": feature}).translate(LINE)


@pytest.mark.parametrize(
    "features", [{"mine": len}, {"mine": Letters}, *({x: Letters()} for x in ("lm", "LM", "a b"))]
)
def test_an_unfit_feature_is_refused(features):
    with pytest.raises(InputError, match=r"needs scores|is a class|cannot be called"):
        Decoder(features=features)


@pytest.mark.parametrize("seed", range(20))
def test_least_risk_is_highest_expected_bleu(seed):
    def bleu(text, reference):
        return sentence_bleu(text, [reference], "add-k", 1, tokenize="none").score

    rng = np.random.default_rng(seed)
    texts = [" ".join(rng.choice(list("abc"), rng.integers(4, 9))) for _ in range(8)]
    scores = rng.normal(size=8) / mbr.SHARPNESS
    posterior = np.exp(mbr.SHARPNESS * scores)
    gains = [posterior @ [bleu(text, reference) for reference in texts] for text in texts]
    assert gains[mbr.least_risky(texts, scores)] == pytest.approx(max(gains))


def test_minimum_risk_decoding_picks_from_the_list(demo):
    plain = Decoder(overrides=WIDE)
    risk = Decoder(overrides=[*WIDE, "rescoring={decision: mbr, size: 20}"])
    scale = np.abs(plain.system.weights).sum()
    for line in ["", *read_lines(demo / "input.zh")]:
        texts, scores = zip(*((each.text, each.score) for each in plain.nbest(line, 20)))
        expected = texts[mbr.least_risky(texts, np.array(scores) / scale)]
        assert risk.translate(line) == risk.nbest(line, 50)[0].text == expected


def test_a_translation_carries_its_derivation():
    (best,) = Decoder().nbest("布什 与 斑马 举行 了 会谈", 1)
    (sentence,) = best.sentences
    assert (best.unknown_words, sentence.words) == (["斑马"], best.text.split())
    assert (2, sentence.words.index("斑马")) in sentence.alignment
    assert [
        word for each in sentence.phrases for word in sentence.words[slice(*each.target)]
    ] == sentence.words
    assert "inverted" in [node.kind for node in sentence.tree]
    for key, values in best.features.items():
        shares = sum(np.array(node.features[key]) for node in sentence.tree)
        assert shares == pytest.approx(values, abs=1e-4)
    assert pickle.loads(pickle.dumps(best)).sentences[0].alignment == sentence.alignment


def test_many_callers_share_few_workspaces(monkeypatch):
    def slowly(self, source, n):
        with lock:
            used.add(self)
        time.sleep(0.01)
        return original(self, source, n)

    used, lock, original = set(), threading.Lock(), search.Search.search
    monkeypatch.setattr(search.Search, "search", slowly)
    monkeypatch.setattr(pool, "available_cores", lambda: 3)
    decoder = Decoder(overrides=["search.beam=7"])
    with ThreadPoolExecutor(20) as threads:
        assert set(threads.map(decoder.translate, ["布什"] * 60)) == {"bush"}
    assert 1 < len(used) <= 3
