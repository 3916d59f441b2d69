import json
import re
import shutil
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import pytest

from btgdecoder.server.app import make_app
from btgdecoder.server.listening import address_of, listen, make_server
from btgdecoder.server.systems import Systems
from btgdecoder.server.users import Users


class Reply(NamedTuple):
    status: int
    body: Any
    headers: Any


class Client:
    def __init__(self, url):
        self.url, self.port = url, int(url.rpartition(":")[2].strip("/"))

    def send(self, path, data=None, **headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        try:
            response = urllib.request.urlopen(urllib.request.Request(self.url + path, data, named))
        except urllib.error.HTTPError as error:
            response = error
        with response:
            is_json = response.headers.get_content_type() == "application/json"
            body = json.load(response) if is_json else response.read()
            return Reply(response.status, body, response.headers)

    def post(self, path, **fields):
        data = json.dumps({"source": "zh", "target": "en"} | fields).encode()
        return self.send(path, data, content_type="application/json")

    def translate(self, q, **fields):
        return self.post("translate", q=q, **fields).body["translatedText"]

    def upload(self, name, data, **fields):
        parts = {f'name="{k}"': v for k, v in ({"source": "zh", "target": "en"} | fields).items()}
        parts[f'name="file"; filename="{name}"'] = data
        form = "".join(
            f"--edge\r\nContent-Disposition: form-data; {head}\r\n\r\n{value}\r\n"
            for head, value in parts.items()
        )
        kind = "multipart/form-data; boundary=edge"
        return self.send("translate_file", f"{form}--edge--\r\n".encode(), content_type=kind)


@pytest.fixture(scope="session")
def write_config(demo):
    """Puts a copy of the demo in a folder, as a system for raw text."""

    def write(folder, name, model="neural", source="zh", target="en"):
        if not (folder / "lm.binary").exists():
            shutil.copytree(demo, folder, dirs_exist_ok=True)
        models = (demo / f"{model}.yaml").read_text("utf-8").partition("text:")[0]
        text = f"text: {{source_language: {source}, target_language: {target}}}\n"
        (folder / f"{name}.yaml").write_text(models + text, "utf-8")
        return folder / f"{name}.yaml"

    return write


@pytest.fixture(scope="session")
def systems(write_config, tmp_path_factory):
    """Two from Chinese to English, and one that is said to write Hebrew."""
    folder = tmp_path_factory.mktemp("systems")
    configs = [
        write_config(folder, "first"),
        write_config(folder, "second", "flat"),
        write_config(folder, "hebrew", target="he"),
    ]
    return Systems(configs, [])


@pytest.fixture
def serve(systems, tmp_path):
    """Starts a server on a thread, with empty memories."""

    @contextmanager
    def running(systems=systems, keys=None, **options):
        key_file = keys and tmp_path / "keys"
        if keys:
            key_file.write_text(keys)
        server = make_server(make_app(systems, Users(key_file, tmp_path / "our.tm"), 2, **options))
        with listen("127.0.0.1", 0, False) as listener:
            client = Client(address_of(listener))
            thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
            thread.start()
            client.send("health")
            yield client
            server.should_exit = True
            thread.join()

    with ExitStack() as servers:
        yield lambda *given, **named: servers.enter_context(running(*given, **named))


@pytest.fixture
def client(serve):
    return serve()


@pytest.fixture
def launch():
    """Starts `btg serve` itself. Its log, from after its address, is in the process's `stderr`."""

    def start(*arguments):
        command = [sys.executable, "-m", "btgdecoder", "serve", "--port", "0", *arguments]
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        stack.callback(process.kill)
        addresses = (re.search(r"http://\S+", line) for line in process.stderr)
        return process, Client(next(filter(None, addresses))[0])

    with ExitStack() as stack:
        yield start
