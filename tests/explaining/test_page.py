"""The page of `btg explain --html`, in a browser."""

import pytest
from browser import evaluate

from btgdecoder.cli import main

SENTENCE = "我 在 家 工作 。"
HELPERS = """
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const texts = (selector, root) => all(selector, root).map((node) => node.textContent);
const send = (node, name) => node.dispatchEvent(new window.Event(name));
const unfold = () => all("details").forEach((fold) => send(fold, "toggle") && (fold.open = true));
"""


@pytest.fixture
def page(configs, tmp_path, monkeypatch):
    monkeypatch.chdir(configs)

    def write(*arguments):
        assert main(["explain", "--quiet", "--html", str(tmp_path / "page.html"), *arguments]) == 0
        return tmp_path / "page.html"

    return write


def test_pointing_and_focusing_link_source_and_target(page):
    script = """
    const figure = document.querySelector("figure"), inspector = figure.querySelector(".inspector");
    const lit = () => [texts(".column.source .lit", figure), texts(".column.target .lit", figure)];
    const seen = {merges: texts(".merge", figure), atFirst: lit()};
    const inverted = figure.querySelector(".merge.inverted");
    send(inverted, "mouseenter");
    seen.pointed = lit();
    send(inverted, "mouseleave");
    seen.left = lit();
    send(all(".column.source [tabindex='0']", figure)[2], "focusin");
    seen.focused = lit();
    seen.choices = texts(".choices td:first-child", inspector);
    seen.inspectorShows = inspector.offsetHeight > 0;
    return seen;
    """
    assert evaluate(page("-c", "free.yaml", SENTENCE), HELPERS + script) == {
        "merges": ["0.70", "0.30", "0.70"],
        "atFirst": [[], []],
        "pointed": [["在 家", "工作"], ["work", "at home"]],
        "left": [[], []],
        "focused": [["工作"], ["work"]],
        "choices": ["1. work", "2. job"],
        "inspectorShows": True,
    }


def test_two_systems_stand_side_by_side_or_stack_in_a_narrow_window(page):
    path = page(
        "-c", "free.yaml", "-c", "monotone.yaml", SENTENCE, "--reference", "i job at home ."
    )
    script = """
    unfold();
    const [first, second] = all(".derivation").map((node) => node.getBoundingClientRect());
    return {
      beside: first.top === second.top && first.right <= second.left,
      overflows: document.documentElement.scrollWidth > window.innerWidth,
      outcomes: texts(".verdict .outcome"),
      loss: texts("td", all(".system")[1].querySelector(".alternative .differences")),
    };
    """
    wide, narrow = (evaluate(path, HELPERS + script, width) for width in (1300, 380))
    assert wide["beside"] and not narrow["beside"]
    assert not wide["overflows"] and not narrow["overflows"]
    assert wide["outcomes"] == ["scores lower", "scores lower", "pruned", "pruned"]
    assert wide["loss"][:3] == ["p(e|f)", "−0.40", "−0.35"]


def test_a_sequence_shows_its_steps_beside_a_tree(page):
    path = page("-c", "stack.yaml", "-c", "monotone.yaml", SENTENCE, "--reference", "i work well")
    script = """
    unfold();
    unfold();
    const [stack, btg] = all(".system"), figure = stack.querySelector("figure");
    send(all(".step", figure)[2], "focusin");
    return {
      steps: texts(".step", figure),
      lit: texts(".column .chip.lit", figure),
      note: texts(".inspector .note", figure)[0],
      scores: texts(".inspector td", figure).slice(-3),
      beginning: texts(".verdict details .column.target .chip", stack),
      strays: all(".merge", stack).length + all(".step", btg).length,
      overflows: document.documentElement.scrollWidth > window.innerWidth,
    };
    """
    assert evaluate(path, HELPERS + script, 380) == {
        "steps": ["0 monotone", "+2 discontinuous", "−3 swap", "+1 discontinuous"],
        "lit": ["在 家", "at home"],
        "note": "Step: swap, with a jump of 3 words back.",
        "scores": ["reordering: backward-swap", "−0.22", "−0.07"],
        "beginning": ["i", "work"],
        "strays": 0,
        "overflows": False,
    }


def test_users_text_stays_text(page):
    line = '</script><script>document.title=1</script> <!-- <img/src=x> &amp; ||| 😀 {data} " <s>'
    path = page("-c", "monotone.yaml", f"{line}\n\n我", "--reference", f"{line} <b>\n\n\x1b")
    script = """
    unfold();
    unfold();
    all(".part").forEach((part) => send(part, "mouseenter"));
    return {
      title: document.title,
      elements: all("main script, main img, main s, [src], [href]").length,
      overview: texts("dd"),
      phrases: texts(".column.target .chip", document.querySelector("figure")),
      reason: texts(".verdict li")[0],
    };
    """
    seen = evaluate(path, HELPERS + script)
    assert (seen["title"], seen["elements"]) == ("Why this translation", 0)
    assert seen["overview"][:2] == [line, line]
    assert seen["overview"][-1].startswith(r"\x1b")
    assert seen["phrases"] == line.split()
    assert "“<b>”" in seen["reason"]
