"""`btg compare`: scores, significance, and where systems differ."""

from __future__ import annotations

import argparse
import json

from btgdecoder.cli.arguments import add_encoding, add_overrides, add_seed, add_threads
from btgdecoder.storage.outputs import check_outputs, check_page_name

# Those of sacreBLEU's that need no download and no other package.
TOKENIZERS = ("13a", "zh", "intl", "char", "none")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "systems",
        nargs="+",
        metavar="OUTPUT",
        help="a file of translations, or a .yaml config or pack; the first is the baseline",
    )
    parser.add_argument(
        "--reference",
        action="append",
        required=True,
        metavar="FILE",
        help="the right translations; repeat for several references",
    )
    parser.add_argument("--source", metavar="FILE", help="the text translated; configs need it")
    parser.add_argument(
        "--tokenize",
        choices=TOKENIZERS,
        help="sacreBLEU's tokeniser (default: zh for Chinese references, otherwise 13a)",
    )
    parser.add_argument("--lowercase", action="store_true", help="ignore case")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    parser.add_argument("--html", metavar="FILE", help="also write a page with plots and examples")
    add_overrides(parser)
    add_seed(parser)
    add_threads(parser)
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from btgdecoder.evaluation.comparison import compare, is_config
    from btgdecoder.evaluation.report import render_text
    from btgdecoder.storage.files import write_text
    from btgdecoder.system.config import load_config, protected_files

    if args.html:
        check_page_name(args.html)
        inputs = [*args.systems, *args.reference, args.source]
        for path in filter(is_config, args.systems):
            inputs += protected_files(path, load_config(path, args.overrides))
        check_outputs([args.html], inputs)
    comparison = compare(
        args.systems,
        args.reference,
        source=args.source,
        tokenize=args.tokenize,
        lowercase=args.lowercase,
        overrides=args.overrides,
        threads=args.threads,
        seed=args.seed,
        encoding=args.encoding,
    )
    if args.json:
        print(json.dumps(comparison.as_json(), indent=2))
    else:
        print(render_text(comparison), end="")
    if args.html:
        from btgdecoder.evaluation.page import render_html

        with write_text(args.html) as page:
            page.write(render_html(comparison))
