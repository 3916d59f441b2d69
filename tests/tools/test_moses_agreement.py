import re

import pytest

from btgdecoder.storage.lines import read_lines
from btgdecoder.text.escaping import escape
from tools.moses_agreement import main

LINES = 30


@pytest.fixture(scope="module")
def folder(shared, tmp_path_factory):
    """The first sentences that Moses reordered, with the tables cut down to their words."""
    folder, moses = tmp_path_factory.mktemp("moses"), shared / "moses"
    pairs = zip(read_lines(shared / "corpus" / "test.zh"), read_lines(moses / "test.msd.nbest"))
    sources, entries = zip(*[pair for pair in pairs if "Distortion0= -" in pair[1]][:LINES])
    (folder / "source").write_text("\n".join(sources), "utf-8")
    (folder / "nbest").write_text("\n".join(entries), "utf-8")
    words = set(escape(" ".join(sources)).split())
    for name in "phrase-table", "reordering-table":
        kept = (line for line in read_lines(moses / f"{name}.gz") if line.split(" ", 1)[0] in words)
        (folder / name).write_text("\n".join(kept), "utf-8")
    config = f"phrase_table: phrase-table\nlanguage_model: {moses / 'lm.arpa.gz'}"
    (folder / "config.yaml").write_text(config, "utf-8")
    return folder


def check(folder, nbest):
    files = folder / "config.yaml", folder / "source", nbest
    return main([*map(str, files), "--reordering-table", str(folder / "reordering-table")])


def test_the_stack_search_agrees_with_moses(folder):
    assert check(folder, folder / "nbest") == 0


def test_scores_in_the_wrong_columns_are_noticed(folder, tmp_path, capsys):
    entries = (folder / "nbest").read_text("utf-8")
    swapped = re.sub(r"(LexicalReordering0=)( \S+)( \S+)", r"\1\3\2", entries)
    (tmp_path / "nbest").write_text(swapped, "utf-8")
    assert check(folder, tmp_path / "nbest") == 1
    assert "Moses' [" in capsys.readouterr().out
