import pytest

from btgdecoder.cli import main


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("decode -c a.yaml --config b.yaml", "-c/--config"),
        ("clean -o a b -o c d", "-o/--output"),
        ("clean --max-words 100 --max-words=5", "--max-words"),
        ("train --dev-source a --dev-source b", "--dev-source"),
        ("lm --prune 0 1 --prune 2", "--prune"),
    ],
)
def test_a_second_value_is_refused(command, flag, capsys):
    assert main(command.split()) == 2
    assert f"{flag}: given more than once" in capsys.readouterr().err


def test_a_switch_may_be_repeated(tmp_path):
    (tmp_path / "in").write_text("Hello\n")
    files = ["-i", str(tmp_path / "in"), "-o", str(tmp_path / "out")]
    assert main(["tokenize", *files, "--keep-case", "--keep-case"]) == 0
    assert (tmp_path / "out").read_text() == "Hello\n"
