"""Each job of the page, in Chromium."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from btgdecoder.rescoring import hypothesis

LINE, ENGLISH = "布什与沙龙举行了会谈。", "Bush held talks with sharon."
HOSTILE = "<script>window.hacked=1</script><img src=x onerror=window.hacked=1>"


@pytest.fixture(scope="module")
def browser():
    names = "chromium", "chromium-browser", "google-chrome"
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium or Chrome on the PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        only_ours = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[only_ours])


@pytest.fixture
def visit(browser, serve):
    """Opens a server's page, which must then raise no error and ask nothing of anyone else."""
    faults, pages = [], []

    def open_page(client, **options):
        def is_ours(request):
            return request.url.removeprefix("blob:").startswith(client.url)

        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: is_ours(request) or faults.append(request.url))
        page.on("console", lambda x: "Security Policy" in x.text and faults.append(x.text))
        page.goto(client.url)
        expect(page.locator("#source-name")).not_to_be_empty()
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert faults == []


@pytest.fixture
def page(visit, client):
    return visit(client)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def correct(page, text):
    press(page, "Edit")
    page.get_by_label("Your translation").fill(text)
    page.keyboard.press("Enter")
    expect(page.locator(".sentence").first).to_contain_text("From memory")


def test_it_translates_examples_and_as_you_type(visit, serve):
    page = visit(serve(examples=[LINE]), permissions=["clipboard-read", "clipboard-write"])
    press(page, LINE)
    expect(page.locator(".target")).to_have_text([ENGLISH])
    page.locator("#source").focus()
    page.keyboard.press("ControlOrMeta+End")
    page.keyboard.type("\n我朋友买了茶。")
    expect(page.locator(".target")).to_have_text([ENGLISH, "My friend bought tea."])
    press(page, "Copy all")
    expect(page.locator("#toast")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == f"{ENGLISH}\nMy friend bought tea."
    page.fill("#source", "茶" * 10_001)
    expect(page.locator("#toast")).to_contain_text("over 10,000 characters")


def test_a_phrase_shows_its_source_and_other_translations(page, client):
    line = "总统昨天在北京与总理签署了协议。"
    page.fill("#source", line)
    phrase = page.locator(".phrase", has_text="beijing")
    phrase.hover()
    expect(page.locator(".source .lit")).to_contain_text("北京")
    phrase.click()
    other = page.get_by_role("menuitemradio", checked=False).first
    choice = other.inner_text()
    expect(page.locator(".source .lit")).to_contain_text("北京")
    other.click()
    expect(page.locator(".picked")).to_have_text(choice)
    edited = page.locator(".target").inner_text()
    assert client.translate(line) != edited
    press(page, "Save")
    expect(page.locator(".badge")).to_have_text("From memory")
    assert client.translate(line) == edited


def test_unknown_and_doubtful_words_are_marked(page, monkeypatch):
    page.fill("#source", "总理访问了火星。")
    expect(page.locator(".target .unknown")).to_have_text("火星")
    expect(page.locator(".target .doubtful")).to_have_count(0)
    monkeypatch.setattr(hypothesis, "_DOUBTFUL", 1.0)  # The demo's table doubts nothing.
    page.fill("#source", "茶")
    expect(page.locator(".target .doubtful")).to_have_text("The tea")


def test_a_correction_improves_the_next_sentence_until_it_is_removed(page, client):
    client.post("suggest", q="茶", s="Oolong")
    page.fill("#source", "总理访问了火星。老师访问了火星。")
    correct(page, "The premier visited Mars.")
    expect(page.locator(".target").last).to_have_text("The teacher visited Mars.")
    page.get_by_role("link", name="Memory").click()
    expect(page.locator("#entries li")).to_have_count(2)
    page.fill("#search", "mars")
    expect(page.locator("#entries li")).to_contain_text(["总理访问了火星。"])
    expect(page.locator("#count")).to_have_text("1 correction.")
    press(page, "Remove")
    press(page, "Remove for good?")
    expect(page.locator("#entries li")).to_have_count(0)
    page.get_by_role("link", name="Text").click()
    expect(page.locator(".target").last).to_have_text("The teacher visited 火星.")


def test_an_unsaved_edit_outlasts_more_typing(page):
    page.fill("#source", LINE)
    press(page, "Edit")
    page.get_by_label("Your translation").fill("Half done")
    page.fill("#source", f"茶\n{LINE}")
    expect(page.locator(".sentence")).to_have_count(2)
    expect(page.get_by_label("Your translation")).to_have_value("Half done")


def drop(page, name, text):
    script = """([name, text]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], name));
      document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.evaluate(script, [name, text])


def test_a_dropped_document_comes_back(page):
    drop(page, "guide.md", f"# {LINE}\n")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "guide.en.md"
    assert Path(download.value.path()).read_text("utf-8") == f"# {ENGLISH}\n"
    page.set_input_files("#files", {"name": "a.docx", "mimeType": "text/plain", "buffer": b"x"})
    expect(page.locator("#documents .failed")).to_contain_text("no known format")


def test_why_draws_one_system_or_two_and_judges_an_edit(page):
    page.fill("#source", LINE)
    press(page, "Why?")
    frame = page.frame_locator("#why iframe")
    expect(frame.locator(".derivation .merge.inverted")).not_to_have_count(0)
    expect(page.locator("#rival option")).to_have_text(["One system", "Beside second"])
    page.select_option("#rival", index=1)
    expect(frame.locator(".two h2")).to_have_text(["first", "second"])
    press(page, "Close")
    press(page, "Edit")
    page.get_by_label("Your translation").fill("Bush held zebras.")
    press(page, "Why?")
    expect(frame.locator(".verdict .outcome")).to_have_text("unreachable")


def test_markup_stays_text(page):
    page.fill("#source", f"茶{HOSTILE}")
    expect(page.locator(".sentence .source")).to_contain_text(["window.hacked"])
    correct(page, HOSTILE)
    expect(page.locator(".target").first).to_have_text(HOSTILE)
    press(page, "Why?")
    frame = page.frame_locator("#why iframe")
    expect(frame.locator(".translation")).to_contain_text(HOSTILE)
    expect(frame.locator("main :is(script, img)")).to_have_count(0)
    press(page, "Close")
    page.get_by_role("link", name="Memory").click()
    expect(page.locator("#entries")).to_contain_text(HOSTILE)
    drop(page, f"{HOSTILE}.txt", f"茶 {HOSTILE}")
    expect(page.get_by_role("link", name="Download")).to_be_visible()
    expect(page.locator("#documents .name")).to_have_text(f"{HOSTILE}.txt")
    expect(page.locator("main :is(script, img)")).to_have_count(0)
    assert [each.evaluate("window.hacked") for each in page.frames] == [None, None]


def test_it_works_by_keyboard(page, client):
    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    page.keyboard.type("我朋友买的电脑很贵。")
    expect(page.locator(".sentence .source")).to_have_text("我朋友买的电脑很贵。")
    keys("Tab", "Tab", "ArrowRight")
    expect(page.locator(".phrase").nth(1)).to_be_focused()
    expect(page.locator(".source .lit")).to_have_count(1)
    keys("Enter")
    expect(page.get_by_role("menuitemradio").first).to_be_focused()
    keys("Escape")
    expect(page.locator(".phrase").nth(1)).to_be_focused()
    keys("Tab", "Enter", "ControlOrMeta+A", "O", "K", "Enter")
    expect(page.locator(".badge")).to_have_text("From memory")
    keys("Tab", "Enter")
    expect(page.locator("#why")).to_be_visible()
    keys("Escape")
    expect(page.locator("#why")).to_be_hidden()
    assert client.translate("我朋友买的电脑很贵。") == "OK"


def test_a_phone_shows_right_to_left_text_within_its_width(visit, client):
    page = visit(client, viewport={"width": 340, "height": 700}, has_touch=True)
    page.select_option("#system", label="Chinese → Hebrew")
    page.fill("#source", LINE + "x" * 200)
    page.locator(".phrase").first.tap()
    box = page.get_by_role("menu").bounding_box()
    assert 0 <= box["x"] <= 340 - box["width"]
    page.keyboard.press("Escape")
    correct(page, "בוש נפגש עם שרון.")
    expect(page.locator(".target").first).to_have_css("direction", "rtl")
    expect(page.locator(".sentence .source").first).to_have_css("direction", "ltr")
    for view in "Text", "Documents", "Memory":
        page.get_by_role("link", name=view).tap()
        expect(page.locator(f"#{view.lower()}-view")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_it_asks_for_a_key_until_one_is_right(visit, serve):
    page = visit(serve(keys="a-key-0123456789"))
    page.fill("#key", "wrong")
    press(page, "Continue")
    expect(page.locator("#key-note")).to_contain_text("That key is wrong")
    page.fill("#key", "a-key-0123456789")
    press(page, "Continue")
    page.fill("#source", LINE)
    expect(page.locator(".target")).to_have_text(ENGLISH)
