from xmlrpc.client import Fault, ProtocolError, ServerProxy, dumps, loads

import pytest

from btgdecoder.cli import main
from btgdecoder.server.systems import Systems

LINE = "布什 与 沙龙 举行 了 会谈 。"


def call(url, **members):
    with ServerProxy(url) as proxy:
        return proxy.translate(members)


def test_it_agrees_with_the_nbest_file(serve, demo, tmp_path):
    config, listed, line = demo / "neural.yaml", tmp_path / "nbest", tmp_path / "line"
    wide = "search={threshold: 0, merge_threshold: 0}"
    line.write_text(LINE, "utf-8")
    main(
        [
            "decode",
            "-c",
            str(config),
            "-i",
            str(line),
            "--nbest=4",
            f"--nbest-file={listed}",
            f"--set={wide}",
        ]
    )
    entries = [entry.split(" ||| ") for entry in listed.read_text("utf-8").splitlines()]
    url = serve(Systems([config], [wide])).url + "RPC2"
    assert call(url, text=LINE, align="false") == {"text": "bush held talks with sharon ."}
    assert call(url, text="") == {"text": ""}
    found = call(url, text=LINE, nbest=4, **{"add-score-breakdown": "true"})["nbest"]
    assert len(found) == len(entries) == 4
    for ours, (_, text, features, total) in zip(found, entries):
        assert ours["hyp"] == text and ours["totalScore"] == pytest.approx(float(total))
        assert ours["fvals"].replace(" -0 ", " 0 ") == features
        assert ours["scores"]["LM0"] == [[pytest.approx(float(features.split()[1]))]]


def test_alignments_count_through_every_sentence(client):
    options = {"align": True, "word-align": "true", "nbest": 2}
    reply = call(client.url + "RPC2", text="我朋友买了茶。布什与沙龙举行了会谈。", **options)
    for each in reply, *reply["nbest"]:
        sources, targets = each["src-words"], each["tgt-words"]
        for side, words in ("src", sources), ("tgt", targets):
            spans = (range(x[f"{side}-start"], x[f"{side}-end"] + 1) for x in each["align"])
            assert sorted(i for span in spans for i in span) == list(range(len(words)))
        links = {(sources[x["source-word"]], targets[x["target-word"]]) for x in each["word-align"]}
        assert {("茶", "tea"), ("沙龙", "sharon")} <= links


def test_the_address_can_hold_the_key_and_the_languages(serve):
    client = serve(keys="a-key-of-some-length\n")
    client.post("suggest", q="茶", s="<תה> & \x01", target="he", api_key="a-key-of-some-length")
    with_password = client.url.replace("//", "//me:a-key-of-some-length@")
    assert call(with_password + "RPC2?target=he", text="茶")["text"] == "<תה> & \ufffd"
    assert call(client.url + "RPC2?api_key=a-key-of-some-length", text="茶")["text"] == "The tea"
    with pytest.raises(ProtocolError, match="403"):
        call(client.url + "RPC2", text="茶")


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c">]><methodCall>&b;</methodCall>', "DOCTYPE"),
        ("<value>" * 17, "16 levels"),
        ("<a>" + "<b/>" * 1000, "1,000 elements"),
        ("not XML", "no XML-RPC call"),
        (dumps(({"nbest": 1},), "translate").replace(">1<", ">x<"), "no XML-RPC call"),
        (dumps((), "shutdown"), "call translate"),
        (dumps((LINE,), "translate"), "one struct"),
        (dumps(({},), "translate"), "text is missing"),
        (dumps(({"text": LINE, "nbest": 1001},), "translate"), "from 0 to 1,000"),
        (dumps(({"text": LINE, "sg": True},), "translate"), "sg is not supported"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_call_is_a_fault(client, body, problem):
    with pytest.raises(Fault, match=problem):
        loads(client.send("RPC2", body.encode(), content_type="text/xml").body)
