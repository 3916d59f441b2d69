import gzip
import shutil
from dataclasses import replace

import numpy as np
import pytest

from btgdecoder import Decoder, InputError
from btgdecoder.search.btg.search import branches_left
from btgdecoder.search.settings import PRESETS
from btgdecoder.system.config import load_config, write_config
from oracles.orientation import random_model

REQUIRED = "phrase_table: phrase-table.gz\nlanguage_model: lm.arpa.gz\n"


@pytest.fixture
def config(tmp_path, demo):
    """Writes a config, beside copies of the demo's models."""
    for name in ("phrase-table.gz", "lm.arpa.gz", "maxent.npz", "neural.npz"):
        shutil.copy(demo / name, tmp_path)

    def write(text=""):
        (tmp_path / "config.yaml").write_text(REQUIRED + text, encoding="utf-8")
        return tmp_path / "config.yaml"

    return write


def test_two_keys_give_the_documented_defaults(config, tmp_path):
    system = Decoder(config()).system
    assert system.config.phrase_table == (tmp_path / "phrase-table.gz",)
    assert system.weights.tolist() == [0.5, 0.28, 0.22, 0.25, 0.125, -1.0, 0.22, 3.4]
    search = system.config.search
    assert (search.beam, search.threshold, search.table_limit, search.max_span) == (40, 0.5, 20, 60)
    assert (search.left_branching, search.merge_threshold) == (False, 0)


def test_values_take_the_type_of_their_key(config):
    loaded = load_config(config("weights: {lm: 1e-3, word_penalty: -1}\ntext: {glossary: no}"))
    assert loaded.weights == {"lm": 0.001, "word_penalty": -1.0}
    assert loaded.text.glossary.name == "no"


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("search:\n  baem: 5", 4, "unknown key 'search.baem'; did you mean 'beam'"),
        ("wieghts: {}", 3, "did you mean 'weights'"),
        ("search:\n  beam: 0", 4, "search.beam must be a whole number from 1"),
        ("search:\n  beam: 2.5", 4, "must be a whole number"),
        ("search:\n  preset: slow", 4, "one of fast, default, best, paper"),
        ("search: 5", 3, "key: value"),
        ("search:\n  beam: 1\n  beam: 2", 5, "given twice"),
        ("search:\n\tbeam: 1", 4, "not valid YAML"),
        ("weights:\n  lm: .nan", 4, "weights.lm must be a number"),
        ("weights:\n  lm: nan", 4, "weights.lm must be a number"),
        ("weights:\n  lm: 0,5", 4, "not '0,5'"),
        ("weights:\n  lm: 1\n  translation: [1, 2]", 5, "2 translation weights for 4 scores"),
        ("weights:\n  reordering: [1, 2]", 4, "2 reordering weights for 1 scores: flat"),
        ("weights:\n  lm: 1\n  reodering: 2", 5, "did you mean 'reordering'"),
        ("features:\n  lm: {kind: dictionary}", 4, "cannot be called 'lm'"),
        ("features:\n  mine: {kind: os.system}", 4, "no feature is of the kind 'os.system'"),
        ("features:\n  mine: {kind: dictionary}", 4, "needs a path"),
        ("features:\n  c: {kind: word_choice, path: maxent.npz}", 4, "has no word_choice score"),
        ("lm_order: [2, 3]", 3, "an order for each"),
        ("reordering:\n  model: maxent", 4, "needs a path"),
        ("reordering:\n  path: maxent.npz", 4, "has a path but no model"),
        ("reordering:\n  model: maxent\n  path: gone.npz", 5, "there is no file"),
        ("reordering:\n  model: neural\n  path: maxent.npz", 4, "is a maxent model"),
        ("reordering:\n- model: flat\n- model: flat", 5, "listed twice"),
        ("reordering: []", 3, "lists no model"),
    ],
)
def test_errors_name_the_line(config, text, line, message):
    path = config(text)
    with pytest.raises(InputError, match=message) as error:
        Decoder(path)
    assert str(error.value).startswith(f"{path}:{line}: ")


def test_damaged_reordering_models_are_refused(config, tmp_path):
    whole = (tmp_path / "maxent.npz").read_bytes()
    for damaged in (b"", b"text", whole[: len(whole) // 2], whole[:100] + b"????" + whole[104:]):
        (tmp_path / "maxent.npz").write_bytes(damaged)
        with pytest.raises(InputError, match=r"maxent\.npz: is damaged"):
            Decoder(config("reordering: {model: maxent, path: maxent.npz}"))


def test_hostile_yaml_is_refused(config):
    aliases = "".join(f"  - &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(40))
    with pytest.raises(InputError, match="must be a number"):
        load_config(config(f"weights:\n translation:\n  - &a0 1\n{aliases}"))
    for text in ("x: " + "[" * 3000, "#" * 100_000, "search: !!python/object/apply:exit [1]"):
        with pytest.raises(InputError):
            load_config(config(text))


def test_saved_forms_read_alike(config):
    path = config("search:\n  beam: 7\n")
    clean, text = load_config(path), path.read_bytes()
    for form in (
        b"\xef\xbb\xbf" + text,
        text.replace(b"\n", b"\r\n"),
        text[:-1],
        gzip.compress(text),
    ):
        path.write_bytes(form)
        assert load_config(path) == clean


def test_overrides(config, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    path = config("search:\nweights: {translation: [1, 2, 3, 4]}")
    overrides = [
        "search.beam=3",
        "weights.translation.1=9",
        "language_model=other",
        "text.markup=on",
    ]
    loaded = load_config(path, overrides)
    assert (loaded.search.beam, loaded.weights["translation"]) == (3, (1, 9, 3, 4))
    assert (*loaded.language_model, loaded.text.markup) == (tmp_path / "elsewhere" / "other", True)
    for bad in ("search.beam", "search.baem=1", "search.beam=x", "phrase_table.x=1"):
        with pytest.raises(InputError, match=f"^--set {bad}: "):
            load_config(path, [bad])


def test_single_keys_override_a_preset(config):
    search = load_config(config("search: {preset: fast, beam: 77}")).search
    assert (search.beam, search.max_span) == (77, PRESETS["fast"]["max_span"])


def test_one_reordering_weight_scales_the_others(config):
    models = "reordering: [{model: neural, path: neural.npz}, {model: flat}]\n"
    defaults = Decoder(config(models)).system.weights[7:]
    scaled = Decoder(config(f"{models}weights: {{reordering: {defaults[0] * 2}}}")).system
    assert scaled.weights[7:] == pytest.approx(2 * defaults)


def test_a_written_config_reads_back_from_anywhere(config, tmp_path):
    text = (
        "reordering: [{model: maxent, path: maxent.npz}, {}]\nsearch: {preset: fast, max_span: 60}"
    )
    system = Decoder(config(text)).system
    tuned = system.with_weights(system.weights * 1e-7).config
    write_config(tuned, tmp_path / "deep" / "er" / "tuned.yaml")
    assert load_config(tmp_path / "deep" / "er" / "tuned.yaml") == tuned
    assert str(tmp_path) not in (tmp_path / "deep" / "er" / "tuned.yaml").read_text()
    assert tuned != replace(tuned, weights=system.config.weights)


@pytest.mark.parametrize(
    ("model", "expected"), [("flat", True), ("neural", True), ("maxent", False), ("paper", False)]
)
def test_presets_branch_left_only_where_the_model_allows(model, expected, demo):
    system = Decoder(demo / f"{model}.yaml").system
    assert branches_left(system.models, system.config.search.left_branching) == expected


def test_the_stack_search_has_defaults_of_its_own(config, tmp_path):
    system = Decoder(config("search: {algorithm: stack}")).system
    assert system.layout.names[system.layout.keys["reordering"]] == ["distance"]
    assert (system.config.search.beam, system.config.search.distortion_limit) == (200, 6)
    for beam in (40, 200):
        wanted = system.with_search(beam=beam, distortion_limit=None).config
        write_config(wanted, tmp_path / "written.yaml")
        assert load_config(tmp_path / "written.yaml") == wanted


@pytest.mark.parametrize(
    ("algorithm", "model", "fitting"),
    [
        ("stack", "{model: flat}", "distance, lexicalized, and neural trained with --orient"),
        ("stack", "{model: maxent, path: maxent.npz}", "distance, lexicalized"),
        ("stack", "{model: neural, path: neural.npz}", "distance, lexicalized"),
        ("btg", "{model: distance}", "flat, maxent, and neural trained without --orient"),
        ("btg", "{model: lexicalized, path: phrase-table.gz}", "flat, maxent"),
        ("btg", "{model: neural, path: orientation.npz}", "flat, maxent"),
    ],
)
def test_a_model_for_the_other_search_is_refused(config, tmp_path, algorithm, model, fitting):
    random_model(np.random.default_rng(0), ["甲"], ["a"]).save(tmp_path / "orientation.npz")
    path = config(f"search: {{algorithm: {algorithm}}}\nreordering:\n  - {model}")
    with pytest.raises(
        InputError, match=f"config.yaml:5: .* is for .*; {algorithm} takes {fitting}"
    ):
        Decoder(path)


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ("[model: distance, model: distance]", "distance model is listed twice"),
        ("{path: neural.npz}", "add model: lexicalized or neural"),
        ("{model: lexicalized, path: neural.npz}", "not a table; set model: neural"),
        ("{model: lexicalized}", "needs a path: the file from extract"),
        ("{model: lexicalized, path: nowhere}", "there is no file"),
        ("{model: lexicalized, path: phrase-table.gz, type: msd}", "lacks fe or f"),
    ],
)
def test_unusable_models_for_the_stack_search(config, models, message):
    with pytest.raises(InputError, match=f"config.yaml:4: .*{message}"):
        Decoder(config(f"search: {{algorithm: stack}}\nreordering: {models}"))


def test_a_key_of_the_other_search_gets_a_warning(config, caplog):
    Decoder(config("search: {max_inversion: 3, distortion_limit: 3}"))
    assert "search.distortion_limit has no effect unless algorithm: stack" in caplog.text
    assert "max_inversion" not in caplog.text


def test_distance_starts_at_zero_beside_a_neural_model(config, tmp_path):
    model = random_model(np.random.default_rng(0), ["甲"], ["a"])
    model.save(tmp_path / "orientation.npz")
    models = "[model: distance, {model: neural, path: orientation.npz}]"
    system = Decoder(config(f"search: {{algorithm: stack}}\nreordering: {models}")).system
    assert system.weights[7:].tolist() == [0, *model.scores.values()]
    for override, message in [
        ("weights.reordering=0.7", "give one for each$"),
        ("reordering.model=distance", "it is a list, so name an item, as in reordering.0"),
    ]:
        with pytest.raises(InputError, match=message):
            Decoder(tmp_path / "config.yaml", [override])
