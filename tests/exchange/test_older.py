"""A human translation is taken ahead of the model."""

import io
import json
import re
import shlex
import zipfile
from pathlib import Path

import pytest
from opencc import OpenCC

from sakura.formats.exchange.older import partners
from tests.exchange.helpers import counted
from tests.exchange.story import CHINESE, JAPANESE, UNRELATED
from tests.games.samples import as_bytes, message, rpg_maker, write_folder
from tests.jobs.helpers import chinese, epub, lines_sent, member, read, text_of

PROJECT = ("--project", "Story")


def srt(texts):
    return [f"{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{text}\n" for n, text in enumerate(texts, 1)]


def write_json(name, value):
    Path(name).write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")


def test_only_what_the_translation_lacks_goes_to_the_model(command, sakura, write):
    write("book.txt", JAPANESE, "cp932"), write("旧译.txt", ["录入：某某", "", *CHINESE[:6], *CHINESE[7:]], "gb18030")
    out = command("import", "book.txt", "--translation", "旧译.txt", *PROJECT).out
    assert "Lines changed: 23." in out and "not placed: 旧译.txt, line 1" in out
    sakura("translate", "book.txt", *PROJECT)
    assert lines_sent(sakura.backend) == [JAPANESE[6]]
    assert read("book_translated.txt") == text_of([*CHINESE[:6], chinese(JAPANESE[6]), *CHINESE[7:]])


def test_a_book_takes_a_translation_in_any_format(command, sakura, write):
    Path("book.epub").write_bytes(epub(*JAPANESE[:-1], "<em>帰り道</em>、彼女は星を数えながら歌った。"))
    Path("old.epub").write_bytes(epub(f"<b>{CHINESE[0][:4]}</b>{CHINESE[0][4:]}", *CHINESE[1:]))
    write("film.srt", srt(JAPANESE)), write("old.txt", CHINESE)
    command("import", "book.epub", "--translation", "old.epub")
    command("import", "film.srt", "--translation", "old.txt")
    sakura("translate", "book.epub", "film.srt")
    assert set(lines_sent(sakura.backend)) == {"猫の本", "はじまり"}
    assert f"<p>{CHINESE[0]}</p>" in member("book_translated.epub", "a.xhtml")
    assert read("film_translated.srt") == text_of(srt(CHINESE))


def test_a_translation_in_big5_is_read(command, sakura, write):
    traditional = [OpenCC("s2tw").convert(text) for text in CHINESE]
    write("book.txt", JAPANESE), write("old.txt", traditional, "big5")
    words = ["import", "book.txt", "--translation", "old.txt"]
    assert "set --translation_encoding" in command(*words, "--translation_encoding", "utf-8", status=1).err
    command(*words)
    sakura("translate", "book.txt")
    assert read("book_translated.txt") == text_of(traditional)


def test_a_bilingual_edition_gives_its_chinese(command, sakura, write):
    (
        write("book.txt", JAPANESE),
        write("both.txt", [text for pair in zip(JAPANESE, CHINESE, strict=True) for text in pair]),
    )
    command("import", "book.txt", "--translation", "both.txt")
    sakura("translate", "book.txt")
    assert (read("book_translated.txt"), sakura.loads) == (text_of(CHINESE), 0)


def test_a_folders_files_find_their_translations_by_name(command, sakura, write):
    write("series/1.txt", JAPANESE[:12]), write("series/2.txt", JAPANESE[12:])
    write("old/2.zh-CN.txt", CHINESE[12:]), write("old/1_translated.txt", CHINESE[:12]), write("old/3.txt", UNRELATED)
    assert "not placed: 3.txt" in command("import", "series", "--translation", "old", *PROJECT).out
    sakura("translate", "series", *PROJECT)
    assert read("series_translated/1.txt") + read("series_translated/2.txt") == text_of(CHINESE)


def test_a_file_is_not_given_its_namesakes_translation():
    assert partners(["a/1.txt", "b/1.txt", "2.txt"], ["zh/a/1.TXT", "x/2.txt", "y/2.txt"]) == {"a/1.txt": "zh/a/1.TXT"}


@pytest.mark.parametrize(("lines", "cause"), [(UNRELATED, "does not look like"), (JAPANESE, "holds no Chinese")])
def test_what_is_no_translation_of_it_is_refused(command, write, lines, cause):
    write("book.txt", JAPANESE), write("other.txt", lines)
    assert cause in command("import", "book.txt", "--translation", "other.txt", *PROJECT, status=1).err
    assert "no project Story" in command("export", "Story", "-o", "a.csv", status=2).err


def test_unsure_pairs_are_marked_and_corrections_stay(ann):
    job = ann.translate(JAPANESE)
    ann.edit(0, "我自己译的。")
    merged = text_of([*CHINESE[:14], CHINESE[14] + CHINESE[15], *CHINESE[16:]])
    report = ann.take("old.txt", merged, job=job)
    assert counted(report) == {"changed": 23, "to_review": 2, "clashes": 1}
    assert ann.edits() == dict(enumerate(["我自己译的。", *CHINESE[1:]]))
    assert [index for index, line in enumerate(ann.lines()) if line["to_review"]] == [0, 14, 15]
    ann.undo(report)
    assert ann.edits() == {0: "我自己译的。"}


def test_a_project_finds_the_file_that_an_upload_translates(ann):
    ann.add(JAPANESE[:12], "1.txt"), ann.add(JAPANESE[12:], "2.txt")
    assert ann.take("old.txt", text_of(CHINESE[12:]), 422, project="Story")["error"]["reason"] == "which_source"
    assert ann.take("2_translated.txt", text_of(CHINESE[12:]), project="Story")["kind"] == "translation"
    assert ann.edits() == dict(list(enumerate(CHINESE))[12:])
    assert [job["state"] for job in ann.api("GET", "jobs")["data"]] == ["done", "paused"]


def test_a_keyed_patch_of_version_1_leaves_only_the_new_lines(command, sakura):
    boxed = "\\n<ルカ>剣を抜け！"
    write_json("v2.json", {text: text for text in ("新しい町に着いた。", "薬草", boxed, "やめる")})
    write_json(
        "patch.json", {"やめる": "算了", boxed: "\\n<露卡>拔剑！", "薬草": "药草", "消えた台詞。": "消失的台词。"}
    )
    assert "消えた台詞。" in command("import", "v2.json", "--translation", "patch.json", *PROJECT).out
    sakura("translate", "v2.json", *PROJECT)
    assert lines_sent(sakura.backend) == ["新しい町に着いた。"]
    assert list(json.loads(read("v2_translated.json")).values())[1:] == ["药草", "\\n<露卡>拔剑！", "算了"]


def test_a_script_goes_by_position_however_freely_it_was_translated(command, sakura):
    write_json("a.json", [{"name": "ルカ", "message": text} for text in ("うん。", "ええ。", "いや。", "そう。")])
    write_json(
        "b.json", [{"name": "露卡", "message": text} for text in ("这件事就包在我身上了！", "好。", "いや。", "嗯。")]
    )
    assert "review" not in command("import", "a.json", "--translation", "b.json").out
    sakura("translate", "a.json")
    assert lines_sent(sakura.backend) == ["ルカ「いや。」"]


def game(texts, speaker):
    return rpg_maker([command for text in texts for command in message(text, speaker=speaker)], mz=True)


@pytest.mark.parametrize("imported", ["1.0", "1.1"])
def test_a_games_old_patch_leaves_only_the_new_lines(command, sakura, imported):
    new = "新しい仲間が加わった！"
    write_folder(Path("1.0"), game(JAPANESE[:8], "ルカ"))
    write_folder(Path("1.1"), game([*JAPANESE[:3], new, *JAPANESE[3:8]], "ルカ"))
    write_folder(Path("patch/汉化"), {"Map001.json": game(CHINESE[:8], "露卡")["data/Map001.json"]})
    assert "would go" in command("import", imported, "--translation", "patch", *PROJECT, "--dry_run").out
    command("import", imported, "--translation", "patch", *PROJECT)
    sakura("translate", "1.1", *PROJECT)
    assert [text for text in (*JAPANESE, new) if text in "".join(lines_sent(sakura.backend))] == [new]
    written = read("1.1_translated/data/Map001.json")
    assert all(text[:6] in written for text in (*CHINESE[:8], "露卡"))


def test_a_games_translated_copy_can_be_uploaded_as_a_zip(ann):
    def zipped(files, folder):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, data in as_bytes(files).items():
                archive.writestr(f"{folder}/{name}", data)
        return packed.getvalue()

    added = ann.api.send("POST", "games", zipped(game(JAPANESE[:4], "ルカ"), "a"), "Story.zip", 201, paused="true")
    report = ann.take("汉化版.zip", zipped(game(CHINESE[:4], "露卡"), "b"), project=added["project"])
    assert {"露卡", *CHINESE[:4]} <= {change["after"] for change in report["changes"]}


@pytest.fixture
def proofread(write):
    """A teammate's output, which this store knows nothing of."""
    write("my book.txt", JAPANESE), write("my book_translated.txt", CHINESE)


@pytest.mark.parametrize("agreed", [True, False])
def test_an_output_that_we_did_not_write_is_offered_first(sakura, proofread, monkeypatch, agreed):
    monkeypatch.setattr("sakura.cli.shared.import_report.has_terminal", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n" if agreed else "n\n"))
    assert "Not written by sakura" in sakura("translate", "my book.txt").err
    assert read("my book_translated.txt") == text_of(CHINESE if agreed else map(chinese, JAPANESE))
    assert (sakura.loads, Path("my book_translated.txt.1.bak").exists()) == (not agreed, not agreed)
    assert "written by sakura" not in sakura("translate", "my book.txt").err


@pytest.mark.parametrize("project", [(), PROJECT])
def test_with_no_terminal_the_warning_gives_a_command_that_works(command, sakura, proofread, project):
    (words,) = re.findall("sakura (import .*)", sakura("translate", "my book.txt", *project).err)
    command(*shlex.split(words))
    sakura("translate", "my book.txt", *project)
    assert (read("my book_translated.txt"), sakura.loads) == (text_of(CHINESE), 0)
