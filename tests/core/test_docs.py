"""The docs cannot drift from the code."""

import re
import runpy

from tests.support.programs import ROOT

READMES = [ROOT / "README.md", ROOT / "README.zh-CN.md"]
MANUAL = sorted(ROOT.resolve().glob("docs/*.md"))
FENCED = re.compile(r"^```\w*\n(.*?)^```$", re.M | re.S)


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def links(page):
    """Each link within the repository, as its file and its anchor."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / (file or page.name)).resolve(), anchor) for file, anchor in found]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_settings_page_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "settings_page.py"))
    page = script["PAGE"].read_text(encoding="utf-8")
    assert page.endswith(script["MARK"] + script["tables"]()), "run scripts/settings_page.py"


def test_links_lead_to_files_and_headings_that_exist():
    found = [(page, *link) for page in [*READMES, *MANUAL] for link in links(page)]
    assert any(anchor for _, _, anchor in found)
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page, target, anchor in found
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_both_readmes_give_the_same_commands_and_every_page():
    def commands(page):
        return [re.sub(r" +# .*", "", block) for block in FENCED.findall(page.read_text(encoding="utf-8"))]

    english, chinese = READMES
    assert commands(english) == commands(chinese) != []
    for readme in READMES:
        assert set(MANUAL) <= {target for target, _ in links(readme)}
