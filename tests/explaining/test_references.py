import pytest

from btgdecoder.explaining.references import split_reference


@pytest.mark.parametrize(
    ("outputs", "parts"),
    [
        (["a b ."], ["x y z"]),
        (["a b .", "c d ."], ["a x b .", "y c d ."]),
        (["a b .", "c d ."], ["v w x y z !", "u ."]),
        (["a b", "c d"], ["w x", "y z"]),
        (["-", "a b .", "c ."], ["-", "b a .", "x c ."]),
        (["a b .", "c d ."], ["", ""]),
    ],
)
def test_a_reference_is_cut_where_the_sentences_end(outputs, parts):
    found = split_reference(" ".join(parts).split(), [output.split() for output in outputs])
    assert found == [part.split() for part in parts]
