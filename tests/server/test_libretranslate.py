import pytest
from libretranslatepy import LibreTranslateAPI

from btgdecoder.server import files, limits
from btgdecoder.server.fields import Upload
from btgdecoder.server.systems import Systems

LINE, ENGLISH = "布什与沙龙举行了会谈。", "Bush held talks with sharon."
FRENCH = "Le président a signé un accord avec le premier ministre hier soir."


def test_the_real_client_works(client):
    api = LibreTranslateAPI(client.url)
    assert api.translate(LINE, "zh", "en") == ENGLISH
    assert [found["language"] for found in api.detect(LINE) + api.detect(FRENCH)] == ["zh", "fr"]
    assert api.languages() == [
        {"code": "zh", "name": "Chinese", "targets": ["en", "he"]},
        {"code": "en", "name": "English", "targets": []},
        {"code": "he", "name": "Hebrew", "targets": []},
    ]


def test_a_batch_is_the_decoders_own_work_in_order(client, systems, demo):
    lines = ["", *(demo / "input.zh").read_text("utf-8").replace(" ", "").split(), f"{LINE}\n\n茶"]
    lists = [[x.text for x in systems.current[0].decoder.nbest(line, 3)] for line in lines]
    assert client.post("translate", q=lines, alternatives=2, api_key="").body == {
        "translatedText": [texts[0] for texts in lists],
        "alternatives": [texts[1:] for texts in lists],
    }
    assert max(map(len, lists)) == 3 and client.translate(lines[-1]).count("\n") == 2


@pytest.mark.parametrize("source", ["zh-Hans", "zh_CN", "ZH", "zt"])
def test_a_language_has_many_codes(client, source):
    assert client.translate(LINE, source=source, target="en-GB") == ENGLISH


def test_a_form_need_not_be_percent_encoded(client):
    reply = client.send("translate", f"q={LINE}&source=zh&target=en".encode())
    assert reply.body == {"translatedText": ENGLISH}


def test_the_source_is_detected(client):
    def detected(q):
        body = client.post("translate", q=q, source="auto").body
        return body["translatedText"], body["detectedLanguage"]

    chinese, english = ({"language": code, "confidence": 90} for code in ("zh", "en"))
    assert detected([LINE, LINE]) == ([ENGLISH] * 2, [chinese] * 2)
    already = "The president signed an agreement with the premier yesterday."
    assert detected(already) == (already, english)
    assert detected("42") == ("42", {"language": "zh", "confidence": 0})


def test_html_keeps_its_markup(client):
    page = f'<p class="a">{LINE}</p><script>茶</script><b>茶</b> &lt;i&gt;'
    translated = client.translate(page, format="html", source="auto")
    assert translated.startswith(f'<p class="a">{ENGLISH}</p><script>茶</script>')
    assert "<b>tea</b>" in translated.lower() and "<i>" not in translated


def test_a_suggestion_teaches_at_once_and_only_its_own_pair(client):
    reply = client.post("suggest", q="总理访问了火星。", s="The premier visited Mars!")
    assert reply.body == {"success": True}
    assert client.translate("总理访问了火星。") == "The premier visited Mars!"
    assert "Mars" in client.translate("老师访问了火星。")
    assert "Mars" not in client.translate("总理访问了火星。", target="he")


def test_a_tokenised_system_answers_for_any_languages(serve, demo):
    client = serve(Systems([demo / "neural.yaml"], []))
    assert client.translate("布什\n沙龙 。") == "bush\nsharon ."
    assert "raw text" in client.post("translate", q="<p>布什</p>", format="html").body["error"]
    ((sentence,),) = client.post("page/translate", q="布什 访问 了 火星").body
    assert sentence["target"][-1][0] == sentence["source"][-1][0] == "火星"


def test_weblate_can_try_out_its_settings(client):
    assert client.translate(["test"], source="en", target="de") == ["test"]
    assert client.post("translate", q=["text"], source="en", target="de").status == 400


def test_apps_can_read_the_settings(client):
    settings = client.send("frontend/settings").body
    assert settings["language"]["target"]["code"] == "en" and not settings["keyRequired"]
    assert ".po" in settings["supportedFilesFormat"]


@pytest.mark.parametrize(
    ("path", "fields", "problem"),
    [
        ("translate", {}, "q is missing"),
        ("translate", {"q": 3}, "q is not text"),
        ("translate", {"q": [[LINE]]}, "no list of 1 to 1,000 strings"),
        ("translate", {"q": ["a"] * 1001}, "no list of 1 to 1,000 strings"),
        ("translate", {"q": ["a" * 70_000] * 3}, "over 200,000 characters"),
        ("translate", {"q": "a" * 100_001}, "100,000 characters"),
        ("translate", {"q": "a" * 90_000, "alternatives": 20}, "ask for fewer"),
        ("translate", {"q": "\ud800"}, "lone surrogate"),
        ("translate", {"q": LINE, "source": None}, "source is missing"),
        ("translate", {"q": LINE, "target": "fr"}, "ask for zh to en, zh to he"),
        ("translate", {"q": LINE, "target": "auto"}, "ask for zh to en, zh to he"),
        ("translate", {"q": LINE, "format": "pdf"}, "text or html"),
        ("translate", {"q": LINE, "alternatives": -1}, "from 0 to 20"),
        ("translate", {"q": "<div>" * 300, "format": "html"}, "q:1: elements nest"),
        ("suggest", {"q": LINE}, "s is missing"),
        ("suggest", {"q": LINE, "s": " "}, "both have text"),
        ("detect", {"q": {}}, "q is not text"),
        ("translate_file", {"file": "a.txt"}, "multipart"),
    ],
)
def test_bad_input_gets_one_line(client, path, fields, problem):
    status, body, _ = client.post(path, **fields)
    assert status == 400 and list(body) == ["error"] and problem in body["error"]


def download(client, reply):
    return client.send(reply.body["translatedFileUrl"].removeprefix(client.url))


def test_a_file_comes_back_translated(client):
    client.post("suggest", q="茶", s="Oolong")
    reply = client.upload("../../指南<b>.md", f"# 茶\n\n{LINE}\n", source="auto")
    _, data, headers = download(client, reply)
    assert data.decode() == f"# Oolong\n\n{ENGLISH}\n"
    assert reply.body["name"] == "指南<b>.en.md"
    assert reply.body["counts"] == {"memory": 1, "machine": 1}
    assert headers["content-disposition"].startswith('attachment; filename="___b_.en.md"; ')
    assert headers["content-type"] == "application/octet-stream"


def test_a_template_becomes_a_catalogue(client):
    reply = client.upload("app.pot", f'msgid "{LINE}"\nmsgstr ""\n')
    assert reply.body["name"] == "app.en.po" and ENGLISH in download(client, reply).body.decode()


@pytest.mark.parametrize(
    ("name", "data", "start"),
    [
        ("a.docx", "x", "the file is of no known format"),
        ("a.po", 'msgid "a"\nnonsense\n', "a.po:1: "),
        ("a.xlf", '<!DOCTYPE x [<!ENTITY a "b">]><xliff>&a;</xliff>', "a.xlf:1: "),
    ],
)
def test_a_bad_file_is_called_by_its_own_name(client, name, data, start):
    status, body, _ = client.upload(name, data)
    assert status == 400 and body["error"].startswith(start)


def test_old_downloads_give_way(client, monkeypatch):
    monkeypatch.setattr(limits, "MAX_KEPT_BYTES", 15)
    kept = files.Downloads()
    tokens = [kept.add(Upload("a.txt", bytes(10))) for _ in range(3)]
    assert [kept.find(token) is not None for token in tokens] == [False, True, True]
    reply = client.upload("a.txt", LINE)
    monkeypatch.setattr(limits, "MAX_KEPT_SECONDS", -1)
    assert download(client, reply).status == 404
