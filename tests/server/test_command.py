import http.client
import importlib.util
import json
import re
import socket
import sys
import time
from contextlib import closing

import pytest

from btgdecoder.cli import main
from tools import server_benchmark

KEY = "a-key-0123456789"
unix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")


@pytest.mark.parametrize(
    ("arguments", "keys", "problem"),
    [
        (["--host", "0.0.0.0"], None, "give --api-key-file"),
        (["--allow-host", "mt.example"], None, "give --api-key-file"),
        (["--port", "70000"], None, "from 0 to 65,535"),
        (["--port=0", "-c", "absent.yaml"], None, "absent.yaml"),
        (["--port=0"], "# None yet\n", "has no key"),
        (["--port=0"], f"{KEY} ../ann\n", "keys:1: is not a key"),
        (["--port=0"], f"{KEY}\n{KEY}\n", "keys:2: repeats"),
        (["--port=0"], f"{KEY} ann\n{KEY}x ann\n", "keys:2: repeats"),
    ],
)
def test_it_refuses_to_start(arguments, keys, problem, tmp_path, capsys):
    if keys:
        (tmp_path / "keys").write_text(keys)
        arguments = [*arguments, "--api-key-file", str(tmp_path / "keys")]
    assert main(["serve", *arguments]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert problem in message and KEY not in message


def test_a_port_in_use_is_named(client, capsys):
    assert main(["serve", "--port", str(client.port)]) == 2
    assert "choose another --port" in capsys.readouterr().err


def test_the_missing_extra_is_named(monkeypatch, capsys):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert main(["serve"]) == 2 and "pip install '.[server]'" in capsys.readouterr().err


@unix_only
def test_the_demo_logs_no_text_and_finishes_its_work_at_sigterm(launch, tmp_path):
    (tmp_path / "keys").write_text(KEY)
    process, client = launch("--api-key-file", tmp_path / "keys")
    example = client.send("page/setup").body["examples"][0]
    assert client.translate(example, api_key=KEY) == "Bush held talks with sharon."
    client.post(f"suggest?api_key={KEY}", q="secret", s="secret")
    client.post("translate", q="secret", target="secret", api_key=KEY)
    client.upload("secret.po", "secret", api_key=KEY)
    for path in "secret", "download_file/secret":
        client.send(path)

    body = json.dumps({"q": [example] * 50, "source": "zh", "target": "en", "api_key": KEY})
    with closing(http.client.HTTPConnection("127.0.0.1", client.port)) as slow:
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        slow.request("POST", "/translate", body[:9], headers)
        client.send("health")  # By its answer, the server has begun on the other.
        process.terminate()
        with pytest.raises(ConnectionError):
            while True:
                socket.create_connection(("127.0.0.1", client.port)).close()
                time.sleep(0.05)
        slow.send(body[9:].encode())
        assert len(json.load(slow.getresponse())["translatedText"]) == 50
    log = process.stderr.read()
    assert process.wait() == 0 and "/suggest 200" in log
    assert not re.search(f"secret|{KEY}|{example}|Traceback", log)


def test_under_load_answers_are_right_and_a_kill_loses_nothing(
    write_config, tmp_path, monkeypatch, capsys
):
    config = write_config(tmp_path, "ours")
    texts = ["--text", tmp_path / "input.zh", tmp_path / "reference.en"]
    arguments = ["-c", config, *texts, "--clients=16", "--seconds=4", "--rounds=1"]
    monkeypatch.setattr(sys, "argv", ["server_benchmark.py", *map(str, arguments)])
    assert server_benchmark.main() == 0
    output = capsys.readouterr().out
    assert re.search(r"(?s) [1-9][\d,]* answers right, 0 wrong.* [1-9][\d,]* corr.* 0 lost", output)
