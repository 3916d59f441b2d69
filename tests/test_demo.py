from pathlib import Path

import pytest
import sacrebleu

from btgdecoder import Decoder
from btgdecoder.storage.lines import read_lines

CONFIGS = Path(__file__).parents[1] / "configs"


def bleu(config, demo):
    translations = list(Decoder(config).translate_stream(read_lines(demo / "input.zh")))
    references = list(read_lines(demo / "reference.en"))
    return sacrebleu.corpus_bleu(translations, [references], tokenize="none", force=True).score


@pytest.mark.parametrize("unseen, language", [("input.zh", "zh"), ("reference.en", "en")])
def test_no_sentence_is_in_two_sets(demo, unseen, language):
    names = unseen, f"dev.{language}", f"train.{language}"
    test, dev, train = (set(read_lines(demo / name)) for name in names)
    assert len(test) >= 10 and not test & dev and not (test | dev) & train


def test_it_is_flat_and_small(demo):
    files = [path for path in demo.iterdir() if path.name != "__pycache__"]
    assert all(path.is_file() for path in files)
    assert sum(path.stat().st_size for path in files) < 2_000_000


def test_the_default_system_reorders():
    assert Decoder().translate("布什 与 沙龙 举行 了 会谈 。") == "bush held talks with sharon ."


@pytest.mark.parametrize("commented", [False, True])
def test_every_classifier_beats_flat(demo, commented):
    folder = CONFIGS if commented else demo
    flat = bleu(folder / "flat.yaml", demo)
    for model in ("maxent", "neural", "paper"):
        assert bleu(folder / f"{model}.yaml", demo) > flat, model


def test_the_stack_config_translates():
    assert Decoder(CONFIGS / "stack.yaml").translate("举行 了 会谈 。") == "held talks ."
