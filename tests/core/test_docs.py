"""The docs cannot drift from the code."""

import re
import runpy

from tests.support.programs import ROOT


def test_the_settings_page_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "settings_page.py"))
    page = script["PAGE"].read_text(encoding="utf-8")
    assert page.endswith(script["MARK"] + script["tables"]()), "run scripts/settings_page.py"


def test_links_between_pages_lead_somewhere():
    links = [
        (page, target)
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
        for target in re.findall(r"\]\((?!https?:)([\w./-]+\.\w+)[#)]", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [f"{page.name}: {target}" for page, target in links if not (page.parent / target).exists()] == []
