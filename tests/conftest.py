import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep compiled test models out of the user's cache."""
    os.environ["BTG_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "corpus").is_dir():
        pytest.skip("needs the real corpus in ../shared, which is not part of the project")
    return folder


@pytest.fixture(scope="session")
def demo():
    return ROOT / "models" / "demo"
