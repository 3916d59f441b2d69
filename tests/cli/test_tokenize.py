import io

from btgdecoder.cli import main


def test_guesses_the_language_of_standard_input(monkeypatch, capsys):
    raw = "\ufeff我喜欢GitHub。\r\n\n很好\u2028很好".encode()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(raw)))
    assert main(["tokenize"]) == 0
    assert capsys.readouterr().out == "我 喜欢 github 。\n\n很 好 很 好\n"


def test_a_dash_is_the_standard_stream(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"Hello!\n")))
    assert main(["tokenize", "-i", "-", "-o", "-"]) == 0
    assert capsys.readouterr().out == "hello !\n"


def test_files_and_flags(tmp_path, capsys):
    raw, output = tmp_path / "raw.txt", tmp_path / "words.txt"
    raw.write_text("Hello, “World”!\n", encoding="utf-16")
    arguments = ["tokenize", "--language", "en", "--keep-case", "-i", str(raw), "-o", str(output)]
    assert main(arguments) == 2
    assert "--encoding" in capsys.readouterr().err
    assert not output.exists()
    assert main([*arguments, "--encoding", "utf-16"]) == 0
    assert output.read_text() == 'Hello , " World " !\n'
