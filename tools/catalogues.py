"""The catalogue benchmark: English into other languages, from the PO files of Python wheels.

python tools/catalogues.py -o catalogues
"""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import polib
from sacrebleu.metrics import CHRF
from scipy.stats import spearmanr

from btgdecoder import Decoder
from btgdecoder.pipeline.train import train

_WHEELS = {
    "train": ["Django==5.2.20", "Weblate==5.14.3", "horizon==27.0.0", "wagtail==8.1.1"],
    "test": ["django-allauth==65.23.4", "django-cms==5.1.3"],
}


def fetch(wheels: list[str], folder: Path) -> None:
    """Only their catalogues are unpacked, and nothing is run."""
    if folder.exists():
        return
    downloads = folder.with_suffix(".wheels")
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    subprocess.run([*pip, "--python-version=3.12", "-d", downloads, *wheels], check=True)
    for wheel in sorted(downloads.glob("*.whl")):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(
                downloads / "po", (x for x in archive.namelist() if x.endswith(".po"))
            )
    (downloads / "po").rename(folder)
    shutil.rmtree(downloads)


def catalogues_in(folder: Path, language: str) -> list[Path]:
    names = language, f"{language}_{language.upper()}"
    return sorted(path for name in names for path in folder.glob(f"**/{name}/LC_MESSAGES/*.po"))


def test_pairs(paths: list[Path]) -> list[tuple[str, str]]:
    """Those that are distinct, translated, not fuzzy and singular, with white space collapsed."""
    entries = (entry for path in paths for entry in polib.pofile(path).translated_entries())
    pairs = ((x.msgid, x.msgstr) for x in entries if not x.msgid_plural)
    return list(dict.fromkeys((" ".join(a.split()), " ".join(b.split())) for a, b in pairs))


def fill(decoder: Decoder, paths: list[Path], folder: Path) -> Counter[str]:
    """Empty each catalogue, fill it, and have msgfmt check it."""
    counts = Counter[str]()
    for number, path in enumerate(paths):
        catalogue, (empty, filled) = (
            polib.pofile(path),
            (folder / f"{number}.pot", folder / f"{number}.po"),
        )
        for entry in catalogue:
            entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
        catalogue.save(empty)
        counts += decoder.translate_document(empty, filled).counts
        check = ["msgfmt", "-c", "--use-fuzzy", "-o", folder / "checked.mo", filled]
        counts["refused"] += subprocess.run(check, capture_output=True).returncode != 0
    return counts


def report(config: Path, paths: list[Path]) -> str:
    def chrf(texts: list[str]) -> str:
        return f"{CHRF().corpus_score(texts, [references]).score:.1f}"

    decoder, (sources, references) = Decoder(config), zip(*test_pairs(paths))
    best = [decoder.nbest(source, 1)[0] for source in sources]
    qualities = [CHRF().sentence_score(x.text, [text]).score for x, text in zip(best, references)]
    correlation = spearmanr([each.confidence for each in best], qualities).statistic
    unmatched = list(Decoder(config, ["known_sentences=null"]).translate_stream(sources))
    counts = fill(decoder, paths, config.parent)
    return (
        f"{len(sources):,} test pairs, chrF {chrf([each.text for each in best])} "
        f"({chrf(unmatched)} without exact matches), correlation of confidence {correlation:.2f}; "
        f"{counts['left']} entries left empty, {counts['refused']} files refused by msgfmt"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--languages", nargs="+", default=["de", "ru", "tr", "ar", "ja"])
    parser.add_argument("--model", default="neural")
    args = parser.parse_args()
    for name, wheels in _WHEELS.items():
        fetch(wheels, args.output / name)
    for language in args.languages:
        trained = train(
            args.output / language,
            corpus=args.output / "train",
            source_language="en",
            target_language=language,
            models=[args.model],
        )
        figures = report(trained.configs[args.model], catalogues_in(args.output / "test", language))
        print(f"{language}: dev BLEU {trained.dev_bleu[args.model]:.1f}; {figures}", flush=True)


if __name__ == "__main__":
    main()
