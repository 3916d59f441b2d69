import codecs
import gzip
import itertools
import json

import browser
import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF

from btgdecoder.cli import main
from btgdecoder.evaluation.comparison import compare
from btgdecoder.evaluation.lengths import length_bins, word_counts
from btgdecoder.evaluation.report import render_text
from btgdecoder.evaluation.significance import p_value
from oracles.tuning import random_pool, sacrebleu_score

HOSTILE = "</dd><script>document.title='x'</script> <img src=x> &amp; ||| [x] <s> 😀 中文"


@pytest.fixture
def write(tmp_path):
    def write(name, lines):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return str(tmp_path / name)

    return write


def sentences(noise, seed=0, count=60):
    """The same sentences every time, with a share of their words replaced."""
    text, damage = np.random.default_rng(0), np.random.default_rng(seed + 1)
    lines = [text.integers(50, size=text.integers(1, 60)) for _ in range(count)]
    return [
        " ".join("x" if damage.random() < noise else f"Word{word}" for word in line) + "."
        for line in lines
    ]


@pytest.mark.parametrize(("tokenize", "lowercase"), [(None, False), ("none", True)])
def test_scores_and_signatures_are_sacrebleus(write, tokenize, lowercase):
    references = [sentences(0), sentences(0.3, 1)]
    output = [line.replace("Word1", "word1") for line in sentences(0.2, 2)]
    paths = write("one", references[0]), write("two", references[1])
    comparison = compare([write("out", output)], paths, tokenize=tokenize, lowercase=lowercase)
    bleu, chrf = BLEU(tokenize=tokenize, lowercase=lowercase), CHRF(lowercase=lowercase)
    (ours,), theirs = comparison.systems, bleu.corpus_score(output, references)
    assert (ours.bleu, ours.length_ratio) == (theirs.score, theirs.ratio)
    assert ours.chrf == chrf.corpus_score(output, references).score
    assert comparison.signatures["bleu"] == str(bleu.get_signature())
    assert comparison.signatures["chrf"] == str(chrf.get_signature())


def test_a_missing_reference_keeps_the_brevity_penalty(write):
    output, full = write("out", ["a b c d", "z"]), write("full", ["a b c d e f g h i j", ""])
    alone, padded = compare([output], full), compare([output], [write("gaps", ["", " "]), full])
    assert padded.systems[0].bleu == alone.systems[0].bleu < 40


def test_chinese_references_are_scored_by_character(write):
    reference, output = ["我们今天去公园散步。"], ["我们 今天 去 公园 跑步 。"]
    comparison = compare([write("out", output)], write("reference", reference))
    assert "tok:zh" in comparison.signatures["bleu"]
    assert comparison.systems[0].bleu == BLEU(tokenize="zh").corpus_score(output, [reference]).score


@pytest.mark.parametrize("seed", range(4))
def test_p_value_is_near_that_of_all_permutations(seed):
    rows = random_pool(np.random.default_rng(seed), sentences=14).statistics
    first, second = rows[:7], rows[7:14]

    def difference(swaps):
        swapped = np.array(swaps, bool)[:, None]
        one, other = np.where(swapped, second, first), np.where(swapped, first, second)
        return abs(sacrebleu_score(one.sum(axis=0)) - sacrebleu_score(other.sum(axis=0)))

    differences = np.array([difference(swaps) for swaps in itertools.product([0, 1], repeat=7)])
    assert p_value(first, second) == pytest.approx(np.mean(differences >= differences[0]), abs=0.02)


def test_verdicts(write):
    noises = {"base": 0.3, "同じ": 0.3, "good": 0.1, "bad": 0.6}
    systems = {name: write(name, sentences(noise)) for name, noise in noises.items()}
    comparison = compare(systems, write("reference", sentences(0)))
    assert [system.p_value for system in comparison.systems] == [None, 1, 1 / 10001, 1 / 10001]
    text = render_text(comparison)
    assert "同じ does not differ significantly from base." in text
    assert "good is better than base (p < 0.01)." in text
    assert "bad is worse than base (p < 0.01)." in text


def test_json_counts_outcomes_by_source_length(write, capsys):
    source = write("source", ["w " * 10, "w " * 11, "w " * 20, "w " * 51])
    right, wrong = "a b c d", "a b x d"
    outputs = write("a", [wrong, right, right, wrong]), write("b", [right, right, wrong, right])
    arguments = ["--reference", write("reference", [right] * 4), "--source", source, "--json"]
    assert main(["compare", *outputs, *arguments]) == 0
    system = json.loads(capsys.readouterr().out)["systems"][1]
    rows = [
        [row[key] for key in ("length", "wins", "ties", "losses")] for row in system["by_length"]
    ]
    assert rows == [["1-10", 1, 0, 0], ["11-20", 0, 1, 1], ["51+", 1, 0, 0]]
    assert (system["wins"], system["ties"], system["losses"]) == (2, 1, 1)


def test_chinese_is_segmented_only_if_it_is_not_yet():
    assert word_counts(["我们今天去公园。", "我们去"]) == [5, 2]
    assert word_counts(["我们今天 去 公园 。"]) == [4]
    assert list(length_bins(["", "a"])) == ["1-10"]


def test_files_as_people_save_them(write, tmp_path):
    lines = [f"{line}\u2028é" for line in sentences(0.2)]
    saved = tmp_path / "saved.gz"
    saved.write_bytes(gzip.compress(codecs.BOM_UTF8 + "\r\n".join(lines).encode()))
    assert compare([saved], write("clean", lines)).systems[0].bleu == pytest.approx(100)
    assert compare([write("clean", lines)], saved).systems[0].bleu == pytest.approx(100)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--reference three two", "two: has 2 lines but three has 3"),
        ("--reference three --reference two three", "two: has 2 lines but three has 3"),
        ("--reference three --source two three", "two: has 2 lines but three has 3"),
        ("--reference blank two", "blank: holds no text"),
        ("--reference three absent", "absent: cannot be read"),
        ("--reference three system.yaml", "give --source"),
        ("--reference three three --set search.beam=1", "only outputs"),
        ("--reference three --html two three", "two: exists and is not a page"),
    ],
)
def test_bad_input_is_refused(write, tmp_path, monkeypatch, capsys, arguments, message):
    write("three", "abc"), write("two", "ab"), write("blank", "  ")
    monkeypatch.chdir(tmp_path)
    assert main(["compare", *arguments.split()]) == 2
    assert message in capsys.readouterr().err


def test_the_page_in_a_browser(write, tmp_path):
    reference = [HOSTILE, "the cat sat on the mat", *sentences(0)]
    baseline = ["<b>", "the cat sat on the mat", *sentences(0.2)]
    system = [HOSTILE, "a dog sat on a mat", *sentences(0.2)]
    outputs, page = [write("<i>$a$", baseline), write("b", system)], tmp_path / "page.html"
    texts = ["--reference", write("reference", reference), "--source", write("source", reference)]
    assert main(["compare", *outputs, *texts, "--html", str(page)]) == 0
    seen = browser.evaluate(
        page,
        """const all = selector => [...document.querySelectorAll(selector)];
        const texts = selector => all(selector).map(element => element.innerText);
        return {
          name: texts("td")[0],
          win: texts("details:nth-of-type(1) dd"),
          marked: texts("details:nth-of-type(2) mark"),
          plots: all("svg").map(plot => plot.getBoundingClientRect().width > 300),
          foreign: all("script, img, b, i, s, link, [src]").length,
          overflows: document.documentElement.scrollWidth > window.innerWidth,
        };""",
        width=400,
    )
    assert seen == {
        "name": f"1. {outputs[0]}",
        "win": [HOSTILE, HOSTILE, "<b>", HOSTILE],
        "marked": ["the cat", "the", "a dog", "a"],
        "plots": [True, True],
        "foreign": 0,
        "overflows": False,
    }


@pytest.mark.parametrize("system", ["c.yaml", "plain", "escaped"])
def test_moses_spelling_in_references_costs_nothing(system, demo, tmp_path):
    files = {
        "table": "a ||| it &apos;s &quot; &#91; fine &#93; &quot; ||| 1 1 1 1",
        "c.yaml": f"phrase_table: table\nlanguage_model: {demo}/lm.binary\ntext: {{escaped: on}}",
        "source": "a",
        "escaped": "it &apos;s &quot; &#91; fine &#93; &quot;",
        "plain": 'it \'s " [ fine ] "',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    found = compare([tmp_path / system], tmp_path / "escaped", source=tmp_path / "source")
    assert found.systems[0].bleu == pytest.approx(100)
