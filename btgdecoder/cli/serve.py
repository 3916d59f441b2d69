"""`btg serve`: LibreTranslate's API, Moses' XML-RPC and a web page."""

from __future__ import annotations

import argparse
import importlib.util
import signal
from pathlib import Path

from btgdecoder.cli.arguments import DEMO_AS_RAW, add_overrides, add_threads, whole_number
from btgdecoder.cli.signals import handling
from btgdecoder.errors import InputError
from btgdecoder.progress import log
from btgdecoder.storage.lines import read_lines

_EXAMPLES = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "-c",
        "--config",
        action="append",
        type=Path,
        default=[],
        metavar="FILE",
        help="default: the bundled demo; repeat it for other languages, or systems to compare",
    )
    add("--tm", metavar="FILE", help="keeps corrections (default: only until the server stops)")
    add("--host", default="127.0.0.1", metavar="H", help="default: 127.0.0.1; others need keys")
    add("--port", type=whole_number(0, 65535), default=5000, metavar="N", help="default: 5000")
    add("--api-key-file", metavar="FILE", help="a key on each line, each with its own memory")
    add(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="a name by which clients call the server; repeatable",
    )
    add_overrides(parser)
    add_threads(parser)


def run(args: argparse.Namespace) -> None:
    if not all(map(importlib.util.find_spec, ("python_multipart", "starlette", "uvicorn"))):
        remedy = "in btgdecoder's folder, run pip install '.[server]'"
        raise InputError(f"serving needs the extra called server; {remedy}")
    if args.allow_host and args.api_key_file is None:
        raise InputError("--allow-host is for other machines; give --api-key-file too")
    from btgdecoder.server.listening import address_of, listen, make_server

    with listen(args.host, args.port, args.api_key_file is not None) as listener:
        from btgdecoder.server.app import make_app
        from btgdecoder.server.logs import server_log, serving_logs
        from btgdecoder.server.systems import Systems
        from btgdecoder.server.users import Users

        users = Users(args.api_key_file, args.tm)
        configs, overrides, examples = (args.config, [], []) if args.config else _demo()
        systems = Systems(configs, [*overrides, *args.overrides])
        app = make_app(systems, users, args.threads, [args.host, *args.allow_host], examples)
        server = make_server(app)
        if args.tm is None:
            log.warning("Corrections last only until the server stops; keep them with --tm FILE.")
        stopping = handling(server.handle_exit, signal.SIGINT, signal.SIGTERM)
        with stopping, serving_logs(), systems.watched():
            server_log.info(f"Serving at {address_of(listener)} until Ctrl-C.")
            server.run([listener])


def _demo() -> tuple[list[Path], list[str], list[str]]:
    """Its configs, with a second to compare; their overrides; and some of its lines, unsplit."""
    from btgdecoder.system.config import demo_config_path

    config = demo_config_path()
    lines = list(read_lines(config.with_name("input.zh")))[:_EXAMPLES]
    examples = [line.replace(" ", "") for line in lines]
    return [config, config.with_name("maxent.yaml")], DEMO_AS_RAW, examples
