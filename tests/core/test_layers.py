"""Imports point down the list of layers, and only down."""

import ast

from tests.support.programs import ROOT

LAYERS = [
    "cli",
    "runpod",
    "public",
    "runtime",
    "api",
    "switcher",
    "bench",
    "jobs",
    "names",
    "games",
    "formats",
    "translate",
    "infers",
    "models",
    "settings",
    "utils",
    "types",
    "errors",
    "i18n",
]
KNOWS_NOTHING_OF = {"formats": {"translate", "infers", "models"}}


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("sakura.") and "__" not in name)


def test_imports_point_down():
    upward = []
    for path in (ROOT / "sakura").rglob("*.py"):
        layer = path.relative_to(ROOT).parts[1].removesuffix(".py")
        if not layer.startswith("__"):
            allowed = set(LAYERS[LAYERS.index(layer) :]) - KNOWS_NOTHING_OF.get(layer, set())
            upward += [f"{path.relative_to(ROOT)} imports {other}" for other in set(imported_layers(path)) - allowed]
    assert upward == []
