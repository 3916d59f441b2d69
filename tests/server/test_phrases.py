import pytest

from btgdecoder.server.phrases import choices, describe_sentence, split_line


def phrase_pairs(described):
    sources = {number: text for text, number in described["source"]}
    return {sources[number]: text for text, number in described["target"] if number is not None}


@pytest.mark.parametrize(
    "line",
    [
        "布什与沙龙举行了会谈。",
        "沙龙说：“老师买了 %(count)s 本书（İstanbul 😀）……”",
        "總統訪問了 https://example.org/a?b 的<b>首都</b>！",
        "打开窗户(&O)",
        "。",
    ],
)
def test_the_pieces_make_up_both_texts(systems, line):
    served = systems.current[0]
    described = describe_sentence(served, line, None)
    assert "".join(text for text, _ in described["source"]) == line
    assert "".join(text for text, _ in described["target"]) == served.decoder.translate(line)


def test_phrases_are_found_as_they_are_written(systems):
    described = describe_sentence(systems.current[0], "總統把 😀 {name} 放在İzmir。", None)
    pairs = phrase_pairs(described)
    assert pairs["{name}"] == "{name}" and pairs["İzmir"] == "İzmir" and pairs["。"] == "."
    assert [text for source, text in pairs.items() if "總統" in source][0].startswith("The pres")


def test_a_line_is_split_where_a_memory_would_split_it(systems):
    assert split_line(systems.current[0], "他来了。 她说：“好。”", None) == [
        "他来了。",
        "她说：“好。”",
    ]


def test_a_placeholder_has_no_other_translation(systems):
    assert choices(systems.current[0], "%s 买了茶", 0, (0, 1), None) == []
    assert choices(systems.current[0], "茶", 0, (0, 9), None) == []
    assert choices(systems.current[0], "茶", 0, (0, 1), None)[0] == "The tea"
