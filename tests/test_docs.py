"""The manual's examples run, and its links lead somewhere. The tutorial has a test of its own."""

import dataclasses
import gzip
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from btgdecoder import Decoder, InputError
from btgdecoder.cli import COMMANDS, main
from btgdecoder.search.settings import OWN_KEYS, PRESETS, STACK_PRESETS, SearchSettings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
OWN_TESTS = {"training.md", "moses.md", "adding-a-score.md"}
# The names that examples use for the reader's own files.
STAND_INS = {
    "test.zh": "input.zh",
    "test.en": "reference.en",
    "maxent.out": "reference.en",
    "neural.out": "reference.en",
    "config.yaml": "maxent.yaml",
    "guide.md": "input.zh",
}


def examples(page):
    return re.findall(r"```(sh|python|yaml|toml)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def run(command):
    program, *arguments = shlex.split(command, comments=True)
    arguments = [{"<": "-i", ">": "-o"}.get(argument, argument) for argument in arguments]
    if program in ("btg", "decode.py"):
        assert main(arguments if program == "btg" else ["decode", *arguments]) == 0, command


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if examples(page) and page.name not in OWN_TESTS | {"results.md"}],
    ids=lambda page: page.name,
)
def test_examples_run(page, demo, tmp_path, monkeypatch):
    shutil.copytree(demo, tmp_path, dirs_exist_ok=True)
    for folder in ("configs", "models"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for name, original in STAND_INS.items():
        shutil.copy(demo / original, tmp_path / name)
    (tmp_path / "extra.en.gz").write_bytes(gzip.compress((demo / "dev.en").read_bytes()))
    (tmp_path / "vectors.zh.txt").write_text("2 2\n布什 0.1 0.9\n会谈 0.7 -0.2\n", "utf-8")
    (tmp_path / "vectors.en.txt").write_text("2 2\nbush 0.1 0.9\ntalks 0.7 -0.2\n", "utf-8")
    (tmp_path / "dictionary.tsv").write_text("熊猫\tpanda\n熊猫\tgiant panda\n", "utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BTG_CACHE", str(tmp_path / "cache"))
    for language, code in examples(page):
        if language == "python":
            exec(code, {})
        elif language == "sh":
            for command in code.replace("\\\n", " ").splitlines():
                run(command)
        elif code.startswith("phrase_table"):
            Path("example.yaml").write_text(code, "utf-8")
            assert Decoder("example.yaml").translate("布什") == "bush"


def test_adding_a_score(tmp_path, monkeypatch, capsys):
    module, script, project, section = (
        code for _, code in examples(ROOT / "docs" / "adding-a-score.md")
    )
    for folder in ("configs", "models"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    Path("preferred.py").write_text(module, "utf-8")
    Path("pairs.txt").write_text("的 of\n", "utf-8")
    # What installing the page's project would leave.
    group, entry = re.fullmatch(r'\[project.entry-points."(.*)"\]\n(.*)\n', project).groups()
    installed = Path("preferred-1.dist-info")
    installed.mkdir()
    (installed / "METADATA").write_text("Name: preferred\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\n" + entry.replace('"', ""))
    monkeypatch.syspath_prepend(tmp_path)

    names = {}
    try:
        exec(script, names)
        plain, preferred = capsys.readouterr().out.splitlines()
        assert [plain, preferred] == re.findall(r"^# (.*)", script, re.MULTILINE)
        assert "of" in preferred.split() and "of" not in plain.split()
        assert names["decoder"].nbest(names["line"], 1)[0].features["preferred"] == (1,)
        with pytest.raises(InputError, match=r"weights\.preferred"):
            Decoder("tuned.yaml")

        config = Path("configs/maxent.yaml")
        config.write_text(config.read_text("utf-8") + section, "utf-8")
        shutil.copy("pairs.txt", "configs")
        Path("line.zh").write_text(names["line"], "utf-8")
        run(f"decode.py -c {config.as_posix()} < line.zh")
        assert capsys.readouterr().out.splitlines() == [preferred]
    finally:
        sys.modules.pop("preferred", None)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "code", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], anchor


def test_every_command_is_documented():
    commands = (ROOT / "docs" / "commands.md").read_text("utf-8")
    assert [name for name in COMMANDS if f"`btg {name}`" not in commands] == []


@pytest.mark.parametrize(("presets", "other"), [(PRESETS, "stack"), (STACK_PRESETS, "btg")])
def test_every_search_setting_is_documented(presets, other):
    config = (ROOT / "docs" / "config.md").read_text("utf-8")
    for field in dataclasses.fields(SearchSettings):
        if field.name in ("preset", "algorithm", *OWN_KEYS[other]):
            continue
        values = [
            presets[name].get(field.name, field.default) for name in ("paper", "default", "fast")
        ]
        cells = [f"{value:g}" if type(value) in (int, float) else r"`\w+`" for value in values]
        assert re.search(r" \| ".join([f"`{field.name}`", *cells]), config), field.name
