import os
import shutil
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from btgdecoder.kernels import inner
from btgdecoder.kernels.pointers import by_reference, pin

CALLEE = """
import numpy as np
from btgdecoder.kernels import inner

@inner
def value():
    return {}
"""
CALLER = """
import numpy as np
from btgdecoder.callee import value
from btgdecoder.kernels import inner

@inner
def twice():
    return 2 * value()
"""


@pytest.fixture
def package(tmp_path, demo):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(demo.parents[1] / "btgdecoder", tmp_path / "btgdecoder", ignore=ignored)
    (tmp_path / "btgdecoder" / "caller.py").write_text(CALLER)
    (tmp_path / "btgdecoder" / "callee.py").write_text(CALLEE.format(1))
    return tmp_path / "btgdecoder"


def result_and_cache_hits(package, **environment):
    script = "from btgdecoder.caller import twice; print(twice(), len(twice.stats.cache_hits))"
    command, environment = [sys.executable, "-B", "-c", script], os.environ | environment
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).strip()


def test_editing_a_callee_in_another_file_recompiles_its_caller(package):
    assert [result_and_cache_hits(package) for _ in range(2)] == ["2 0", "2 1"]
    (package / "callee.py").write_text(CALLEE.format(4))
    assert result_and_cache_hits(package) == "8 0"


def test_editing_a_packages_own_module_recompiles_its_caller(package):
    (package / "callee").mkdir()
    (package / "callee.py").rename(package / "callee" / "__init__.py")
    assert result_and_cache_hits(package) == "2 0"
    (package / "callee" / "__init__.py").write_text(CALLEE.format(4))
    assert result_and_cache_hits(package) == "8 0"


def test_kernels_run_with_nowhere_to_cache_them(package):
    (package / "__pycache__").touch()  # A file blocks even root, as permissions would not.
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], os.devnull)
    assert [result_and_cache_hits(package, **nowhere) for _ in range(2)] == ["2 0", "2 0"]


class Inside(NamedTuple):
    grid: np.ndarray


class Outside(NamedTuple):
    step: int
    inside: Inside


@inner
def store_through_own_reference(fields):
    outside = by_reference(fields)
    for row in range(1):
        outside.inside.grid[row, row + 1] = outside.step


@inner
def add_step(outside):
    outside.inside.grid[1, 0] += outside.step


def test_references_read_and_write_the_tuples_own_arrays():
    fields = Outside(7, Inside(np.zeros((2, 2))))
    store_through_own_reference(fields)
    pinned = pin(fields)
    add_step(pinned)
    add_step(pinned)
    assert fields.inside.grid.tolist() == [[0, 7], [14, 0]]


class Several(NamedTuple):
    insides: tuple


@inner
def number_grids(several):
    for index in range(len(several.insides)):
        several.insides[index].grid[0, 0] = index + 1


@pytest.mark.parametrize("count", [1, 3])
def test_a_reference_indexes_a_tuple_of_named_tuples(count):
    fields = Several(tuple(Inside(np.zeros((1, 1))) for _ in range(count)))
    number_grids(pin(fields))
    assert [inside.grid[0, 0] for inside in fields.insides] == list(range(1, count + 1))
