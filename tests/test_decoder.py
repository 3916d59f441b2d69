import itertools
import subprocess
import sys

import numpy as np
import pytest

from btgdecoder import Decoder, InputError
from btgdecoder.parallel.threads import map_in_order
from btgdecoder.storage.lines import read_lines
from btgdecoder.translating.lines import _best_combinations


def modules_loaded_by(code, demo):
    script = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], cwd=demo.parents[1]).split())


def test_importing_compiles_nothing_and_decoding_imports_little(demo):
    assert not {b"numba", b"numpy"} & modules_loaded_by("import btgdecoder", demo)
    loaded = modules_loaded_by("import btgdecoder; btgdecoder.Decoder().translate('x')", demo)
    assert not {b"sacrebleu", b"sklearn", b"matplotlib", b"kenlm", b"rjieba"} & loaded


def test_nbest_starts_with_the_translation(demo):
    decoder = Decoder(overrides=["search.threshold=0"])
    line = next(read_lines(demo / "input.zh"))
    entries = decoder.nbest(line, 5)
    assert len(entries) == 5 and entries[0].text == decoder.translate(line)
    assert entries[0].features["word_penalty"] == (-len(entries[0].text.split()),)
    with pytest.raises(InputError, match="from 1 to 10,000"):
        decoder.nbest(line, 0)


def test_a_long_line_keeps_all_its_words():
    words = [f"w{number}" for number in range(1000)]
    assert sorted(Decoder().translate(" ".join(words)).split()) == sorted(words)


def test_sentences_of_a_line_combine_best_first():
    rng = np.random.default_rng(0)
    for n in (1, 2, 7, 30):
        # As from the search: only the first may be out of order.
        totals = [np.append(rng.normal(), -np.sort(rng.normal(size=n - 1))) for _ in range(3)]
        choices, sums = _best_combinations(totals, n)
        first, *others = map(sum, itertools.product(*totals))
        assert sums == pytest.approx([first, *sorted(others, reverse=True)][:n])
        assert sums == pytest.approx(sum(t[chosen] for t, chosen in zip(totals, choices.T)))


def test_threads_keep_order_and_raise_in_turn():
    results = map_in_order(lambda number: 1 / (500 - number), itertools.count(), threads=4)
    assert list(itertools.islice(results, 500)) == [1 / (500 - number) for number in range(500)]
    with pytest.raises(ZeroDivisionError):
        next(results)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_stray_stop_iteration_does_not_end_a_stream(threads):
    with pytest.raises(RuntimeError):
        list(map_in_order(lambda count: next(iter(range(count))), [1, 0, 1], threads))


@pytest.mark.parametrize("overrides", [[], ["text.source_language=zh"]])
def test_a_lone_surrogate_is_refused(overrides):
    with pytest.raises(InputError, match="character 3 is a lone surrogate"):
        Decoder(overrides=overrides).translate("布什\ud800")


def test_unsegmented_input_is_pointed_out_once(demo, caplog):
    decoder = Decoder(overrides=["text.segment=false"])
    lines = list(read_lines(demo / "input.zh"))
    for line in [*lines, "布什 与 zebra 斑马", "https://example.org/一二三四五六 " + lines[0] * 6]:
        decoder.translate(line)
    assert not caplog.records
    for line in lines:
        decoder.translate(line.replace(" ", ""))
    assert ["unsegmented Chinese" in record.message for record in caplog.records] == [True]


@pytest.mark.parametrize("unknown", ["copy", "mark", "drop"])
def test_unknown_words_are_listed_as_written_but_not_code(unknown):
    raw = ["text.source_language=zh", "text.target_language=en", f"text.unknown={unknown}"]
    assert Decoder(overrides=raw).nbest("我喜欢龘和Foo。", 1)[0].unknown_words == ["龘"]


@pytest.mark.parametrize("line", ["布什访问", "我买了3个iPhone和2台电脑"])
def test_a_short_unsegmented_line_is_pointed_out(line, caplog):
    Decoder(overrides=["text.segment=false"]).translate(line)
    assert "unsegmented Chinese" in caplog.text


def test_a_swapped_glossary_is_refused_whatever_the_languages(tmp_path):
    (tmp_path / "terms").write_text("bush\t布什\ntalks\t会谈\n", "utf-8")
    with pytest.raises(InputError, match="swap the columns"):
        Decoder(overrides=[f"text.glossary={tmp_path / 'terms'}"])
