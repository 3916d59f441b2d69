from btgdecoder.cli import main

KEPT = ("我们昨天在北京举行了会谈。", "We held talks with them in Beijing early yesterday morning.")
DROPPED = [("", "Empty."), ("好", "word " * 10), ("你好，" * 20, "word " * 21)]


def test_pairs_are_dropped_counted_and_otherwise_untouched(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = ["\t".join(pair) for pair in [*DROPPED, KEPT]]
    (tmp_path / "c.tsv").write_text("\n".join(rows), encoding="utf-8")
    command = ["clean", "--corpus", "c.tsv", "--max-words", "20", "-o", "f", "e"]
    assert main(command) == 0
    assert [(tmp_path / name).read_text("utf-8") for name in "fe"] == [f"{s}\n" for s in KEPT]
    message = capsys.readouterr().err
    assert all(part in message for part in ("1 of 4", "1 empty", "1 over-long", "1 lopsided"))

    assert main([*command, "--tokenized"]) == 0  # The Chinese now counts as one word.
    assert (tmp_path / "f").read_text() == ""


def test_an_output_may_not_replace_an_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c.tsv").write_text("a\tb\n")
    assert main(["clean", "--corpus", "c.tsv", "-o", "./c.tsv", "e"]) == 2
    assert main(["clean", "--corpus", "c.tsv", "-o", "e", "e"]) == 2
    assert (tmp_path / "c.tsv").read_text() == "a\tb\n"
