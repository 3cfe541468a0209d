"""`sakura export` and `sakura import`."""

from pathlib import Path

import pytest

from tests.exchange.helpers import TRANSLATION, rows_of, workbook_of
from tests.jobs.helpers import chinese, lines_sent, read, text_of
from tests.support.systems import WINDOWS

LINES = ["朝が来た。", "「はい」", "ルカは窓を開けた。"]
CORRECTED = text_of(["天亮了。", *map(chinese, LINES[1:])])


@pytest.fixture
def proofread(command, sakura, write):
    """A project, and its sheet with one line corrected."""
    write("book.txt", LINES)
    sakura("translate", "book.txt", "--project", "海の町")
    command("export", "海の町", "-o", "sheet.xlsx")
    rows = rows_of(Path("sheet.xlsx").read_bytes())
    rows[1][TRANSLATION] = "天亮了。"
    Path("sheet.xlsx").write_bytes(workbook_of(rows))


def test_a_sheet_finds_its_project_and_can_be_previewed_and_undone(command, sakura, proofread):
    def output():
        sakura("translate", "book.txt", "--project", "海の町")
        return read("book_translated.txt")

    before = output()
    assert f"book.txt, line 1: {chinese(LINES[0])} -> 天亮了。" in command("import", "sheet.xlsx", "--dry_run").out
    assert output() == before
    quoted = "海の町" if WINDOWS else "'海の町'"
    assert f"sakura import --undo --project {quoted}" in command("import", "sheet.xlsx").out
    assert output() == CORRECTED
    command("import", "--undo", "--project", "海の町")
    assert output() == before
    assert "no import to undo" in command("import", "--undo", "--project", "海の町", status=1).err


def test_a_teammate_goes_on_from_a_bundle_with_their_own_copy_of_the_file(command, sakura, write, proofread):
    command("import", "sheet.xlsx"), command("export", "海の町", "-o", "work.sakura")
    theirs = ("--data_dir", "their data")
    assert "new project 海の町" in command("import", "work.sakura", *theirs).out
    write("theirs/book.txt", LINES)
    sakura("translate", "theirs/book.txt", "--project", "海の町", *theirs)
    assert (read("theirs/book_translated.txt"), sakura.loads) == (CORRECTED, 0)
    write("theirs/book.txt", [*LINES, "夜になった。"])
    sakura("translate", "theirs/book.txt", "--project", "海の町", *theirs)
    assert lines_sent(sakura.backend) == ["夜になった。"]
    assert "Files: 1; lines: 4." in command("export", "海の町", "-o", "back.sakura", *theirs).out


def type_into_output():
    output = Path("book_translated.txt")
    output.write_bytes(output.read_bytes().replace(chinese(LINES[1]).encode(), "「好的」".encode()))


def test_what_was_typed_into_the_output_is_exported(command, proofread):
    type_into_output()
    command("export", "海の町", "-o", "lines.csv")
    assert "「好的」" in read("lines.csv")


def test_what_was_typed_into_the_output_outlives_an_import_and_its_undoing(command, sakura, proofread):
    type_into_output()
    command("import", "sheet.xlsx")
    sakura("translate", "book.txt", "--project", "海の町")
    assert read("book_translated.txt").split()[:2] == ["天亮了。", "「好的」"]
    command("import", "--undo", "--project", "海の町")
    sakura("translate", "book.txt", "--project", "海の町")
    assert read("book_translated.txt").split()[:2] == [chinese(LINES[0]), "「好的」"]


def test_exporting_again_keeps_a_sheet_that_may_not_be_imported_yet(command, proofread):
    corrected = Path("sheet.xlsx").read_bytes()
    command("export", "海の町", "-o", "sheet.xlsx")
    assert Path("sheet.xlsx.1.bak").read_bytes() == corrected


@pytest.mark.parametrize(
    ("words", "status", "advice"),
    [
        (["export", "海の町", "-o", "a.docx"], 1, ".sakura, .xlsx"),
        (["export", "海", "-o", "a.csv"], 2, "There are: 海の町"),
        (["export", "-o", "a.csv"], 2, "no files"),
        (["export", "海の町"], 2, "-o work.sakura"),
        (["import"], 2, "Name the file"),
        (["import", "absent.tmx"], 1, "absent.tmx"),
        (["import", "."], 2, "--translation"),
        (["import", "book.txt", "--project", "海の町"], 1, "--translation"),
        (["import", "sheet.xlsx", "--undo"], 2, "--undo goes alone"),
    ],
)
def test_a_mistake_is_told_with_its_fix(command, proofread, words, status, advice):
    assert advice in command(*words, status=status).err
    assert not list(Path().glob("a.*"))


@pytest.mark.parametrize(
    ("output", "advice"),
    [("ch1.xlsx", "sakura export"), ("ch1.TMX", "sakura export"), ("ch1.docx", "in .txt."), ("ch1.pdf", "in .txt.")],
)
def test_a_translation_is_not_written_under_another_formats_suffix(sakura, write, output, advice):
    write("ch1.txt", LINES)
    assert advice in sakura("translate", "ch1.txt", "-o", output, status=1).err
    assert (Path(output).exists(), sakura.loads) == (False, 0)
    sakura("translate", "ch1.txt", "-o", "ch1.v2")


def test_the_flag_for_a_translations_encoding_is_named_in_chinese_too(sakura, write):
    write("book.txt", ["朝だ。"])
    write("old.txt", ["早上。"], "gbk")
    words = ("import", "book.txt", "--translation", "old.txt", "--translation_encoding", "utf-8", "--language", "zh")
    error = sakura(*words, status=1, named=False).err
    assert "--translation_encoding" in error and "请" in error and "Save it" not in error
