"""The store backs itself up, and `sakura doctor` restores it."""

import os
import shutil
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from sakura.cli.doctor import store as doctor_store
from sakura.jobs.store.backups import KEPT_BACKUPS
from sakura.jobs.store.database import StoreError
from sakura.jobs.workspace import Workspace
from sakura.settings import Settings
from tests.jobs.helpers import book, lines_sent, model, serving


def backups(folder):
    return sorted((folder / "backups").glob("*"))


def age(folder, days):
    for number, path in enumerate(backups(folder)):
        then = path.stat().st_mtime - days * 86_400
        os.utime(path, (then, then))
        path.rename(path.with_name(f"jobs-{int(then)}-{number}.sqlite3"))


def work(folder, text="我的"):
    with serving(model(), data_dir=folder) as api:
        job = api.translated(book(50))
        api("PUT", f"jobs/{job}/segments/3/edit", json={"text": text})
    return job


def spoil(folder, start, size):
    with (folder / "jobs.sqlite3").open("r+b") as file:
        file.seek(start, os.SEEK_END if start < 0 else os.SEEK_SET)
        file.write(bytes(size))
    return (folder / "jobs.sqlite3").read_bytes()


def spoil_table(folder, name):
    with closing(Workspace(folder)) as workspace, workspace.store.reading() as db:
        page = db.value("SELECT rootpage FROM sqlite_master WHERE name = ?", [name])
    spoil(folder, (page - 1) * 4096, 4096)


def doctor(folder, **options):
    (finding,) = doctor_store.store(Settings(data_dir=folder, **options))
    return finding


def test_there_is_one_backup_a_day_and_only_the_last_few_stay(tmp_path):
    work(tmp_path), work(tmp_path)
    assert len(backups(tmp_path)) == 1
    for _ in range(KEPT_BACKUPS):
        age(tmp_path, 1.1)
        work(tmp_path)
    assert len(backups(tmp_path)) == KEPT_BACKUPS
    age(tmp_path, 31)
    work(tmp_path)
    (newest,) = backups(tmp_path)
    assert time.time() - newest.stat().st_mtime < 86_400


def test_without_room_there_is_no_backup_but_a_warning(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1 << 20))
    work(tmp_path)
    assert backups(tmp_path) == [] and "too little room" in caplog.text


def test_a_damaged_store_never_replaces_a_backup(tmp_path, caplog):
    work(tmp_path)
    age(tmp_path, 40)
    before = backups(tmp_path)
    spoil_table(tmp_path, "outputs")
    with closing(Workspace(tmp_path)) as workspace:
        workspace.glossaries.create("系列")
    assert backups(tmp_path) == before and "sakura doctor" in caplog.text


@pytest.mark.parametrize(("start", "size"), [(-8192, 8192), (0, 100)])
def test_the_doctor_restores_it_after_a_yes_and_keeps_the_damaged_file(tmp_path, start, size):
    job = work(tmp_path)
    assert doctor(tmp_path).level == "ok"
    damaged = spoil(tmp_path, start, size)
    offer = doctor(tmp_path)
    assert offer.level == "problem" and "--yes" in offer.text
    assert (tmp_path / "jobs.sqlite3").read_bytes() == damaged

    assert "restored" in doctor(tmp_path, yes=True).text
    assert [path.read_bytes() for path in tmp_path.glob("jobs.damaged-*.sqlite3")] == [damaged]
    assert doctor(tmp_path).level == "ok"
    with serving(model(), data_dir=tmp_path) as api:
        assert api.download(job).split("\n")[3] == "我的"


@pytest.mark.parametrize("with_backup", [True, False])
@pytest.mark.parametrize("table", ["changes", "revisions"])
def test_work_done_since_the_backup_is_saved_from_the_damaged_file(tmp_path, table, with_backup):
    old = work(tmp_path)
    with serving(model(), data_dir=tmp_path) as api:
        project = api("POST", "projects", 201, json={"name": "系列"})
        api("PATCH", f"glossaries/{project['glossary']}", json={"put": [{"source": "ルカ", "target": "露卡"}]})
        new = api.translated(["ルカだ。", "雨だ。"], project="系列")
        api.send("PUT", f"jobs/{old}/source", ["序だ。", *book(50)])
        api.wait(old)
        seen = api("PUT", f"jobs/{old}/segments/9/edit", json={"text": "后来的"})
        api("PUT", f"jobs/{new}/segments/1/edit", json={"text": "下雨了。"})
        expected = [api.download(job) for job in (old, new)]
    if not with_backup:
        shutil.rmtree(tmp_path / "backups")
    spoil_table(tmp_path, table)
    doctor(tmp_path, yes=True)

    backend = model()
    with serving(backend, data_dir=tmp_path) as api:
        for job in (old, new):
            api("POST", f"jobs/{job}/resume")
            api.wait(job)
        assert [api.download(job) for job in (old, new)] == expected and lines_sent(backend) == []
        assert api("GET", "jobs", query_string={"project": "系列"})["total"] == 1
        assert api.segments(old)[9]["revision"] > seen["revision"]


def test_a_store_that_is_in_use_is_not_moved(tmp_path):
    work(tmp_path)
    spoil_table(tmp_path, "outputs")
    with closing(Workspace(tmp_path)) as workspace:
        workspace.jobs.listing()
        with pytest.raises(StoreError, match="in use"):
            doctor(tmp_path, yes=True)
    assert not list(tmp_path.glob("jobs.damaged*"))
