import re
import sys

import pytest

from tests.jobs.helpers import epub, member, read
from tests.support.programs import ROOT, llama_server, running

CAT = "私は猫が好きです。"
KANA = re.compile("[ぁ-ゖァ-ヺ]")


@pytest.mark.engine
def test_translate_novel_translates_aozora_text_subtitles_and_an_epub(gguf_model, tmp_path):
    books = tmp_path / "books"
    books.mkdir()
    (books / "a.txt").write_bytes("　私は猫《ねこ》が好きです。\r\n\r\n今日は雨が降っています。\r\n".encode("cp932"))
    (books / "a.srt").write_text(f"1\n00:00:01,000 --> 00:00:02,500\n{CAT}\n", encoding="utf-8")
    (books / "a.epub").write_bytes(epub("私は<ruby>猫<rt>ねこ</rt></ruby>が好きです。"))
    with llama_server(gguf_model, slots=2) as engine:
        command = [sys.executable, ROOT / "translate_novel.py", books, "--upstream", engine.url, "--text_length", 10]
        for loads in (True, False):
            with running([*command, "--data_dir", tmp_path / "store"]) as process:
                assert process.popen.wait(300) == 0, process.log
                assert ("Trial translation" in process.log) == loads
    done = tmp_path / "books_translated"
    cat, blank, rain = read(done / "a.txt").splitlines()
    assert cat.startswith("　") and "猫" in cat and not blank and "雨" in rain and not KANA.search(cat + rain)
    assert re.fullmatch(r"1\n00:00:01,000 --> 00:00:02,500\n.*喜欢猫.*\n", read(done / "a.srt"))
    assert "喜欢猫" in member(done / "a.epub", "a.xhtml")
