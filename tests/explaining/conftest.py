import pytest

TABLE = """\
我 ||| i ||| 1 1 1 1 ||| 0-0
在 家 ||| at home ||| 1 1 1 1 ||| 0-0 1-1
工作 ||| work ||| 1 1 0.8 1 ||| 0-0
工作 ||| job ||| 1 1 0.2 1 ||| 0-0
。 ||| . ||| 1 1 1 1 ||| 0-0
"""


@pytest.fixture(scope="session")
def configs(tmp_path_factory):
    """free.yaml and stack.yaml say "i work at home ."; monotone.yaml cannot; raw.yaml is raw."""
    folder = tmp_path_factory.mktemp("explain")
    (folder / "table").write_text(TABLE, "utf-8")
    words = ["<s>", "i", "work", "at", "home", ".", "</s>"]
    lm = ["\\data\\", "ngram 1=9", "ngram 2=6", "", "\\1-grams:"]
    lm += [f"-4\t{word}\t0" for word in [*words, "job", "<unk>"]]
    lm += ["", "\\2-grams:", *(f"-0.1\t{a} {b}" for a, b in zip(words, words[1:])), "", "\\end\\"]
    (folder / "lm").write_text("\n".join(lm) + "\n")
    common = "phrase_table: table\nlanguage_model: lm\nreordering: {straight_probability: 0.7}\n"
    # With the flat model all bracketings tie, so fix the one that is drawn.
    (folder / "free.yaml").write_text(common + "search: {left_branching: true}\n")
    (folder / "monotone.yaml").write_text(common + "search: {max_inversion: 0}\n")
    (folder / "raw.yaml").write_text(common + "text: {source_language: zh, target_language: en}\n")
    stack = "phrase_table: table\nlanguage_model: lm\nsearch: {algorithm: stack}\n"
    models = "[{model: distance}, {model: lexicalized, path: orientations, type: msd-backward-f}]"
    (folder / "orientations").write_text("工作 ||| 0.25 0.25 0.5\n在 家 ||| 0.1 0.8 0.1\n", "utf-8")
    (folder / "stack.yaml").write_text(f"{stack}reordering: {models}\n")
    return folder
