"""Run the reordering experiments, and write FOLDER/results.md with its plots.

From the project's root:

    python -m tools.experiments -o FOLDER --phrase-table TABLE --language-model LM \\
        --corpus train.zh train.en train.align --dev dev.zh dev.en --test test test.zh test.en

Text is tokenised, and lines that lack a source or a reference are left out. Whatever FOLDER
already holds is reused, including files copied into it:

    classifiers/NAME.npz          maxent, context, paper, neural; from this corpus, with seed 1
    systems/NAME/seed-N.yaml      a tuned config
    systems/NAME/seed-N.SET.out   its translation of a set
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
from btgdecoder.config import Config, load_config, write_config
from btgdecoder.errors import BtgError, InputError
from btgdecoder.evaluation.references import read_references
from btgdecoder.progress import log
from btgdecoder.text.corpus import require_parallel
from btgdecoder.text.lines import read_lines
from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.settings import TextSettings
from btgdecoder.tuning.tune import development_set
from tools.experiments import rows
from tools.experiments.folder import DEV, Folder, TestSet
from tools.experiments.report import Report
from tools.experiments.runner import Runner

EXPERIMENTS = ["main", "accuracy", "limits", "ablations", "sizes"]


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
        help="main: Tables 1 and 2; accuracy: Figure 4; sizes: Table 3; none: only the report",
    )
    add("--systems", nargs="+", default=["*"], metavar="PATTERN", help="as in maxent 'neural-*'")
    add("--seeds", type=whole_number(1), default=3, metavar="N", help="of MERT (default: 3)")
    add("--limits", nargs="+", type=whole_number(2), default=[5, 10, 15, 20], metavar="WORDS")
    add("--sizes", nargs="+", type=whole_number(1), default=[10**4, 10**5, 10**6], metavar="N")
    add_overrides(parser)
    add_threads(parser)
    add_encoding(parser)
    return parser.parse_args(arguments)


def run(args: argparse.Namespace) -> None:
    folder, sets = Folder(args.folder), _read_sets([[DEV, *args.dev], *args.test], args.encoding)
    base = _base_config(args)
    runner = Runner(folder, base, args.corpus, args.encoding, sets, args.limits, args.threads)
    for experiment in args.run:
        chosen = [
            row
            for row in _rows_of(experiment, runner, args.sizes)
            if any(fnmatch(row.name, pattern) for pattern in args.systems)
        ]
        if not chosen:
            log.warning(f"--systems matches no system of the experiment {experiment}.")
        if experiment == "accuracy":
            for row in chosen:
                runner.measure_accuracy(row.classifiers[0])
            continue
        for seed in range(1, args.seeds + 1):
            for row in chosen:
                runner.complete(row, seed)
    log.info(f"Wrote {Report(folder, sets).write()}")


def _rows_of(experiment: str, runner: Runner, sizes: Sequence[int]) -> list[rows.Row]:
    if experiment == "ablations":
        runner.train(rows.NEURAL.classifiers[0])
        return [rows.COUNTING, rows.COMBINED, *rows.without_each(runner.folder.neural_scores())]
    return {
        "main": rows.MAIN,
        "accuracy": rows.CLASSIFIED,
        "limits": [rows.limited(row) for row in rows.VARIED],
        "sizes": [rows.sampled(row, size) for row in rows.VARIED for size in sizes],
    }[experiment]


def _base_config(args: argparse.Namespace) -> Config:
    for override in args.overrides:
        if not override.startswith("search."):
            raise InputError(f"--set {override}: the experiments set all but the search's keys")
    for path in args.phrase_table, args.language_model:
        if not path.is_file():
            raise InputError("is not a file; check the path", path)
    write_config(Config(args.phrase_table, args.language_model), args.folder / "base.yaml")
    return load_config(args.folder / "base.yaml", args.overrides)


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
