"""Read facts from the installed vLLM's source files, because importing it takes far longer than a refusal may."""

import ast
import re
from importlib.util import find_spec
from pathlib import Path


def package_folder() -> Path | None:
    spec = find_spec("vllm")
    return Path(spec.origin).parent if spec and spec.origin else None


def release() -> tuple[int, ...]:
    """Its major and minor version, or nothing if it is not installed."""
    package = package_folder()
    stamp = package / "_version.py" if package else None
    found = stamp and stamp.is_file() and re.search(r"version = ['\"](\d+)\.(\d+)", stamp.read_text(encoding="utf-8"))
    return tuple(map(int, found.groups())) if found else ()


def engine_flags(package: Path) -> set[str]:
    """Its engine flags: long ones by name with underscores, short ones with their dash."""
    flags = {
        argument.value
        for node in _nodes(package / "engine" / "arg_utils.py")
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "add_argument"
        for argument in node.args
        if isinstance(argument, ast.Constant) and isinstance(argument.value, str)
    }
    return {flag[2:].replace("-", "_") if flag.startswith("--") else flag for flag in flags}


def dropped_architectures(package: Path) -> dict[str, str]:
    """Architectures that it no longer runs, each with the last release that did."""
    for node in _nodes(package / "model_executor" / "models" / "registry.py"):
        if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "_PREVIOUSLY_SUPPORTED_MODELS":
            return dict(ast.literal_eval(node.value))
    return {}


def _nodes(path: Path) -> list[ast.AST]:
    """Empty where a release has moved the file; vLLM then makes the check itself as it starts."""
    return list(ast.walk(ast.parse(path.read_bytes()))) if path.is_file() else []
