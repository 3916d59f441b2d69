"""What serving costs, and whether it stays right under load and keeps its word when killed.

python tools/server_benchmark.py -c config.yaml --text dev.zh dev.en
"""

from __future__ import annotations

import argparse
import http.client
import itertools
import json
import random
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from btgdecoder import Decoder, TranslationMemory
from btgdecoder.cli.arguments import add_overrides
from btgdecoder.storage.lines import read_lines

Pairs = list[tuple[str, str]]
_BATCH, _ONE_IN = 200, 8  # One client in so many corrects.


class Client:
    def __init__(self, port: int, key: str, languages: tuple[str, str]) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port)
        self._fields = {"api_key": key, "source": languages[0], "target": languages[1]}

    def post(self, path: str, **fields: Any) -> dict[str, Any]:
        body = json.dumps(self._fields | fields).encode()
        self._connection.request("POST", path, body, {"Content-Type": "application/json"})
        return json.loads(self._connection.getresponse().read())

    def translate(self, q: str | list[str]) -> Any:
        return self.post("/translate", q=q).get("translatedText")


@contextmanager
def serving(system: list[str], folder: Path) -> Iterator[tuple[subprocess.Popen[bytes], int]]:
    files = ["--tm", folder / "memory.tm", "--api-key-file", folder / "keys", "--port", "0"]
    with open(folder / "log", "wb") as log:
        command = [sys.executable, "-m", "btgdecoder", "serve", *system, *files]
        process = subprocess.Popen(command, stderr=log)
    try:
        while not (port := re.search(r"http://127.0.0.1:(\d+)", (folder / "log").read_text())):
            if process.poll() is not None:
                sys.exit((folder / "log").read_text())
            time.sleep(0.1)
        yield process, int(port[1])
    finally:
        process.kill()
        process.wait()


def compare_sentences(client: Client, decoder: Decoder, lines: list[str]) -> list[str]:
    """In turns, so that both meet the same load. Returns the decoder's translations."""
    own, served, expected = list[float](), list[float](), []
    for line in lines:
        start = time.perf_counter()
        expected.append(decoder.translate(line))
        middle = time.perf_counter()
        client.translate(line)
        own.append(1000 * (middle - start))
        served.append(1000 * (time.perf_counter() - middle))
    medians = statistics.median(served), statistics.median(own)
    print("Median sentence: {:.1f} ms served, {:.1f} ms by Decoder.translate".format(*medians))
    return expected


def compare_batches(client: Client, system: list[str], lines: list[str], rounds: int) -> None:
    """`decode.py` has loaded its models, and seen the lines once, as the server has."""

    def decode() -> None:
        def feed() -> None:
            process.stdin.write("".join(f"{line}\n" for line in lines).encode())
            process.stdin.flush()

        threading.Thread(target=feed).start()
        for _ in lines:
            process.stdout.readline()

    def serve() -> None:
        for start in range(0, len(lines), _BATCH):
            client.translate(lines[start : start + _BATCH])

    command, rates = (
        [sys.executable, "-m", "btgdecoder", "decode", *system],
        {serve: [], decode: []},
    )
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for _, work in itertools.product(range(1 + rounds), rates):
            start = time.perf_counter()
            work()
            rates[work].append(len(lines) / (time.perf_counter() - start))
    served, own = (statistics.median(each[1:]) for each in rates.values())
    print(f"Batches: {served:.0f} lines/s served, {own:.0f} by decode.py ({served / own:.0%})")


def read(client: Client, pairs: Pairs, seed: int) -> Counter[str]:
    """Until the server dies. Others correct the same lines, which must never show here."""
    counts, generator = Counter[str](), random.Random(seed)
    with suppress(OSError, http.client.HTTPException):
        while True:
            line, expected = generator.choice(pairs)
            counts["right" if client.translate(line) == expected else "wrong"] += 1
    return counts


def correct(client: Client, pairs: Pairs, seed: int, acknowledged: Pairs) -> Counter[str]:
    counts, generator = Counter[str](), random.Random(seed)
    with suppress(OSError, http.client.HTTPException):
        for number in itertools.count():
            line, reference = generator.choice(pairs)
            client.translate(line)  # A search with this memory, if the line is new to it.
            correction = f"{reference} ({seed}.{number})"
            if client.post("/suggest", q=line, s=correction).get("success"):
                acknowledged.append((line, correction))
            counts["right" if client.translate(line) == correction else "wrong"] += 1
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("-c", "--config", required=True)
    parser.add_argument("--text", nargs=2, required=True, metavar=("SOURCE", "REFERENCE"))
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=60, help="of load")
    parser.add_argument("--rounds", type=int, default=3, help="of batches")
    add_overrides(parser)
    args = parser.parse_args()
    pairs = [pair for pair in zip(*map(read_lines, args.text)) if all(map(str.strip, pair))]
    system = ["-c", args.config, *(f"--set={each}" for each in args.overrides)]
    decoder, lines = Decoder(args.config, args.overrides), [line for line, _ in pairs]
    keys = [secrets.token_hex(16) for _ in range(args.clients)]
    taught: dict[int, Pairs] = {number: [] for number in range(1, args.clients, _ONE_IN)}
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(args.clients) as pool:
        (Path(name) / "keys").write_text("".join(f"{key} {i}\n" for i, key in enumerate(keys)))
        with serving(system, Path(name)) as (process, port):
            first = Client(port, keys[0], decoder.text.languages)
            expected = list(zip(lines, compare_sentences(first, decoder, lines)))
            compare_batches(
                Client(port, keys[0], decoder.text.languages), system, lines, args.rounds
            )
            clients = [Client(port, key, decoder.text.languages) for key in keys]
            runs = [
                pool.submit(correct, client, pairs, i, taught[i])
                if i in taught
                else pool.submit(read, client, expected, i)
                for i, client in enumerate(clients)
            ]
            sizes = []
            for _ in range(6):
                time.sleep(args.seconds / 6)
                held = psutil.Process(process.pid).memory_info()
                sizes.append((held.rss - getattr(held, "shared", 0)) >> 20)
        counts, lost = sum((run.result() for run in runs), Counter[str]()), 0
        for number, acknowledged in taught.items():
            with TranslationMemory(Path(name) / f"memory.{number}.tm") as memory:
                lost += len(set(acknowledged) - {(x.source, x.target) for x in memory.entries()})
    print(f"{args.clients} clients: {counts['right']:,} answers right, {counts['wrong']:,} wrong")
    print(f"MB held, mapped files aside, by sixths of the time: {', '.join(map(str, sizes))}")
    print(
        f"After kill -9: {sum(map(len, taught.values())):,} corrections acknowledged, {lost} lost"
    )
    return int(bool(lost or counts["wrong"]))


if __name__ == "__main__":
    sys.exit(main())
