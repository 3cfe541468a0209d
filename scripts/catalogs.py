"""Bring the gettext catalogs in line with the source, and list what is not translated. Arguments name some catalogs.

Each layer has one, in sakura/i18n/zh_CN/. foreign.po, the words of libraries and the system, is not derived.
"""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from string import Formatter

import polib

from sakura.i18n.catalog import ON_PAGE

SOURCE = Path(__file__).resolve().parents[1] / "sakura"
CATALOGS = SOURCE / "i18n" / "zh_CN"
HEADER = {
    "Project-Id-Version": "sakura-server",
    "Language": "zh_CN",
    "MIME-Version": "1.0",
    "Content-Type": "text/plain; charset=UTF-8",
    "Content-Transfer-Encoding": "8bit",
    "Plural-Forms": "nplurals=1; plural=0;",
}

_TEMPLATES = {"msg": 1, "plural": 2}
"""The functions that make a message, with how many of their first arguments are templates."""
_PROSE = re.compile(r"\b[A-Za-z][a-z]+,? [a-z]{2,}\b")
_SQL = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE|CREATE|WHERE|PRAGMA|AND|NULL|ORDER BY)\b|^[\w.]+(, [\w.]+){2,},? ?$")
_NOT_FOR_USERS = re.compile(
    r"log\.(debug|info|exception)|(re|regex)\.\w+|(threading\.)?Thread|cast|(Assertion|Attribute|NotImplemented|Type)Error"
)
_FOR_TERMINALS = re.compile(r"--[a-z]|{flag}|`sakura ")
_EXEMPT = "# untranslated: "
"""With a reason, exempts the statement below it or whose first line it ends; at the margin, the rest of the file."""


def sources() -> dict[str, list[Path]]:
    """The files of each catalog."""
    found = defaultdict(list)
    for path in sorted(SOURCE.rglob("*.py")):
        layer, *below = path.relative_to(SOURCE).parts
        found["games" if below[:1] == ["games"] else layer if below and layer != "i18n" else "common"].append(path)
    return found


def _template_arguments(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        return node.args[: _TEMPLATES.get(node.func.id, 0)]
    return []


def templates(path: Path) -> Iterator[tuple[str, ...]]:
    """Each message's one template, or a plural's two, in the file's order."""
    calls = [node for node in ast.walk(ast.parse(path.read_bytes())) if _template_arguments(node)]
    for call in sorted(calls, key=lambda node: (node.lineno, node.col_offset)):
        if all(isinstance(argument, ast.Constant) for argument in _template_arguments(call)):
            yield tuple(argument.value for argument in _template_arguments(call))


def _literal_template(node: ast.AST) -> str | None:
    match _template_arguments(node):
        case [ast.Constant(value=template)]:
            return template
    return None


@cache
def page_templates() -> dict[str, str]:
    """For each `msg(...).on_page(...)` that names a flag or a command, the page's template.

    The page's message is a `msg(...)` too, or a constant that holds one, and needs no value that the first lacks.
    """
    trees = [ast.parse(path.read_bytes()) for paths in sources().values() for path in paths]
    assignments = [node for tree in trees for node in tree.body if isinstance(node, ast.Assign)]
    constants = {ast.unparse(node.targets[0]): _literal_template(node.value) for node in assignments}
    found = {}
    for node in (node for tree in trees for node in ast.walk(tree)):
        match node:
            case ast.Call(func=ast.Attribute(value=first, attr="on_page"), args=[second]):
                usual = _literal_template(first)
                page = _literal_template(second) or constants.get(ast.unparse(second))
                if usual and page and _FOR_TERMINALS.search(usual) and placeholders(page) <= placeholders(usual):
                    found.setdefault(usual, page)
    return found


def placeholders(template: str) -> set[str]:
    """A format or a conversion is kept with the name, so that it matches no value."""
    fields = Formatter().parse(template)
    return {name + (spec or "") + (conversion or "") for _, name, spec, conversion in fields if name is not None}


def source_faults(path: Path) -> Iterator[str]:
    """English that is not marked as a message, and messages that could not be extracted or filled in."""
    lines = path.read_text(encoding="utf-8").splitlines()
    end = next((number for number, line in enumerate(lines, 1) if line.startswith(_EXEMPT)), len(lines))

    def exempt(node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            logs_a_bug = any(keyword.arg == "exc_info" for keyword in node.keywords)
            return logs_a_bug or bool(_NOT_FOR_USERS.fullmatch(ast.unparse(node.func)))
        if isinstance(node, ast.keyword):  # These are the words of /openapi.json.
            return node.arg == "description" and path.is_relative_to(SOURCE / "api")
        if not isinstance(node, ast.stmt):
            return False
        if isinstance(node, ast.Assert) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            return True
        above = lines[node.lineno - 2].lstrip() if node.lineno > 1 else ""
        return node.lineno > end or above.startswith(_EXEMPT) or _EXEMPT in lines[node.lineno - 1]

    def visit(node: ast.AST) -> Iterator[tuple[int, str]]:
        marked = _template_arguments(node)
        if marked and (fault := _call_fault(node, marked)):
            yield node.lineno, fault
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            if _PROSE.search(node.value) and not _SQL.search(node.value):
                yield node.lineno, f"not marked as a message: {node.value[:50]!r}"
        elif not exempt(node):
            for child in ast.iter_child_nodes(node):
                if child not in marked:
                    yield from visit(child)

    for line, fault in visit(ast.parse("\n".join(lines))):
        yield f"{path}:{line}: {fault}"


def _call_fault(call: ast.Call, marked: list[ast.expr]) -> str:
    given = {keyword.arg for keyword in call.keywords}
    if not all(isinstance(argument, ast.Constant) for argument in marked):
        return "" if None in given else "a template must be a literal"
    needed = set().union(*(placeholders(argument.value) for argument in marked))
    implied = {"count"} if len(marked) == 2 else set()
    if None not in given and needed | implied != given | implied:
        return f"the placeholders are {sorted(needed)}, but the values are {sorted(given)}"
    return ""


def derived(name: str) -> polib.POFile:
    """The catalog as the source now makes it, with the translations that any catalog has for its messages."""
    paths = sorted(CATALOGS.glob("*.po"), key=lambda path: path.stem == name)
    known = {entry.msgid: _chinese(entry) for path in paths for entry in polib.pofile(path).translated_entries()}
    catalog = polib.POFile(wrapwidth=0)
    catalog.metadata = HEADER
    users = defaultdict(list)
    for path in sources()[name]:
        for forms in dict.fromkeys(templates(path)):
            users[forms].append((path.relative_to(SOURCE).as_posix(), ""))
    for (one, *many), files in users.items():
        chinese = known.get(one, "")
        words = {"msgid_plural": many[0], "msgstr_plural": {0: chinese}} if many else {"msgstr": chinese}
        comment = ON_PAGE + page_templates()[one] if one in page_templates() else ""
        catalog.append(polib.POEntry(msgid=one, occurrences=files, comment=comment, **words))
    return catalog


def _chinese(entry: polib.POEntry) -> str:
    return entry.msgstr_plural[0] if entry.msgid_plural else entry.msgstr


def catalog_faults(catalog: polib.POFile) -> Iterator[str]:
    for entry in catalog:
        chinese, english = _chinese(entry), entry.msgid_plural or entry.msgid
        if not entry.translated() or (chinese.isascii() and re.search("[a-z]{4}", re.sub("{.*?}", "", english))):
            yield f"not translated: {entry.msgid!r}"
        elif placeholders(chinese) != placeholders(english):
            yield f"the translation has other placeholders: {entry.msgid!r}"
        elif set(re.findall(r"--[a-z][\w-]*", english, re.ASCII)) != set(
            re.findall(r"--[a-z][\w-]*", chinese, re.ASCII)
        ):
            yield f"the translation names other flags: {entry.msgid!r}"


def main(names: list[str]) -> int:
    faults = []
    for name in names or sources():
        catalog = derived(name)
        if catalog:
            catalog.save(str(CATALOGS / f"{name}.po"), newline="\n")
        faults += [f"{name}.po: {fault}" for fault in catalog_faults(catalog)]
        faults += [fault for path in sources()[name] for fault in source_faults(path)]
    print(*faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
