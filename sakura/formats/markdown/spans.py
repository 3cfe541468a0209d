"""The links, code, emphasis and HTML inside a line of Markdown."""

import html
import re
from collections.abc import Container

from sakura.formats.account import Noted, Reason
from sakura.formats.inline import Mark, pair_up
from sakura.formats.ruby import HTML_RUBY, without_html_ruby
from sakura.utils.japanese import HAN, is_everyday, translatable

_TARGET = r"\((?:[^()]++|\([^()]*+\))*+\)|\[[^\[\]]*+\]"
_SPAN = re.compile(
    rf"""(?P<escaped>\\[!-/:-@\[-`{{-~])
    |(?P<ruby>{HTML_RUBY})
    |(?P<reading>\[\[(?:rb|emphasismark):[^\[\]]+\]\]|\#[^\#_\s]{{1,40}}__[^\#_]{{1,40}}__\#)
    |(?P<space><(?P<style>[A-Za-z]++)[ -;=?-~]*+>[ 　]++</(?P=style)>)
    |(?P<word>(?<!`)(?P<ticks>`{{1,8}}+)(?!`).{{1,2000}}?(?<!`)(?P=ticks)(?!`)
        |<[a-z]+[:@][^\s<>]+>|https?://[!#-'+-;=?-Z_a-z~]+|\[\[[^\[\]]+\]\]|\$[!-\#%-~][ -\#%-~]*+\$)
    |(?P<atom>!\[[^\[\]]*+\](?:{_TARGET})|\[[\^!][^\[\]]+\]|<!--.{{0,2000}}?-->|&\#?\w{{1,32}};)
    |(?P<tag></?[A-Za-z][A-Za-z0-9-]*+(?:[\s/][^<>]*+)?>)
    |(?P<link>\[(?P<label>(?:[^\[\]\\]++|\\.|!?\[[^\[\]]*+\])*+)\](?P<target>{_TARGET})?)
    |(?P<emphasis>\*{{1,3}}|~~|(?<![^\W_])_{{1,3}}|_{{1,3}}(?![^\W_]))""",
    re.VERBOSE,
)
_SPECIAL = re.compile(r"[\\`*\[\]|]|<(?=[A-Za-z/!?])|&(?=#?\w+;)|~(?=~)|(?<![^\W_])_|_(?![^\W_])|!\Z")
_PICTURE = re.compile(rf"!\[([{HAN}])\]\(([!-~]*)\)")
_REASONS = {"`": Reason.CODE, "$": Reason.CODE, "!": Reason.PICTURE, "[": Reason.IDENTIFIER, "<!": Reason.COMMENT}
"""What a span that stays whole is, by how it starts. Any other is an address."""


def read_spans(text: str, references: Container[str], noted: Noted, in_link: bool = False) -> list[str | Mark[str]]:
    tokens: list[str | Mark[str]] = []
    opened: set[str] = set()
    position = 0
    for span in _SPAN.finditer(text):
        tokens.append(text[position : span.start()])
        position = span.end()
        markup = span[0]
        match span.lastgroup:
            case "escaped":
                tokens.append(markup[1])
            case "ruby":
                tokens.append(without_html_ruby(markup, noted))
            case "space":
                tokens.append(markup.partition(">")[2].partition("<")[0])
            case "atom" if letter := _letter(markup):
                tokens.append(letter)
            case "word" | "atom":
                reason = _REASONS.get(markup[:2]) or _REASONS.get(markup[0], Reason.FILE_NAME)
                tokens.append(Mark("atom", markup, word=span.lastgroup == "word", reason=reason))
            case "tag":
                tokens.append(Mark("close" if markup[1] == "/" else "open", markup))
            case "emphasis" if markup in opened:
                opened.remove(markup)
                tokens.append(Mark("close", markup))
            case "emphasis" if text[position : position + 1].strip():
                opened.add(markup)
                tokens.append(Mark("open", markup))
            case "link" if not in_link:
                label, target = span["label"], span["target"]
                if target in (None, "[]") and label.casefold() in references:
                    target = f"[{label}]"  # The label finds the address, so it has to outlive its translation.
                inner = read_spans(label, references, noted, in_link=True)
                tokens += (
                    [Mark("open", "[", link=True), *inner, Mark("close", "]" + target, reason=Reason.FILE_NAME)]
                    if target
                    else ["[", *inner, "]"]
                )
            case "link" | "emphasis" | "reading":
                tokens.append(markup)
    return pair_up([*tokens, text[position:]], _pair_name)


def _letter(markup: str) -> str:
    """The letter that an entity or the picture of a rare character stands for."""
    if markup[0] == "&":
        return character if translatable(character := html.unescape(markup)) else ""
    picture = _PICTURE.fullmatch(markup)
    return picture[1] if picture and ("gaiji" in picture[2] or not is_everyday(picture[1])) else ""


def _pair_name(markup: str) -> str:
    if markup[0] == "<":
        return re.split(r"[\s/>]", markup.lstrip("</"))[0].lower()
    return "link" if markup[0] in "[]" else markup


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)
