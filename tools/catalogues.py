"""The catalogue benchmark: English into other languages, from the PO files of Python wheels.

pip download --no-deps -d wheels Django==5.2.20 Weblate==5.14.3 horizon==27.0.0 wagtail==8.1.1 \\
    django-allauth==65.23.4 django-cms==5.1.3
python tools/catalogues.py wheels -o catalogues
"""

from __future__ import annotations

import argparse
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

import polib
from sacrebleu.metrics import CHRF
from scipy.stats import spearmanr

from btgdecoder import Decoder
from btgdecoder.pipeline.train import train
from btgdecoder.storage.files import write_text

_TEST_WHEELS = "django_allauth", "django_cms"
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[sd]|\{\w*\}")


def pairs_in(wheels: Iterable[Path], language: str) -> list[tuple[str, str]]:
    """Those that are distinct, translated, not fuzzy and singular, with white space collapsed."""
    pairs = {}
    for wheel in sorted(wheels):
        with zipfile.ZipFile(wheel) as archive:
            for name in archive.namelist():
                if re.search(rf"/{language}(_{language.upper()})?/LC_MESSAGES/[^/]+\.po$", name):
                    for entry in polib.pofile(archive.read(name).decode()).translated_entries():
                        if not entry.msgid_plural:
                            pairs[" ".join(entry.msgid.split()), " ".join(entry.msgstr.split())] = 0
    return list(pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", type=Path, help="a folder of wheels")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--languages", nargs="+", default=["de", "ru", "tr", "ar", "ja"])
    parser.add_argument("--model", default="neural")
    args = parser.parse_args()
    wheels = set(args.wheels.glob("*.whl"))
    for_test = {wheel for wheel in wheels if wheel.name.startswith(_TEST_WHEELS)}
    args.output.mkdir(parents=True, exist_ok=True)

    for language in args.languages:
        training, test = pairs_in(wheels - for_test, language), pairs_in(for_test, language)
        files = [args.output / f"{language}.{side}" for side in ("source", "target")]
        for path, lines in zip(files, zip(*training)):
            with write_text(path) as file:
                file.writelines(f"{line}\n" for line in lines)
        trained = train(
            args.output / language,
            source=files[0],
            target=files[1],
            source_language="en",
            target_language=language,
            models=[args.model],
        )
        sources, references = zip(*test)
        decoder = Decoder(trained.configs[args.model])
        best = [decoder.nbest(source, 1)[0] for source in sources]
        outputs = [each.text for each in best]
        qualities = [CHRF().sentence_score(a, [b]).score for a, b in zip(outputs, references)]
        correlation = spearmanr([each.confidence for each in best], qualities).statistic
        machine = Decoder(trained.configs[args.model], ["known_sentences=null"])
        unmatched = list(machine.translate_stream(sources))
        with write_text(args.output / f"{language}.out") as file:
            file.writelines("\t".join(row) + "\n" for row in zip(sources, outputs, references))
        broken = sum(
            sorted(_PLACEHOLDER.findall(source)) != sorted(_PLACEHOLDER.findall(output))
            for source, output in zip(sources, outputs)
        )
        print(
            f"{language}: {len(training):,} training pairs, {len(test):,} test pairs, "
            f"chrF {CHRF().corpus_score(outputs, [references]).score:.1f} "
            f"({CHRF().corpus_score(unmatched, [references]).score:.1f} without exact matches), "
            f"its rank correlation with confidence {correlation:.2f}, "
            f"{broken} with broken placeholders",
            flush=True,
        )


if __name__ == "__main__":
    main()
