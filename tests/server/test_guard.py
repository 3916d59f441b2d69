import logging
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from btgdecoder import Decoder
from btgdecoder.server import limits

FORM = "q=茶&s=Oolong&source=zh&target=en".encode()
ANN, BOB = "anns-key-0123456789", "bobs-key-0123456789"


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"host": "other.example", "origin": "http://other.example"},
        {"host": "127.0.0.1.other.example"},
    ],
)
def test_another_site_can_neither_read_nor_write(client, headers):
    for path, data in ("suggest", FORM), ("page/memory", b""), ("RPC2", b""), ("", None):
        reply = client.send(path, data, **headers)
        assert reply.status == 403 and "access-control-allow-origin" not in reply.headers
    assert client.translate("茶") == "The tea"


@pytest.mark.parametrize("host", ["localhost:80", "[::1]:5000", "MT.example"])
def test_its_own_names_are_let_in(serve, host):
    client = serve(hosts=["mt.example"])
    assert client.send("suggest", FORM, host=host, origin=f"https://{host}").status == 200


def test_each_key_has_its_own_memory(serve, tmp_path):
    client = serve(keys=f"# Users\n{ANN} ann\n\n{BOB}\n")
    assert client.send("suggest", FORM, authorization=f"Bearer {ANN}").status == 200
    assert [client.translate("茶", api_key=key) for key in (ANN, BOB)] == ["Oolong", "The tea"]
    assert client.post("page/memory", api_key=BOB).body == {"count": 0, "entries": []}
    assert client.post("page/forget", api_key=BOB, number=1).status == 404
    assert client.post("page/memory", api_key=ANN).body["count"] == 1
    names = [path.name for path in tmp_path.glob("*.tm")]
    assert len(names) == 2 and "our.ann.tm" in names and BOB not in "".join(names)


def test_all_that_is_posted_needs_a_key(serve):
    client = serve(keys=ANN)
    own = [f"page/{name}" for name in ("translate", "choices", "why", "memory", "forget")]
    for path in "translate", "detect", "suggest", "translate_file", *own:
        assert [client.post(path, q="茶", api_key=key).status for key in ("", BOB)] == [403, 403]
    assert [client.send(path).status for path in ("", "health", "languages")] == [200] * 3


@pytest.mark.parametrize(
    ("path", "data", "kind", "status", "problem"),
    [
        ("translate", bytes(20 << 20), "application/json", 413, "over 2 MB"),
        ("translate", [bytes(1 << 20)] * 3, "application/json", 413, "over 2 MB"),  # Chunked.
        ("translate_file", bytes(5 << 20), "multipart/form-data", 413, "over 4 MB"),
        ("translate", b"[" * 100_000, "application/json", 400, "16 deep"),
        ("translate", b'{"q":%s%s}' % (b"[" * 16, b"]" * 16), "application/json", 400, "16 deep"),
        ("translate", b"[]", "application/json", 400, "no JSON object"),
        ("translate", b"\xff{", "application/json", 400, "no JSON object"),
        ("translate", b"q=%ff", "text/plain", 400, "not UTF-8"),
        ("translate", b"a=b&" * 40, "text/plain", 400, "over 32 fields"),
        ("translate_file", b"x", "multipart/form-data; boundary=a", 400, "multipart"),
        ("translate_file", b"x", "multipart/form-data", 400, "multipart"),
        ("translate", None, "text/plain", 405, "wrong method"),
        ("page/../guard.py", None, "text/plain", 404, "no such route"),
    ],
    ids=lambda value: str(value[:12] if isinstance(value, bytes) else value)[:20],
)
def test_a_bad_request_is_told_why(client, path, data, kind, status, problem):
    reply = client.send(path, data, content_type=kind)
    assert reply.status == status and problem in reply.body["error"]


def test_a_request_that_stalls_is_given_up(client, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BODY_SECONDS", 0.05)
    with socket.create_connection(("127.0.0.1", client.port)) as connection:
        connection.sendall(b"POST /detect HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 408"


def test_a_full_queue_answers_without_waiting(client, monkeypatch):
    def held(*arguments):
        arrived.release()
        released.wait()
        return translate(*arguments)

    translate, arrived, released = Decoder.result, threading.Semaphore(0), threading.Event()
    monkeypatch.setattr(Decoder, "result", held)
    monkeypatch.setattr(limits, "MAX_UNDER_WAY", 2)
    with ThreadPoolExecutor(2) as pool:
        waiting = [pool.submit(client.translate, "茶") for _ in range(2)]
        for _ in waiting:
            arrived.acquire()
        refused, health = client.post("translate", q="茶"), client.send("health")
        released.set()
    assert (refused.status, refused.headers["retry-after"], health.status) == (503, "1", 200)
    assert [each.result() for each in waiting] == ["The tea", "The tea"] and client.translate(
        "茶"
    ) == "The tea"


def test_a_sentence_waits_behind_no_long_request(client, monkeypatch):
    def held(decoder, line, *arguments):
        if line != "茶":
            arrived.release()
            released.wait()
        return translate(decoder, line, *arguments)

    translate, arrived, released = Decoder.result, threading.Semaphore(0), threading.Event()
    monkeypatch.setattr(Decoder, "result", held)
    with ThreadPoolExecutor(8) as pool:
        long = [pool.submit(client.translate, " " * 5000) for _ in range(8)]
        for _ in range(3):  # All that their lane has.
            arrived.acquire()
        short = client.translate("茶")
        released.set()
    assert short == "The tea" and {each.result() for each in long} == {" " * 5000}


def test_a_crash_shows_its_place_and_no_text(client, monkeypatch, caplog):
    monkeypatch.setattr(Decoder, "result", lambda self, line, n, tm: {}[line])
    with caplog.at_level(logging.DEBUG):
        reply = client.post("translate", q="secret")
    assert reply.status == 500 and "KeyError at test_guard.py" in caplog.text
    assert "secret" not in caplog.text + reply.body["error"]
