"""Measure the time, memory and disk that each stage of training takes on a corpus. Needs Linux.

    python tools/scale.py run --corpus train.zh train.en train.align -o x1 --log scale.jsonl
    python tools/scale.py run --corpus x10/train.{zh,en,align} -o x10 --log scale.jsonl lm extract
    python tools/scale.py measure --stage lm-5 -o x1 --log scale.jsonl -- btg lm --order 5 ...
    python tools/scale.py table --log scale.jsonl

Memory is the peak resident size of the whole process tree. Disk is the peak size of the files
that the stage has written under -o and not yet deleted. A run is named after that folder.
"""

import argparse
import itertools
import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from btgdecoder.cli.arguments import byte_size
from btgdecoder.resources import Resources

INTERVAL = 0.2  # Seconds between samples.

BTG = "-m btgdecoder"
ALIGNED = "--source {source} --target {target} --alignment {alignment} --memory {memory}"
ALONE = "{this} alone --memory {memory} -o {out}"
# Python's arguments for each stage, in the order of btg train.
STAGES = {
    "corpus": ALONE + " corpus {raw_source} {raw_target}",
    "lm": BTG + " lm --text {target} -o {out}/lm.arpa.gz --memory {memory}",
    "compile-lm": ALONE + " compile-lm",
    "casing": ALONE + " casing {raw_source} {raw_target}",
    "align": BTG + " align --source {source} --target {target} -o {out}/points --memory {memory}",
    "extract": f"{BTG} extract {ALIGNED} --smoothing kneser-ney -o {{out}}/table.gz",
    "compile-table": ALONE + " compile-table",
    "maxent": f"{BTG} train-reordering --model maxent {ALIGNED} -o {{out}}/maxent.npz",
    "neural": f"{BTG} train-reordering --model neural {ALIGNED} -o {{out}}/neural.npz",
    "start": ALONE + " start {source}",  # Load the MaxEnt system, and translate one line.
}
SYSTEM = """\
phrase_table: table.bin
language_model: lm.bin
reordering: {model: maxent, path: maxent.npz}
search: {preset: default}
"""


def run_alone(stage, files, folder, resources):
    """The stages that have no command of their own. Each imports only its own code."""
    if stage == "corpus":
        from btgdecoder.pipeline.layout import FolderLayout
        from btgdecoder.pipeline.preparation import prepare_corpus
        from btgdecoder.pipeline.recipe import Recipe, open_inputs

        recipe = Recipe(*files)
        corpus = open_inputs(recipe)
        prepare_corpus(recipe, corpus, FolderLayout(folder), resources, chooses_dev=True)
    elif stage == "casing":
        from btgdecoder.storage.lines import read_lines
        from btgdecoder.text.identifying import identify_language
        from btgdecoder.text.output.casing import train_casing

        language = identify_language(itertools.islice(read_lines(files[1]), 1000))
        train_casing(read_lines(files[1]), language, folder / "casing.json.gz", resources)
    elif stage == "start":
        from btgdecoder import Decoder
        from btgdecoder.storage.lines import read_lines

        (folder / "start.yaml").write_text(SYSTEM, encoding="utf-8")
        Decoder(folder / "start.yaml").translate(next(read_lines(files[0])))
    elif stage == "compile-lm":
        from btgdecoder.lm.compiler import compile_arpa

        compile_arpa(folder / "lm.arpa.gz", folder / "lm.bin", resources)
    else:
        from btgdecoder.phrases.table import compile_table

        compile_table(folder / "table.gz", folder / "table.bin", resources=resources)


def tree_of(process):
    with suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return []


def resident_bytes(processes):
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def disk_bytes(folder):
    """{path: the space that it takes}"""
    sizes = {}
    for parent, _, names in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names):
            with suppress(OSError):
                status = os.stat(path)
                sizes[path, status.st_mtime_ns] = 512 * status.st_blocks
    return sizes


def measure(command, folder):
    folder.mkdir(parents=True, exist_ok=True)
    old, memory, disk = disk_bytes(folder), 0, 0
    started = time.perf_counter()
    child = subprocess.Popen(command)
    root = psutil.Process(child.pid)
    while True:
        pid, status, usage = os.wait4(child.pid, os.WNOHANG)
        disk = max(disk, sum(size for file, size in disk_bytes(folder).items() if file not in old))
        if pid:
            break
        memory = max(memory, resident_bytes(tree_of(root)))
        time.sleep(INTERVAL)
    if status:
        sys.exit(f"failed: {shlex.join(command)}")
    return {
        "wall_seconds": round(time.perf_counter() - started, 1),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_rss": max(memory, 1024 * usage.ru_maxrss),  # The kernel misses no process's peak.
        "peak_disk": disk,
    }


def record(args, stage, command):
    """Add a line to the log, and say whether the stage kept within the memory."""
    figures = measure(command, args.output)
    row = {"stage": stage, "corpus": args.output.resolve().name, "memory": args.memory, **figures}
    print(json.dumps(row), file=sys.stderr)
    with open(args.log, "a", encoding="utf-8") as log:
        log.write(json.dumps(row | {"command": shlex.join(command)}) + "\n")
    return figures["peak_rss"] <= byte_size(args.memory)


def table(log):
    """The latest run of each stage, corpus and memory. Ratios are to the quickest corpus."""
    rows = map(json.loads, log.read_text(encoding="utf-8").splitlines())
    latest = {(row["stage"], row["memory"], row["corpus"]): row for row in rows}
    yield "| Stage | Corpus | `--memory` | Seconds | CPU seconds | CPU ratio | Peak MB | Disk MB |"
    yield "|---|---|---|--:|--:|--:|--:|--:|"
    for (stage, memory, corpus), row in sorted(latest.items()):
        least = min(run["cpu_seconds"] for key, run in latest.items() if key[:2] == (stage, memory))
        yield (
            f"| {stage} | {corpus} | {memory} | {row['wall_seconds']:,.1f} "
            f"| {row['cpu_seconds']:,.1f} | {row['cpu_seconds'] / max(least, 0.1):.1f} "
            f"| {row['peak_rss'] >> 20:,} | {row['peak_disk'] >> 20:,} |"
        )


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    actions = parser.add_subparsers(dest="action", required=True)
    run = actions.add_parser("run", help="measure the usual stages, and print the table")
    run.add_argument("--corpus", required=True, nargs=3, metavar=("SOURCE", "TARGET", "ALIGNMENT"))
    run.add_argument(
        "--raw", nargs=2, metavar=("SOURCE", "TARGET"), help="untokenised, for corpus and casing"
    )
    run.add_argument("stages", nargs="*", help=f"of {', '.join(STAGES)} (default: all)")
    one = actions.add_parser("measure", help="measure any command")
    one.add_argument("--stage", required=True, help="a name for it")
    one.add_argument("command", nargs="+", help="after --; give it its own --memory")
    alone = actions.add_parser("alone", help="run, unmeasured, a stage that has no command")
    alone.add_argument("stage", choices=[name for name in STAGES if ALONE in STAGES[name]])
    alone.add_argument("files", nargs="*")
    for action in (run, one, alone):
        action.add_argument("-o", "--output", required=True, type=Path, help="a folder")
        action.add_argument("--memory", default="4G", help="fail above this (default: 4G)")
    for action in (run, one, actions.add_parser("table", help="print the log as a table")):
        action.add_argument("--log", required=True, type=Path, help="JSON lines, added to")
    args = parser.parse_args()
    if unknown := set(getattr(args, "stages", ())) - set(STAGES):
        parser.error(f"no stage {min(unknown)}; choose from {', '.join(STAGES)}")
    try:
        byte_size(getattr(args, "memory", "4G"))
    except argparse.ArgumentTypeError as error:
        parser.error(str(error))
    return args


def main():
    args = parse_arguments()
    if args.action == "alone":
        resources = Resources(memory=byte_size(args.memory))
        return run_alone(args.stage, args.files, args.output, resources)
    commands = {}
    if args.action == "measure":
        commands[args.stage] = args.command
    elif args.action == "run":
        values = dict(zip(("source", "target", "alignment"), args.corpus))
        values |= dict(zip(("raw_source", "raw_target"), args.raw or args.corpus))
        values |= {"this": __file__, "out": args.output, "memory": args.memory}
        for stage in args.stages or STAGES:
            commands[stage] = [
                sys.executable,
                *(word.format(**values) for word in STAGES[stage].split()),
            ]
    over = [stage for stage, command in commands.items() if not record(args, stage, command)]
    if args.action != "measure":
        print(*table(args.log), sep="\n")
    return f"over --memory {args.memory}: {', '.join(over)}" if over else 0


if __name__ == "__main__":
    sys.exit(main())
