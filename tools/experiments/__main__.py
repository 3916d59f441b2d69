"""Run the reordering experiments, and write FOLDER/results.md with its plots.

From the project's root:

    python -m tools.experiments -o FOLDER --phrase-table TABLE --language-model LM \\
        --corpus train.zh train.en train.align --dev dev.zh dev.en --test test test.zh test.en

Text is tokenised, and lines that lack a source or a reference are left out. Whatever FOLDER
already holds is reused, including files copied into it:

    classifiers/NAME.npz          a system's classifier; from this corpus, with seed 1
    tables/TYPE.gz                a reordering table, such as hier-msd-bidirectional-fe.gz
    systems/NAME/seed-N.yaml      a tuned config
    systems/NAME/seed-N.SET.out   its translation of a set

The experiments, and their systems:

    main        Tables 1 and 2: monotone, flat, maxent, context, paper, neural
    accuracy    Figure 4: accuracy by length
    limits      a limit on inversions
    ablations   what each score is worth
    sizes       Table 3: BLEU by training examples
    stack       the stack search's BLEU and time: distance, and
                {wbe,phrase,hier,paper,encoder}-{msd,leftright}. The three lexicalized leftright
                models have the same scores, so one can stand for all.
    distortion  BLEU by distortion limit, for distance and the best finished lexicalized and
                neural systems on the development set
    vectors     paper-{msd,leftright}, and each with -pretrained
    gaps        the orientation classifiers' accuracy by unaligned words between the phrases
"""

from __future__ import annotations

import argparse
import logging
import re
import sys
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from btgdecoder.cli.arguments import add_encoding, add_overrides, add_threads, whole_number
from btgdecoder.errors import BtgError, InputError
from btgdecoder.evaluation.references import read_references
from btgdecoder.progress import log
from btgdecoder.search.settings import OWN_KEYS
from btgdecoder.storage.lines import read_lines
from btgdecoder.system.config import Config, load_config, write_config
from btgdecoder.text.corpus import require_parallel
from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.settings import TextSettings
from btgdecoder.tuning.development import development_set
from tools.experiments import rows
from tools.experiments.folder import DEV, Folder, TestSet
from tools.experiments.models import Models
from tools.experiments.report import Report
from tools.experiments.results import Results
from tools.experiments.runner import Runner

EXPERIMENTS = ["main", "accuracy", "limits", "ablations", "sizes"]
EXPERIMENTS += ["stack", "distortion", "vectors", "gaps"]


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m tools.experiments",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("-o", "--folder", type=_absolute, required=True)
    add("--phrase-table", type=_absolute, required=True, metavar="FILE")
    add("--language-model", type=_absolute, required=True, metavar="FILE")
    add("--corpus", nargs=3, required=True, metavar=("SOURCE", "TARGET", "ALIGNMENT"))
    add("--dev", nargs="+", required=True, metavar="FILE", help="a source and its references")
    add(
        "--test",
        nargs="+",
        action="append",
        default=[],
        metavar="ITEM",
        help="a name, a source and its references; repeatable",
    )
    add(
        "--run",
        nargs="*",
        choices=EXPERIMENTS,
        default=EXPERIMENTS,
        help="default: all; with none, only the report is written",
    )
    add("--systems", nargs="+", default=["*"], metavar="PATTERN", help="as in maxent 'neural-*'")
    add("--seeds", type=whole_number(1), default=3, metavar="N", help="of MERT (default: 3)")
    add("--limits", nargs="+", type=whole_number(2), default=[5, 10, 15, 20], metavar="WORDS")
    add("--sizes", nargs="+", type=whole_number(1), default=[10**4, 10**5, 10**6], metavar="N")
    add(
        "--distortion-limits", nargs="+", type=whole_number(0), default=range(0, 13, 2), metavar="N"
    )
    for side in "source", "target":
        add(f"--{side}-vectors", type=_absolute, metavar="FILE", help="in word2vec's text format")
    add_overrides(parser)
    add_threads(parser)
    add_encoding(parser)
    return parser.parse_args(arguments)


def run(args: argparse.Namespace) -> None:
    folder, sets = Folder(args.folder), _read_sets([[DEV, *args.dev], *args.test], args.encoding)
    vectors = {side: vars(args)[side] for side in ("source_vectors", "target_vectors")}
    vectors = {side: path for side, path in vectors.items() if path}
    for path in args.phrase_table, args.language_model, *vectors.values():
        if not path.is_file():
            raise InputError("is not a file; check the path", path)
    models = Models(folder, args.phrase_table, args.corpus, vectors, args.encoding, args.threads)
    runner = Runner(folder, models, *_base_configs(args), sets, args.limits, args.threads)
    for experiment in args.run:
        _run_experiment(experiment, _chosen_rows(experiment, runner, args), runner, args)
    log.info(f"Wrote {Report(folder, sets).write()}")


def _run_experiment(
    experiment: str, chosen: Sequence[rows.Row], runner: Runner, args: argparse.Namespace
) -> None:
    runner.models.extract(chosen)
    if experiment == "accuracy":
        for row in chosen:
            runner.models.measure_by_length(row.classifiers[0])
    elif experiment == "gaps":
        for row in chosen:
            runner.models.measure_by_gap(row.classifiers[0])
    elif experiment == "distortion":
        test = Results(runner.folder, runner.sets).tests[0]
        for row in chosen:
            runner.vary_distortion(row, args.distortion_limits, test)
    else:
        for seed in range(1, args.seeds + 1):
            for row in chosen:
                runner.complete(row, seed)


def _chosen_rows(experiment: str, runner: Runner, args: argparse.Namespace) -> list[rows.Row]:
    def wanted(systems: Sequence[rows.Row]) -> list[rows.Row]:
        return [row for row in systems if any(fnmatch(row.name, name) for name in args.systems)]

    if experiment == "distortion":
        families = map(wanted, (rows.LEXICALIZED, rows.ORIENTING))
        best = map(Results(runner.folder, runner.sets).best, families)
        chosen = [*wanted([rows.DISTANCE]), *filter(None, best)]
    else:
        chosen = wanted(_rows_of(experiment, runner.models, args.sizes))
    if not chosen:
        log.warning(f"--systems matches no system of the experiment {experiment}.")
    for row in chosen:
        if not runner.models.can_make(row):
            log.warning(
                f"Leaving out {row.name}, which needs --source-vectors or --target-vectors."
            )
    return list(filter(runner.models.can_make, chosen))


def _rows_of(experiment: str, models: Models, sizes: Sequence[int]) -> list[rows.Row]:
    if experiment == "ablations":
        models.train(rows.NEURAL.classifiers[0])
        return [rows.COUNTING, rows.COMBINED, *rows.without_each(models.folder.neural_scores())]
    return {
        "main": rows.MAIN,
        "accuracy": rows.CLASSIFIED,
        "limits": [rows.limited(row) for row in rows.VARIED],
        "sizes": [rows.sampled(row, size) for row in rows.VARIED for size in sizes],
        "stack": rows.STACK,
        "vectors": [*rows.PRETRAINED.values(), *rows.PRETRAINED],
        "gaps": [*rows.ORIENTING, *rows.PRETRAINED],
    }[experiment]


def _base_configs(args: argparse.Namespace) -> tuple[Config, Config]:
    """For the BTG search and the stack search. Each is given only the keys that it reads."""
    keys = [override.partition("=")[0].strip() for override in args.overrides]
    for key in keys:
        if not key.startswith("search.") or key == "search.algorithm":
            raise InputError(f"--set {key}: the experiments choose the models and the algorithm")
    write_config(
        Config((args.phrase_table,), (args.language_model,)), path := args.folder / "base.yaml"
    )

    def load(algorithm: str, other: str) -> Config:
        idle = [f"search.{name}" for name in OWN_KEYS[other]]
        overrides = [override for key, override in zip(keys, args.overrides) if key not in idle]
        return load_config(path, [*overrides, f"search.algorithm={algorithm}"])

    return load("btg", "stack"), load("stack", "btg")


def _read_sets(descriptions: Sequence[Sequence[str]], encoding: str) -> list[TestSet]:
    sets: dict[str, TestSet] = {}
    for name, *files in descriptions:
        if len(files) < 2 or name in sets or not re.fullmatch(r"[\w-]+", name):
            raise InputError(
                f"{name}: a set needs a plain name of its own, a source and a reference"
            )
        source, *paths = files
        lines, references = list(read_lines(source, encoding)), read_references(paths, encoding)
        require_parallel((source, len(lines)), (paths[0], len(references)))
        pairs = development_set(TextProcessor(TextSettings()), lines, references, source)
        sets[name] = TestSet(name, *pairs)
    return list(sets.values())


def _absolute(path: str) -> Path:
    return Path(path).absolute()


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        run(parse(arguments))
    except BtgError as error:
        print(f"experiments: {error}", file=sys.stderr)
        return error.status
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    log.setLevel(logging.INFO)
    sys.exit(main())
