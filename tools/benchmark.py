"""Measure decoding: BLEU against speed, n-best lists, threads, length, start-up and memory.

Every decoder runs as its own command line, the commands taking turns, and the median counts.
Loading is excluded by subtracting a run on one short line. Needs Linux.

    tools/benchmark.py --source test.zh --reference test.en -o figures \\
        --system neural=neural.yaml --system maxent=maxent.yaml \\
        --peer 'Moses2=moses2 -f moses.ini' --peer-escaped --ctranslate2
"""

from __future__ import annotations

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import sacrebleu

from btgdecoder import Decoder
from btgdecoder.storage.lines import read_lines
from btgdecoder.text.escaping import escape, unescape

SECTIONS = ["curve", "presets", "nbest", "threads", "length", "start", "memory"]
TRANSFORMER = "CTranslate2, random weights"


class Job(NamedTuple):
    command: list[str]
    escaped: bool = False


class Run(NamedTuple):
    output: list[str]
    cpu: float
    wall: float
    peak_megabytes: float


def decoding(config: str, *settings: str, flags: Sequence[str] = ("--threads", "1")) -> Job:
    overrides = [f"--set=search.{setting}" for setting in settings]
    return Job([sys.executable, "-m", "btgdecoder", "decode", "-c", config, *overrides, *flags])


def run_once(job: Job, lines: Sequence[str]) -> Run:
    text = "".join(f"{line}\n" for line in lines)
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as output:
        source.write((escape(text) if job.escaped else text).encode())
        source.seek(0)
        started = time.perf_counter()
        process = subprocess.Popen(job.command, -1, None, source, output, subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        if status:
            sys.exit(f"failed: {shlex.join(job.command)}")
        output.seek(0)
        text = output.read().decode()
    translations = (unescape(text) if job.escaped else text).split("\n")[:-1]
    return Run(translations, usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


class Benchmark:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.lines = list(read_lines(args.source))
        self.words = sum(len(line.split()) for line in self.lines)
        self.short_line = min(filter(None, self.lines), key=len)
        references = [list(read_lines(args.reference))]
        self.metric = sacrebleu.BLEU(tokenize="none", force=True, references=references)
        self.systems = dict(system.split("=", 1) for system in args.system)
        self.config = next(iter(self.systems.values()))
        named = (peer.split("=", 1) for peer in args.peer)
        self.peers = {name: Job(shlex.split(line), args.peer_escaped) for name, line in named}

    def in_turns(self, jobs: dict[str, Job]) -> dict[str, Run]:
        """Each job's median cost, less that of loading."""
        runs: dict[str, list[tuple[Run, Run]]] = {name: [] for name in jobs}
        run_once(decoding(self.config), [self.short_line])  # Compile, if need be.
        for _ in range(self.args.repeats):
            for name, job in jobs.items():
                runs[name].append((run_once(job, [self.short_line]), run_once(job, self.lines)))
        return {
            name: pairs[0][1]._replace(
                cpu=statistics.median(whole.cpu - loading.cpu for loading, whole in pairs),
                wall=statistics.median(whole.wall - loading.wall for loading, whole in pairs),
            )
            for name, pairs in runs.items()
        }

    def bleu(self, run: Run) -> float:
        return self.metric.corpus_score(run.output, None).score

    def print_speeds(self, runs: dict[str, Run]) -> None:
        print("| Decoder | BLEU | Words/CPU s | Sentences/CPU s | Peak MB |\n|---|--:|--:|--:|--:|")
        for name, run in runs.items():
            speeds = f"{self.words / run.cpu:,.0f} | {len(self.lines) / run.cpu:,.0f}"
            bleu = "" if name == TRANSFORMER else f"{self.bleu(run):.2f}"
            print(f"| {name} | {bleu} | {speeds} | {run.peak_megabytes:,.0f} |")

    def curve(self) -> None:
        from matplotlib.figure import Figure

        series = {
            name: {
                f"{name}, beam {beam}": decoding(config, "preset=default", f"beam={beam}")
                for beam in self.args.beams
            }
            for name, config in self.systems.items()
        }
        for name, job in self.peers.items():  # Peers named alike up to a comma share a line.
            series.setdefault(name.split(",")[0], {})[name] = job
        jobs = {name: job for line in series.values() for name, job in line.items()}
        runs = self.in_turns(jobs)
        self.print_speeds(runs)
        figure = Figure(figsize=(7, 4.2), layout="constrained")
        axes = figure.subplots()
        for label, line in series.items():
            speeds = [self.words / runs[name].cpu for name in line]
            axes.plot(speeds, [self.bleu(runs[name]) for name in line], "o-", label=label)
        axes.set(xlim=0, xlabel="Source words per CPU second", ylabel="BLEU")
        axes.grid(alpha=0.3)
        axes.legend()
        self.args.output.mkdir(parents=True, exist_ok=True)
        figure.savefig(self.args.output / "speed.png", dpi=110)

    def presets(self) -> None:
        jobs = {
            f"{name}, {preset}": decoding(config, f"preset={preset}")
            for name, config in self.systems.items()
            for preset in self.args.presets
        }
        jobs |= self.peers
        with tempfile.TemporaryDirectory() as model:
            if self.args.ctranslate2:
                script = str(Path(__file__).with_name("transformer_peer.py"))
                texts = self.args.source, self.args.reference
                jobs[TRANSFORMER] = Job([sys.executable, script, model, *texts])
                run_once(jobs[TRANSFORMER], [])  # Build the model.
            self.print_speeds(self.in_turns(jobs))

    def nbest(self) -> None:
        flags = {
            "one": [],
            "moses": ["--nbest", "200", "--nbest-file", os.devnull],
            "jsonl": ["--nbest", "200", "--format", "jsonl", "-o", os.devnull],
        }
        jobs = {
            name: decoding(self.config, "preset=default", flags=["--threads", "1", *own])
            for name, own in flags.items()
        }
        one, moses, jsonl = (run.cpu for run in self.in_turns(jobs).values())
        print(f"200-best lists take {moses / one:.2f} times as long.")
        print(f"As JSON lines they take {jsonl / moses:.2f} times as long again.")

    def threads(self) -> None:
        jobs = {n: decoding(self.config, "preset=default", flags=["--threads", n]) for n in "12"}
        one, two = self.in_turns(jobs).values()
        same = "the same" if one.output == two.output else "DIFFERENT"
        print(f"Two threads are {one.wall / two.wall:.2f} times as fast, with {same} output.")

    def length(self) -> None:
        """The sentences of about 20 words, alone and run together."""
        sentences = [line for line in self.lines if 17 <= len(line.split()) <= 23]
        words = sum(len(line.split()) for line in sentences)
        print("| Words a line | Microseconds a word |\n|--:|--:|")
        for joined in (1, 2, 5, 10, 50):
            starts, times = range(0, len(sentences), joined), []
            for _ in range(self.args.repeats):
                decoder = Decoder(self.config, ["search.preset=default"])
                decoder.translate(self.short_line)
                started = time.process_time()
                for start in starts:
                    decoder.translate(" ".join(sentences[start : start + joined]))
                times.append(time.process_time() - started)
            print(f"| {20 * joined:,} | {1e6 * statistics.median(times) / words:.0f} |")

    def start(self) -> None:
        for name, config in self.systems.items():
            runs = [run_once(decoding(config), self.lines[:1]) for _ in range(5)]
            seconds = statistics.median(run.wall for run in runs)
            print(f"{name}: {seconds:.2f} s to start, translate a line and exit.")
        with tempfile.TemporaryDirectory() as empty:
            cold = Job(["env", f"NUMBA_CACHE_DIR={empty}", *decoding(self.config).command])
            print(f"{run_once(cold, self.lines[:1]).wall:.0f} s with nothing compiled.")

    def memory(self) -> None:
        """Anonymous memory, which leaves out mapped models, over a long input."""
        total = self.args.memory_lines
        text = "".join(f"{line}\n" for line in islice(cycle(self.lines), total)).encode()
        command = decoding(self.config, "preset=fast", flags=["--threads", "2"]).command
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

            def feed() -> None:  # The input stays open, so the process outlives the last reading.
                process.stdin.write(text)
                process.stdin.flush()

            threading.Thread(target=feed, daemon=True).start()
            for number, _ in zip(range(1, total + 1), process.stdout):
                if number in (total // 20, total // 2, total):
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    kilobytes = int(status.split("RssAnon:")[1].split()[0])
                    print(f"{kilobytes / 1024:.0f} MB of its own after {number:,} lines.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--source", required=True, help="tokenised")
    add("--reference", required=True, help="tokenised")
    add("--system", action="append", required=True, metavar="NAME=CONFIG", help="main one first")
    add("--peer", action="append", default=[], metavar="NAME=COMMAND", help="a filter to time")
    add("--peer-escaped", action="store_true", help="peers read and write Moses' escapes")
    add("--ctranslate2", action="store_true", help="time it among the presets; install it first")
    add("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    add("--presets", nargs="+", default=["fast", "default", "paper"])
    add("--beams", nargs="+", type=int, default=[2, 5, 10, 20, 50])
    add("--repeats", type=int, default=3)
    add("--memory-lines", type=int, default=100_000)
    add("-o", "--output", type=Path, default=Path("."), help="folder for the plot")
    args = parser.parse_args()
    benchmark = Benchmark(args)
    for section in args.only:
        print(f"\n## {section}\n", flush=True)
        getattr(benchmark, section)()


if __name__ == "__main__":
    main()
