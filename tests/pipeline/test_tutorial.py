"""Runs every example in docs/training.md, on the demo's corpus written as raw text."""

import re
import shlex
import subprocess
from pathlib import Path

from btgdecoder.cli import main
from btgdecoder.storage.lines import read_lines

PAGE = Path(__file__).parents[2] / "docs" / "training.md"


def as_written(english):
    english = re.sub(r"\b(i|beijing|bush|china|sharon)\b", lambda word: word[0].title(), english)
    return re.sub(r" ([.,])", r"\1", english[0].upper() + english[1:])


def run(command):
    program, *arguments = shlex.split(command)
    if program == "decode.py":
        flags = [{"<": "-i", ">": "-o"}.get(argument, argument) for argument in arguments]
        return main(["decode", *flags])
    return main(arguments) if program == "btg" else subprocess.call(command, shell=True)


def test_the_tutorial(tmp_path, demo, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    chinese, english = (list(read_lines(demo / f"train.{side}"))[:120] for side in ("zh", "en"))
    order = sorted(range(120), key=lambda number: number % 7)
    texts = {
        "corpus.zh": [chinese[number].replace(" ", "") for number in order],
        "corpus.en": [as_written(english[number]) for number in order],
        "extra.en": map(as_written, read_lines(demo / "dev.en")),
    }
    for name, lines in texts.items():
        Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")

    page = PAGE.read_text(encoding="utf-8")
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(code, {})
        else:
            for command in code.splitlines():
                assert run(command) == 0, command

    printed, messages = capsys.readouterr()
    assert re.fullmatch(r"The president visited \w+\.", printed.splitlines()[-1])
    assert messages.count("[align] started") == 1 and messages.count("[lm] started") == 2
    assert len(list(read_lines("translated.en"))) == 20
    assert Path("train.align").read_text() == Path("zh-en/corpus/train.align").read_text()
