import pytest

from btgdecoder.errors import InputError
from btgdecoder.phrases.extraction.orientation_types import LexicalizedType


@pytest.mark.parametrize(
    ("written", "meant", "width"),
    [
        ("hier-mslr-bidirectional-fe", "hier-mslr-bidirectional-fe", 8),
        ("msd-bidirectional-fe", "wbe-msd-bidirectional-fe", 6),
        ("wbe-msd-bidirectional-fe-allff", "wbe-msd-bidirectional-fe", 6),
        ("monotonicity-f", "wbe-monotonicity-backward-f", 2),
        ("fe-unidirectional-leftright-phrase", "phrase-leftright-backward-fe", 2),
        ("msd-forward-f", "wbe-msd-forward-f", 3),
    ],
)
def test_moses_names(written, meant, width):
    kind = LexicalizedType.parse(written)
    assert (str(kind), kind.width) == (meant, width)


def test_columns_are_in_moses_order():
    assert LexicalizedType.parse("leftright-bidirectional-fe").score_names == (
        "backward-right",
        "backward-left",
        "forward-right",
        "forward-left",
    )


@pytest.mark.parametrize(
    ("written", "problem"),
    [
        ("msd-fe-collapseff", "unsupported part 'collapseff'"),
        ("", "unsupported part ''"),
        ("msd-mslr-fe", "both msd and mslr"),
        ("hier-fe", "lacks msd or mslr"),
        ("msd-bidirectional", "lacks fe or f"),
    ],
)
def test_a_wrong_name_is_refused_with_the_choices(written, problem):
    with pytest.raises(InputError, match=f"{problem}.*wbe,phrase,hier"):
        LexicalizedType.parse(written)
