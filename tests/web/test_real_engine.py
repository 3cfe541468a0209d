"""The page over llama.cpp, from a pasted text to a corrected book."""

import re

import pytest
from playwright.sync_api import expect

from tests.formats.builders import epub, unpack
from tests.support.programs import program, sakura_server
from tests.web.actions import attach, downloaded, go, paste

pytestmark = [pytest.mark.program, pytest.mark.engine]

LINES = ["猫が来た。", "雨が降っている。", "彼は家に帰った。"]
HANZI = re.compile("[一-鿿]")
SLOW = 240_000

NOTE_DRAFTS = """() => {
  window.drafts = [];
  new MutationObserver((changes) => {
    for (const node of changes.flatMap((change) => [...change.addedNodes])) {
      drafts.push(node.querySelector?.(".draft")?.textContent);
    }
  }).observe(document.body, { childList: true, subtree: true });
}"""


def test_a_text_streams_and_a_book_is_translated_corrected_and_downloaded(visit, console, gguf_model):
    flags = ["-m", gguf_model, "--llama_server", program("llama-server"), "--max_concurrency", 2, "-t", 1]
    with sakura_server(*flags) as server:
        page = visit(server)
        page.evaluate(NOTE_DRAFTS)
        paste(page, "\n".join(LINES[:2]))
        expect(page.get_by_text("2 lines translated")).to_be_visible(timeout=SLOW)
        expect(page.locator(".pair .source")).to_have_text(LINES[:2])
        expect(page.locator(".pair .target > [lang=zh-Hans]").first).to_have_text(HANZI)
        assert any(page.evaluate("drafts")), "no text was shown before its line was complete"

        go(page, "Library")
        attach(page, {"猫の本.epub": epub("".join(f"<p>{text}</p>" for text in LINES))})
        expect(page.locator(".job .chip.done")).to_be_visible(timeout=SLOW)
        page.locator(".job").get_by_role("link", name="Proofread").click()
        first, second = (page.locator(".segment", has_text=text).get_by_role("textbox") for text in LINES[:2])
        expect(first).to_have_value(HANZI)
        translation = first.input_value()
        second.fill("雨下个不停。")
        second.press("Enter")
        expect(page.locator(".segment[data-state=edited]")).to_have_count(1)
        name, data = downloaded(page, "Download", "Simplified Chinese")
        page.close()

    chapter = next(text for text in unpack(data).values() if "雨下个不停。".encode() in text).decode()
    assert name == "猫の本_translated.epub"
    assert translation in chapter and LINES[0] not in chapter and LINES[1] not in chapter
    assert console == []
