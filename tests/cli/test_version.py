import re

import pytest

from btgdecoder.cli import main


def test_the_version_is_printed(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert re.fullmatch(r"btg \d+\.\d+\.\d+\n", capsys.readouterr().out)
