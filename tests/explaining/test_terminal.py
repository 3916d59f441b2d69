"""`btg explain` as typed."""

import gzip
import io
import itertools

import numpy as np
import pytest
from wcwidth import wcswidth

from btgdecoder.cli import main
from btgdecoder.explaining.terminal import branches
from btgdecoder.search.candidates import Rule
from btgdecoder.system.system import System

SENTENCE = "我 在 家 工作 。"


@pytest.fixture
def explain(configs, capsys, monkeypatch):
    monkeypatch.chdir(configs)
    monkeypatch.setenv("COLUMNS", "100")

    def run(*arguments, status=0):
        assert main(["explain", "--quiet", *map(str, arguments)]) == status
        captured = capsys.readouterr()
        return captured.err if status else captured.out

    return run


def test_a_sentence_is_searched_once(explain, monkeypatch):
    searched, search = [], System.search
    monkeypatch.setattr(System, "search", lambda *given: searched.append(given) or search(*given))
    explain("-c", "free.yaml", SENTENCE)
    assert len(searched) == 1


def test_the_tree_shows_merges_places_and_other_translations(explain):
    assert explain("-c", "free.yaml", SENTENCE).splitlines()[:8] == [
        "Line 1       我 在 家 工作 。",
        "Translation  i work at home .",
        "",
        "Merge        P      Source  Place  Target   Other translations",
        "                ┌── 我          1  i",
        "straight  0.70  ├┬─ 在 家       3  at home",
        "inverted  0.30  │└─ 工作        2  work     job",
        "straight  0.70  └── 。          4  .",
    ]


def test_a_sequence_shows_each_step_and_its_scores(explain):
    assert explain("-c", "stack.yaml", SENTENCE).splitlines()[3:13] == [
        "Jump  Orientation    Words  Source  Target   Other translations",
        "   0  monotone           1  我      i",
        "  +2  discontinuous      4  工作    work     job",
        "  -3  swap             2-3  在 家   at home",
        "  +1  discontinuous      5  。      .",
        "",
        "Step to  Reordering  From the values",
        "工作          -0.81  distance -2.00, backward-discontinuous -0.69",
        "在 家         -0.97  distance -3.00, backward-swap -0.22",
        "。            -0.30  distance -1.00",
    ]


def test_a_tree_and_a_sequence_each_judge_the_other(explain):
    question = "-c", "stack.yaml", "-c", "monotone.yaml", SENTENCE, "--reference", "i work well"
    stack, btg = explain(*question).split("══ monotone.yaml ══")
    assert "Translation by monotone.yaml: scores lower" in stack and "Merge" not in stack
    assert "Translation by stack.yaml: pruned" in btg and "Jump" not in btg
    assert "The longest beginning" in stack and "The largest block" in btg


def test_an_alternative_shows_what_made_it_lose(explain):
    shown = explain("-c", "monotone.yaml", SENTENCE)
    assert "  -0.35  i at home [job] .\n         p(e|f) -0.35\n" in shown
    assert "Alternatives" not in explain("-c", "monotone.yaml", "--nbest", 1, SENTENCE)


def test_two_systems_each_judge_the_other(explain):
    shown = explain("-c", "free.yaml", "-c", "monotone.yaml", SENTENCE)
    assert "Translation by monotone.yaml: scores lower" in shown
    assert "Translation by free.yaml: pruned" in shown
    assert "search.max_inversion is 0" in shown


def test_set_overrides_the_config(explain):
    question = "-c", "free.yaml", SENTENCE, "--reference", "i job at home ."
    assert "Reference: scores lower" in explain(*question)
    assert "Reference: pruned" in explain(*question, "--set", "search.table_limit=1")


def test_raw_text_is_explained_sentence_by_sentence(explain):
    address = "https://example.org/a/b/c/d/e/f/g/h"
    line, reference = f"我工作。我 {address} 工作。", f"I work. I {address} job."
    shown = explain("-c", "raw.yaml", line, "--reference", reference)
    assert "Translation  I work. I " in shown
    first, second = shown.split("sentence 2 of 2")
    assert "Reference: chosen" in first
    assert "Reference: scores lower" in second


def test_files_and_standard_input_give_the_same(explain, tmp_path, monkeypatch):
    text = f"{SENTENCE}\n\n我"
    expected = explain("-c", "free.yaml", text)
    assert expected.count("Line ") == 3
    (path := tmp_path / "input.gz").write_bytes(gzip.compress(text.encode("gb18030")))
    assert explain("-c", "free.yaml", "-i", path, "--encoding", "gb18030") == expected
    saved = text.replace("\n", "\r\n").encode("utf-8-sig")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(saved)))
    assert explain("-c", "free.yaml") == expected


def test_a_reference_file_is_read_line_for_line(explain, tmp_path):
    (path := tmp_path / "reference").write_text("i\nplay\n")
    shown = explain("-c", "free.yaml", "我\n工作", "--reference-file", path)
    assert shown.index("Reference: chosen") < shown.index("Reference: unreachable")


def test_control_characters_are_spelt_out_and_columns_stay_aligned(explain):
    line = "我 \x1b[2J \u202eabc \x9b 😀 e\u0301 工作"
    shown = explain("-c", "monotone.yaml", line, "--reference", "\x07 \x1b[31m")
    assert not set(shown) & set("\x1b\u202e\x9b\x07")
    assert r"\x1b[2J" in shown and r"\u202eabc" in shown
    rows = shown.splitlines()[5:12]
    assert len({wcswidth(row[: row.index(f"  {n}  ")]) for n, row in enumerate(rows, 1)}) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-c", "a", "-c", "b", "-c", "c", "我"], "two systems at a time"),
        (["我", "-i", "file"], "not allowed with"),
        (["我\n我", "--reference", "i"], "2 of input, 1 of --reference"),
        (["-i", "missing"], "missing: cannot be read"),
        (["\udcff"], "--encoding"),
        (["我" * 100_001], "longer than 100,000 characters"),
        (["我\n" * 201, "--html", "page.html"], "at most 200 lines"),
    ],
)
def test_unusable_input_is_refused_in_one_line(explain, arguments, message):
    error = explain("-c", "free.yaml", *arguments, status=2)
    assert message in error and error.count("\n") == 1


def test_the_demo_is_the_default(explain, demo):
    line = (demo / "input.zh").read_text("utf-8").splitlines()[0]
    assert "Merge before" in explain(line)


def test_a_deep_tree_needs_no_recursion_and_stays_narrow():
    depth, rules = 1999, []
    for start in range(depth):
        children = len(rules) + 1, len(rules) + 2
        rules.append(Rule("inverted", (start, depth + 1), (0, 0), children, np.zeros(1), []))
        rules.append(Rule("copied", (start, start + 1), (0, 0), (), np.zeros(1), []))
    rules.append(Rule("copied", (depth, depth + 1), (0, 0), (), np.zeros(1), []))
    rows = list(branches(rules))
    assert [row.phrase.source for row in rows] == list(itertools.pairwise(range(depth + 2)))
    assert [row.lines for row in rows[:3] + rows[17:19]] == ["┌", "└┬", " └┬", "+16 └┬", "+16  └┬"]
    assert max(len(row.lines) for row in rows) < 25
