"""What must hold of a message that reaches a reader of Chinese."""

import re

from sakura.i18n import Audience, localize

_ENGLISH = re.compile(r"(?<![\w./-])[A-Za-z]+ [a-z]{2,}\b")
_FOR_A_TERMINAL = re.compile(r"(?<![\w-])--[a-z]|`|/v1/|HF_[A-Z]+")


def in_chinese(message, *quoted):
    """For the terminal and for the page. `quoted` are the words of another program, which may stay English."""
    terminal, page = (localize(message, Audience("zh", page)) for page in (False, True))
    for shown in (terminal, page):
        ours = re.sub("|".join(["`.*?`", *map(re.escape, quoted)]), "", shown)
        assert re.search("[\u4e00-\u9fff]", ours) and not _ENGLISH.search(ours), shown
    for shown in (page, localize(message, Audience("en", page=True))):
        assert not _FOR_A_TERMINAL.search(shown), shown
    return terminal, page
