"""Jobs that the first release stored open with their edits on the right lines, though their files are cut otherwise."""

import io
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.jobs.helpers import chinese, member, model, serving

DUMP = Path(__file__).with_name("format1_jobs.sql")


@pytest.fixture
def api(tmp_path):
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite3")) as db:
        db.executescript(DUMP.read_text(encoding="utf-8"))
    with serving(model(), data_dir=tmp_path) as api:
        yield api


def finished(api, name):
    """The job, and its file once whatever has changed is translated again."""
    [job] = (job["id"] for job in api("GET", "jobs")["data"] if job["name"] == name)
    api.client.get(f"/v1/jobs/{job}/download")
    api.wait(job)
    return job, api.client.get(f"/v1/jobs/{job}/download").data


def test_a_novel(api):
    assert finished(api, "novel.txt")[1].decode().splitlines() == [
        "[chapter:开始的早晨]",
        chinese("はい"),
        "这是译者的话。",
        "是的",
        "真昼笑了。",
        "真昼拔出了剑。",
        chinese("彼は魔剣《グラム》とグラムの鞘を見た。"),
        "墙上有记号。※［＃しるし（a.png）入る］",
    ]


def test_dual_language_subtitles(api):
    cues = finished(api, "dual.srt")[1].decode().split("\n\n")
    assert [cue.splitlines()[2:] for cue in cues] == [["早上好，老师。", "老师早。"], ["我们走吧", "走"]]


def test_broadcast_subtitles(api):
    job, data = finished(api, "tv.ass")
    texts = [line.partition(",,0,0,0,,")[2] for line in data.decode().splitlines()[1:]]
    assert texts == ["", "{\\pos(160,436)}（真昼）今天　不行", "这样啊", "是吗"]
    # The edit of a line that is now kept as Chinese is set aside, and not lost.
    assert [stray["edit"] for stray in api("GET", f"jobs/{job}/strays")["data"]] == ["原来是这样啊"]


def test_a_book_and_its_report(api):
    job, data = finished(api, "book.epub")
    assert f"<p>这是译者的话。</p><p>{chinese('うん')}</p><p>是高桥。</p><p>嗯嗯</p>" in member(
        io.BytesIO(data), "a.xhtml"
    )
    [kept] = api("GET", f"jobs/{job}/report")["omissions"]
    assert (kept["reason"], kept["places"]) == (
        "chinese",
        [{"place": "a.xhtml, paragraph 2", "text": "这是译者的话。"}],
    )


def test_a_corrected_cue_stays_when_a_new_edition_gives_it_chinese(api):
    def file(*cues):
        return "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n\n" for n, cue in enumerate(cues, 1))

    job = api.translated(file("朝だよ", "起きて").encode(), "new.srt")
    api.edit(job, 1, "快起床")
    api.send("PUT", f"jobs/{job}/source", file("天亮啦\n朝だよ", "起来吧\n起きて").encode(), "new.srt")
    assert api.download(job) == file("天亮啦\n朝だよ", "起来吧\n快起床")


def test_the_rule_that_a_dual_language_files_notice_names_has_it_translated(api):
    source = "1\n00:00:01,000 --> 00:00:02,000\n天亮啦\n朝だよ\n起きて\n"
    project = api.project("dual")
    job = api.wait(api.upload(source.encode(), "new.srt", project=project))
    assert api.download(job["id"]) == source
    rule = job["notices"][0]["message"].split("`")[1]
    api("PATCH", f"projects/{project}", json={"rules": rule})
    assert api.download(api.translated(source.encode(), "again.srt", project=project)).splitlines()[2:] == [
        "天亮啦",
        chinese("朝だよ"),
        chinese("起きて"),
    ]
