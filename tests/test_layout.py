"""The package's shape, as docs/architecture.md gives it."""

import ast
import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "btgdecoder"
TREES = {path: ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}
MANUAL = (ROOT / "docs" / "architecture.md").read_text("utf-8").partition("\n## The BTG")[0]
LAYERS = re.findall(r"^\| `(\w+)(?:/|\.py)` \|", MANUAL, re.MULTILINE)


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_down():
    upward = [
        f"{path.relative_to(PACKAGE)} imports {name}"
        for path, tree in TREES.items()
        if not layer_of(path).startswith("__")
        for name in imports(tree)
        if (found := re.match(r"btgdecoder\.([a-z]\w*)", name))
        and LAYERS.index(found[1]) < LAYERS.index(layer_of(path))
    ]
    assert upward == []


def test_few_modules_lie_loose():
    assert len(list(PACKAGE.glob("*.py"))) <= 6


def test_no_two_classes_share_a_name():
    nodes = (node for tree in TREES.values() for node in ast.walk(tree))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_only_the_kernels_package_imports_numba():
    users = {
        layer_of(path)
        for path, tree in TREES.items()
        if any(name.startswith(("numba", "llvmlite")) for name in imports(tree))
    }
    assert users == {"kernels"}
