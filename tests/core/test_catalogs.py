"""Every message that a user meets is in a catalog, and has its Chinese."""

import json
import re
import runpy
from collections import defaultdict
from types import SimpleNamespace

import polib
import pytest

from sakura.i18n import catalog
from tests.support.programs import ROOT

catalogs = SimpleNamespace(**runpy.run_path(str(ROOT / "scripts" / "catalogs.py")))
SOURCES = catalogs.sources()
FILES = sorted(catalogs.CATALOGS.glob("*.po"))


@pytest.mark.parametrize("name", SOURCES)
def test_the_source_has_no_english_outside_its_catalog(name):
    assert [fault for path in SOURCES[name] for fault in catalogs.source_faults(path)] == []
    path = catalogs.CATALOGS / f"{name}.po"
    listed = {entry.msgid_plural or entry.msgid for entry in polib.pofile(path)} if path.exists() else set()
    used = {forms[-1] for source in SOURCES[name] for forms in catalogs.templates(source)}
    assert listed == used, "run scripts/catalogs.py, and translate what it lists"


def test_the_catalogs_have_the_pages_wordings():
    assert catalog.page_templates() == catalogs.page_templates() != {}, "run scripts/catalogs.py"


def test_a_control_that_a_message_names_is_on_the_page():
    files = (ROOT / "sakura" / "web" / "words").glob("*.zh.json")
    words = [word for path in files for word in json.loads(path.read_bytes()).values()]
    control = re.compile("(?:点|选择|在|到)“([^”{]+)”")
    named = {name for chinese in catalog.chinese().values() for name in control.findall(chinese)}
    assert "重试" in named
    assert {name for name in named if not any(word.startswith(name) for word in words)} == set()


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_every_message_is_translated(path):
    assert list(catalogs.catalog_faults(polib.pofile(path))) == []


def test_the_catalogs_agree():
    """They are merged when read, so only one wording of a message would be used."""
    wordings = defaultdict(set)
    for entry in (entry for path in FILES for entry in polib.pofile(path)):
        wordings[entry.msgid].add(entry.msgstr or entry.msgstr_plural[0])
    assert {english: chinese for english, chinese in wordings.items() if len(chinese) > 1} == {}


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ('raise FileError(f"{name} is empty.")', "not marked"),
        ('log.warning("The card is not used")', "not marked"),
        ('msg("{name} is empty.", name="the file")', "not marked"),
        ('msg(f"{name}.")', "must be a literal"),
        ('msg("{name} is empty.", path=name)', "placeholders"),
        ('msg("{size:,} bytes", size=size)', "placeholders"),
        ('plural("{count} file", "{count} files", 2)', None),
        ('log.info("The card is used")', None),
        ('# untranslated: a prompt\nPROMPT = "You are a translator"', None),
    ],
)
def test_the_check_finds_faults_in_source(tmp_path, source, fault):
    path = tmp_path / "module.py"
    path.write_text(f"def function():\n    {source.replace(chr(10), chr(10) + '    ')}\n", encoding="utf-8")
    assert [fault in found for found in catalogs.source_faults(path)] == ([True] if fault else [])


@pytest.mark.parametrize(
    "chinese", ["", "Give {name} to --glossary.", "请把 {path} 交给 --glossary。", "请提供 {name}。"]
)
def test_the_check_finds_faults_in_a_catalog(chinese):
    assert len(list(catalogs.catalog_faults([polib.POEntry(msgid="Give {name} to --glossary.", msgstr=chinese)]))) == 1
