"""Work is never done twice, and a user's own is never lost."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.jobs.helpers import book, chinese, epub, lines_sent, model, read, serving, text_of

OUT = Path("a_translated.txt")


def correct(path, old, new, encoding="utf-8", newline="\n"):
    assert old in read(path)
    Path(path).write_text(read(path).replace(old, new, 1), encoding=encoding, newline=newline)


def test_a_finished_book_needs_no_model_in_any_form(sakura, write):
    write("a.txt", book(50)), write("copy.txt", book(50))
    sakura("translate", "a.txt")
    OUT.unlink()
    for words in (["a.txt"], ["a.txt", "--compare_text", "-o", "both.txt"], ["copy.txt", "--save_traditional"]):
        sakura("translate", *words)
        assert sakura.loads == 0
    assert read(OUT) == chinese(text_of(book(50)))
    sakura.model = None  # With none named, not even the checks run.
    sakura("translate", "a.txt", named=False)


def test_a_repeated_line_is_sent_once(sakura, write):
    lines = ["「え」", "「え」", "二人は黙った。"]
    write("a.txt", lines)
    sakura("translate", "a.txt")
    assert (lines_sent(sakura.backend), read(OUT)) == (lines[1:], chinese(text_of(lines)))


def test_a_new_edition_costs_its_changed_lines_and_gives_them_context(sakura, write):
    write("a.txt", book(50))
    sakura("translate", "a.txt")
    lines = [*book(50)[1:30], "雪が降る。", *book(50)[31:]]
    write("a.txt", lines)
    sakura("translate", "a.txt")
    assert lines_sent(sakura.backend) == ["雪が降る。"]
    assert chinese(book(50)[29]) in sakura.backend.calls[0][0]
    assert read(OUT) == chinese(text_of(lines))


def test_a_changed_term_or_rule_redoes_only_what_it_touches(sakura, write):
    write("a.txt", ["ルカは頷いた。", "ソラは笑った。", "雨だ。"])

    def sent(terms, rules):
        sakura("translate", "a.txt", "--glossary", write("terms.txt", terms), "--rules", write("rules.txt", rules))
        return lines_sent(sakura.backend)

    assert len(sent(["ルカ->露卡", "ソラ->索拉"], [])) == 3
    assert sent(["ルカ->卢卡", "ソラ->索拉", "カイ->凯"], []) == ["ルカは頷いた。"]
    assert sent(["ルカ->露卡", "ソラ->索拉"], []) == []
    assert sent(["ルカ->露卡", "ソラ->索拉"], ["before 雨 => 雪", "protect %p"]) == ["雪だ。"]
    assert sent(["ルカ->露卡", "ソラ->索拉"], ["before 雨 => 雪", "after 。 => ！"]) == []
    assert read(OUT) == chinese("露卡は頷いた！\n索拉は笑った！\n雪だ！\n")


def test_another_model_or_fresh_translates_again_but_another_alias_does_not(sakura, write):
    write("a.txt", book(3))
    sakura("translate", "a.txt")
    for change, flags, lines in (
        ({"alias": "x", "source": "moved"}, [], 0),
        ({"quant": "Q6_K"}, [], 3),
        ({}, ["--fresh"], 3),
    ):
        sakura.model = replace(sakura.model, **change)
        sakura("translate", "a.txt", *flags)
        assert len(lines_sent(sakura.backend)) == lines


def test_an_edit_survives_everything(sakura, write):
    lines = ["朝だ。", "「はい」", "昼だ。", "「はい」", "夜だ。"]
    write("a.txt", lines)
    sakura("translate", "a.txt")
    with serving(model()) as api:
        (job,) = api("GET", "jobs")["data"]
        api("PUT", f"jobs/{job['id']}/segments/3/edit", json={"text": "“遵命”"})

    def place(lines, *flags, name="a"):
        sakura("translate", write(f"{name}.txt", lines), *flags)
        return [number for number, line in enumerate(read(f"{name}_translated.txt").split("\n")) if line == "“遵命”"]

    assert (
        place(lines) == place(lines, "--fresh") == place(lines, "--glossary", write("terms.txt", ["はい->是"])) == [3]
    )
    sakura.model = replace(sakura.model, name="Another")
    assert place(lines) == [3]
    assert place(["「はい」", "序だ。", *lines]) == [5]
    assert place(["朝だ。", "「はい」", "昼だ。"]) == []
    assert place(lines) == [3]
    assert place(["序だ。", *lines], name="renamed") == [4]
    assert place(["昼だ。", "「はい」", *book(5)], name="unrelated") == []


@pytest.mark.parametrize("flags", [[], ["--compare_text"]])
@pytest.mark.parametrize("saved_as", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
def test_a_correction_typed_into_the_output_becomes_an_edit(sakura, write, flags, saved_as):
    write("a.txt", ["朝だ。", "", "　雨だ。", "夜だ。"])
    sakura("translate", "a.txt", *flags)
    correct(OUT, chinese("雨だ。"), "下雨了。", **saved_as)
    write("a.txt", ["序だ。", "朝だ。", "", "　雨だ。", "夜だ。"])
    sakura("translate", "a.txt", "--fresh")
    assert read(OUT) == chinese("序だ。\n朝だ。\n\n　下雨了。\n夜だ。\n")
    assert not list(Path().glob("*.bak"))


def test_corrections_are_read_back_from_subtitles_and_json(sakura, write):
    write(
        "a.srt",
        [
            "1",
            "00:00:01,000 --> 00:00:02,000",
            "朝だ。",
            "起きろ。",
            "",
            "2",
            "00:00:03,000 --> 00:00:04,000",
            "雨だ。",
        ],
    )
    write("a.json", [json.dumps({"雨だ。": "雨だ。", "夜だ。": "夜だ。"}, ensure_ascii=False, indent=1)])
    sakura("translate", "a.srt", "a.json")
    for name in ("a_translated.srt", "a_translated.json"):
        correct(name, chinese("雨だ。"), "下雨了。")
    sakura("translate", "a.srt", "a.json", "--fresh")
    assert "下雨了。" in read("a_translated.srt")
    assert json.loads(read("a_translated.json")) == {"雨だ。": "下雨了。", "夜だ。": chinese("夜だ。")}


def test_changes_that_are_no_edit_are_kept_in_a_copy(sakura, write):
    write("a.txt", book(5))
    sakura("translate", "a.txt")
    correct(OUT, chinese(book(5)[3]), "我的")
    mine = "译者的话\n" + read(OUT)
    OUT.write_text(mine, encoding="utf-8")
    assert "a_translated.txt.1.bak" in sakura("translate", "a.txt").err
    assert read("a_translated.txt.1.bak") == mine
    assert read(OUT) == mine.partition("\n")[2]


def test_a_file_that_is_not_ours_is_kept_in_a_copy_once(sakura):
    Path("a.epub").write_bytes(epub("朝だ。"))
    Path("a_translated.epub").write_bytes(b"someone's work")
    for _ in range(2):
        sakura("translate", "a.epub")
    assert [path.read_bytes() for path in Path().glob("*.bak")] == [b"someone's work"]


def test_a_correction_reaches_another_output_of_the_same_source(sakura, write):
    write("a.txt", ["朝だ。", "雨だ。"])
    sakura("translate", "a.txt")
    correct(OUT, chinese("雨だ。"), "这里下雨了。")
    sakura("translate", "a.txt", "--save_traditional", "-o", "tw.txt")
    assert read("tw.txt").split()[1] == "這裡下雨了。"
    sakura("translate", "a.txt")
    assert read(OUT).split()[1] == "这里下雨了。"
    assert not list(Path().glob("*.bak"))


def test_the_edits_of_a_deleted_job_are_not_overwritten(sakura, write):
    write("a.txt", book(2))
    sakura("translate", "a.txt")
    correct(OUT, chinese(book(2)[1]), "我的")
    sakura("translate", "a.txt")
    with serving(model()) as api:
        api("DELETE", f"jobs/{api('GET', 'jobs')['data'][0]['id']}", status=204)
    sakura("translate", "a.txt")
    assert "我的" in read("a_translated.txt.1.bak")


def test_the_next_volume_does_not_overwrite_the_last(sakura, write):
    for name, line in (("1.txt", "朝だ。"), ("2.txt", "夜だ。")):
        sakura("translate", "--data_path", write(name, [line]))
    assert read("data_translated.txt.1.bak") == chinese("朝だ。\n")


def test_of_two_corrected_outputs_the_one_to_be_written_is_read(sakura, write):
    write("a.txt", ["朝だ。", "雨だ。"])
    for name in ("one.txt", "two.txt"):
        sakura("translate", "a.txt", "-o", name)
    correct("one.txt", chinese("雨だ。"), "甲"), correct("two.txt", chinese("雨だ。"), "乙")
    sakura("translate", "a.txt", "-o", "two.txt")
    assert (read("one.txt").split()[1], read("two.txt").split()[1]) == ("甲", "乙")
