"""What release 0.1.0 documented is still there. Add to these lists; never take from them."""

import argparse
import dataclasses
import inspect
import pkgutil
import re

import pytest
import yaml

from btgdecoder import BtgError, InputError
from btgdecoder.cli import main
from btgdecoder.pipeline.recipe import Recipe
from btgdecoder.system.config import load_config

# Each name in btgdecoder, with its parameters. Those before a * may be given by position.
PARAMETERS = {
    "Decoder": "config overrides",
    "Decoder.translate": "self line",
    "Decoder.translate_stream": "self lines threads",
    "Decoder.nbest": "self line n",
    "Translation": "text score features",
    "resources.Resources": "threads memory",
    "resources.open_resources": "threads memory scheduler",
    "pipeline.train.train": "output",
    "text.tokenizing.tokenize": "line language * lowercase",
    "text.cleaning.clean_corpus": "corpus source_output target_output * tokenized max_words",
    "text.pairs.open_parallel": "source target corpus * source_language target_language encoding",
    "text.corpus.read_aligned": "source target alignment encoding",
    "phrases.alignment.align_files": "source target output * seed threads encoding resources",
    "phrases.training.train_phrase_table": """corpus output * max_length smoothing min_count
        significance reordering_tables threads resources""",
    "phrases.table.compile_table": "source output * resources",
    "lm.estimation.estimate_language_model": "texts output * order prune encoding resources",
    "reordering.training.train_reordering": """corpus output * model architecture examples
        max_examples seed threads hyperparameters resources orientations source_vectors
        target_vectors""",
    "reordering.autoencoder.hyperparameters.Hyperparameters": """* dimension alpha lambda_words
        lambda_rec lambda_reo passes iterations""",
    "tuning.tune.tune": """config source references output * runs seed threads fixed overrides
        folder encoding resources""",
    "evaluation.comparison.compare": """systems references * source tokenize lowercase overrides
        threads seed encoding resources""",
}
# What the examples read from each function's result.
RESULTS = {
    "pipeline.train.train": "configs dev_bleu",
    "tuning.tune.tune": "bleu weights",
    "evaluation.comparison.compare": "as_json",
}
# Each command's flags, with any choices after =. All have --quiet too.
FLAGS = {
    "decode": """-c --config -i --input -o --output --format=text,jsonl --nbest --nbest-file
        --unknown-file --set --threads --scheduler --encoding""",
    "train": """-o --output --source --target --corpus --source-language --target-language
        --tokenized --max-words --dev-source --dev-target --test-source --test-reference --runs
        --models=flat,maxent,neural,paper --alignment --max-length --min-count --significance
        --smoothing=none,good-turing,kneser-ney --lm-text --lm --order --prune --seed --threads
        --memory --scheduler --encoding""",
    "compare": """--reference --source --tokenize=13a,zh,intl,char,none --lowercase --json --html
        --set --seed --threads --encoding""",
    "explain": """-c --config -i --input --reference --reference-file --html --nbest --set
        --encoding""",
    "tune": """-c --config --source --reference -o --output --runs --fix --folder --set --seed
        --threads --memory --scheduler --encoding""",
    "tokenize": "-i --input -o --output --language --keep-case --encoding",
    "clean": """--source --target --corpus --source-language --target-language --tokenized
        --max-words -o --output --encoding""",
    "align": "--source --target -o --output --seed --threads --memory --encoding",
    "extract": """--source --target --alignment -o --output --max-length --min-count --significance
        --smoothing=none,good-turing,kneser-ney --reordering-table --threads --memory --encoding""",
    "lm": "--text -o --output --order --prune --encoding --threads --memory",
    "train-reordering": """--model=maxent,neural --architecture --orientations=msd,leftright -o
        --output --source --target --alignment --examples=sampled,classic --seed --threads
        --encoding --max-examples --memory --source-vectors --target-vectors --dimension --passes
        --iterations --alpha --lambda-words --lambda-rec --lambda-reo""",
    "random-search": """--source --target --alignment --examples=sampled,classic --seed --threads
        --encoding --trials --max-examples --held-out --dimension --passes --iterations""",
    "vectors": """--side=source,target --seed --encoding --phrases --text --max-phrases --near
        --clusters --plot --show""",
    "import": "-o --output --phrase-table --lm --reordering-table --algorithm=stack,btg --encoding",
    "cache": "--clear",
}
# Each section's keys, with every word that they took, or else a value that is not their default.
KEYS = {
    "reordering": """model=flat,maxent,neural,distance,lexicalized path=file
        straight_probability=0.9 type=hier-msd-bidirectional-fe""",
    "search": """algorithm=btg,stack preset=fast,default,paper beam=7 pop_limit=0 threshold=0.1
        recombine=false table_limit=0 max_inversion=0,null max_span=0 left_branching=true,null
        merge_threshold=0.1 distortion_limit=0,null""",
    "weights": "lm=2 translation=[2] word_penalty=2 phrase_penalty=2 reordering=2,[2]",
    "text": """source_language=zh target_language=en casing=file unknown=copy,mark,drop
        glossary=file glossary_encoding=gbk markup=true escaped=true keep_brackets=true,false
        split_sentences=false""",
}


def find(name):
    return pkgutil.resolve_name(f"btgdecoder.{name}")


@pytest.mark.parametrize("name", PARAMETERS)
def test_a_call_binds_as_it_did(name):
    positional, _, keywords = (part.split() for part in PARAMETERS[name].partition("*"))
    signature, named = inspect.signature(find(name)), {key: key for key in positional + keywords}
    assert signature.bind(**named).arguments == named
    assert signature.bind(*positional, **{key: key for key in keywords}).arguments == named


def test_train_takes_its_flags_as_keywords():
    keywords = {flag.replace("-", "_") for flag in re.findall(r"--([\w-]+)", FLAGS["train"])}
    assert keywords - {"output"} <= {field.name for field in dataclasses.fields(Recipe)}


def test_a_translation_keeps_its_fields():
    translation = find("Translation")("a", 1.0, {"lm": (2.0,)})
    assert (translation.text, translation.score, translation.features) == ("a", 1, {"lm": (2,)})


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_keeps_its_attributes(name):
    result = inspect.signature(find(name), eval_str=True).return_annotation
    assert set(RESULTS[name].split()) <= {*dir(result), *result.__annotations__}


def test_an_input_error_is_a_btg_error():
    assert issubclass(InputError, BtgError)


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_keeps_its_flags(command, monkeypatch):
    parsers = []
    monkeypatch.setattr(argparse.ArgumentParser, "print_help", lambda self: parsers.append(self))
    with pytest.raises(SystemExit):
        main([command, "--help"])
    actions = parsers[0]._option_string_actions
    for flag, _, choices in (item.partition("=") for item in [*FLAGS[command].split(), "--quiet"]):
        assert flag in actions
        assert not choices or set(choices.split(",")) <= set(actions[flag].choices), flag


@pytest.mark.parametrize("section", KEYS)
def test_a_config_keeps_its_keys(section, tmp_path):
    path = tmp_path / "config.yaml"
    for key, _, values in (item.partition("=") for item in KEYS[section].split()):
        for value in values.split(","):
            path.write_text(f"phrase_table: a\nlanguage_model: b\n{section}:\n  {key}: {value}\n")
            read = getattr(load_config(path), section)
            read = read[0] if section == "reordering" else read
            found = read[key] if section == "weights" else getattr(read, key)
            expected = tmp_path / value if value == "file" else yaml.safe_load(value)
            assert found == (tuple(expected) if isinstance(expected, list) else expected), key


def test_btg_has_a_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out.startswith("btg ")
