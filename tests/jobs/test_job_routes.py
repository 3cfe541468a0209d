import json
from urllib.parse import quote

import pytest

from sakura.errors import GenerationFailed
from tests.jobs.helpers import asked, book, chinese, lines_sent, model, serving, text_of, translating
from tests.support.scripted import wait_until


def slow(**options):
    return model(delay=0.05, slots=1, **options)


def test_an_upload_is_translated_and_downloaded_in_every_form():
    with serving(model()) as api:
        job = api.wait(api.upload(["门が开く。", "", "◇◆", "　猫が来た。"]))
        assert (job["segments"], job["pending"], job["characters"], job["characters_done"]) == (2, 0, 10, 10)
        assert api.download(job["id"]) == chinese("门が开く。\n\n◇◆\n　猫が来た。\n")
        assert api.download(job["id"], bilingual="true").startswith("门が开く。\n" + chinese("门が开く。\n\n"))
        assert api.download(job["id"], traditional="true").startswith("門")
        assert [found["id"] for found in api("GET", "jobs")["data"]] == [job["id"]]
        api("DELETE", f"jobs/{job['id']}", 204)
        api("GET", f"jobs/{job['id']}", 404)


def test_a_running_job_shows_its_speed_and_can_be_read_and_edited():
    with serving(slow(), text_length=10) as api:
        job = api.upload(book(40))
        progress = wait_until(lambda: (found := api("GET", f"jobs/{job}"))["seconds_left"] and found)
        assert progress["state"] == "running"
        assert 0 < progress["characters_done"] < progress["characters"]
        assert progress["characters_per_second"] > 0
        first, *_, last = api.segments(job)
        assert (first["text"], last["state"]) == (chinese(book(1)[0]), "pending")
        api("PUT", f"jobs/{job}/segments/39/edit", json={"text": "最后"})
        api.wait(job)
        assert api.download(job).endswith("最后\n")


@pytest.mark.parametrize(("action", "state"), [("pause", "paused"), ("cancel", "cancelled")])
def test_stopping_frees_the_engine_and_resuming_does_only_the_rest(action, state):
    backend = slow()
    with serving(backend, text_length=10) as api:
        job = api.upload(book(20))
        wait_until(lambda: api("GET", f"jobs/{job}")["pending"] < 18)
        backend.gate.clear()
        assert api("POST", f"jobs/{job}/{action}")["state"] == state
        wait_until(lambda: not backend.open_streams)
        done = {segment["source"] for segment in api.segments(job) if segment["text"]}
        backend.calls.clear()
        backend.delay = 0
        backend.gate.set()
        api("POST", f"jobs/{job}/resume")
        api.wait(job)
        assert done and not done & set(lines_sent(backend))
        assert api.download(job) == chinese(text_of(book(20)))


def test_a_job_goes_on_when_the_server_starts_again():
    with serving(slow(), text_length=10) as api:
        job, held = api.upload(book(30)), api.upload(["待て。"], paused="true")
        wait_until(lambda: api("GET", f"jobs/{job}")["pending"] < 28)
    backend = model()
    with serving(backend) as api:
        api.wait(job)
        assert api.download(job) == chinese(text_of(book(30)))
        assert 0 < len(lines_sent(backend)) < 28
        assert api("GET", f"jobs/{held}")["state"] == "paused"


def test_a_job_waits_through_an_outage_and_can_be_paused_meanwhile():
    backend = slow()
    with serving(backend, text_length=10) as api:
        job = api.upload(book(20))
        wait_until(lambda: backend.calls)
        backend.dead = True
        assert api.wait(job, "waiting")["message"]
        api("POST", f"jobs/{job}/pause")
        queued = api("POST", f"jobs/{job}/resume")
        assert queued["state"] == "queued" and queued["message"]
        backend.dead, backend.delay = False, 0
        assert api.wait(job)["untranslated"] == 0
        assert api.download(job) == chinese(text_of(book(20)))


def test_a_job_that_is_deleted_while_it_runs_stops_and_the_next_starts():
    backend = slow()
    with serving(backend, text_length=10) as api:
        doomed, following = api.upload(book(1000)), api.upload(["次だ。"])
        wait_until(lambda: backend.calls)
        api("DELETE", f"jobs/{doomed}", 204)
        api.wait(following)
        assert len(backend.calls) < 200


def test_a_bad_line_is_listed_and_resume_tries_it_again():
    broken = True

    def reply(prompt, sampling):
        return GenerationFailed("No.") if broken and "第3の" in asked(prompt) else translating(prompt)

    with serving(model(reply)) as api:
        job = api.wait(api.upload(book(6)))
        assert (job["untranslated"], job["doubtful"], job["pending"]) == (1, 0, 0)
        for query in ({"show": "warnings"}, {"show": "untranslated"}, {"warning": "failed"}):
            assert [(found["place"], found["text"]) for found in api.segments(job["id"], **query)] == [("line 4", None)]
        assert api.segments(job["id"], warning="loop") == []
        api("POST", f"jobs/{job['id']}/segments/3/retranslate", 502)
        broken = False
        api("POST", f"jobs/{job['id']}/resume")
        assert api.wait(job["id"])["untranslated"] == 0


def test_segments_are_paged_and_searched_as_plain_text():
    with serving(model()) as api:
        job = api.translated([*book(250), "100%の_Power'だ"])
        assert [found["index"] for found in api.segments(job, offset=248, limit=2)] == [248, 249]
        page = api("GET", f"jobs/{job}/segments", query_string={"search": "第24", "offset": 1, "limit": 2})
        assert (page["total"], [found["index"] for found in page["data"]]) == (11, [240, 241])
        for search in ("%", "_power'", chinese("だ")):
            assert [found["index"] for found in api.segments(job, search=search)] == [250]


def test_an_edit_outranks_a_retranslation_until_it_is_taken_back():
    backend = model()
    with serving(backend) as api:
        job = api.translated(book(3))
        line = f"jobs/{job}/segments/1"
        assert api("PUT", f"{line}/edit", json={"text": "我的译文"})["state"] == "edited"
        backend.replies = ["第一个早晨到了。"]
        again = api("POST", f"{line}/retranslate")
        assert (again["text"], again["translation"]) == ("我的译文", "第一个早晨到了。")
        assert chinese(book(1)[0]) in backend.calls[-1][0]
        assert [found["index"] for found in api.segments(job, show="edited")] == [1]
        assert api("DELETE", f"{line}/edit")["text"] == "第一个早晨到了。"
        api("PUT", f"jobs/{job}/segments/{10**30}/edit", 404, json={"text": "x"})


def test_taking_back_the_edit_of_a_line_that_the_model_never_saw_has_it_translated():
    backend = model()
    with serving(backend) as api:
        job = api.upload(book(2), paused="true")
        api("PUT", f"jobs/{job}/segments/0/edit", json={"text": "我的"})
        api("POST", f"jobs/{job}/resume")
        api.wait(job)
        assert lines_sent(backend) == book(2)[1:]
        api("DELETE", f"jobs/{job}/segments/0/edit")
        api.wait(job)
        assert api.download(job) == chinese(text_of(book(2)))


def test_replace_previews_and_then_edits():
    with serving(model()) as api:
        job = api.translated(["猫が来た。", "犬だ。", "猫と猫.*"])
        request = {"find": "猫", "replace": r"\1虎"}
        preview = api("POST", f"jobs/{job}/replace", json=request)
        assert [(found["index"], found["after"]) for found in preview["data"]] == [
            (0, chinese(r"\1虎が来た。")),
            (2, chinese(r"\1虎と\1虎.*")),
        ]
        assert "虎" not in api.download(job)
        assert api("POST", f"jobs/{job}/replace", json=request | {"apply": True, "skip": [0]})["total"] == 1
        assert api.download(job) == chinese("猫が来た。\n犬だ。\n\\1虎と\\1虎.*\n")


def test_a_replacement_that_would_swell_a_job_is_refused():
    with serving(model()) as api:
        job = api.translated(["猫だ。"])
        api("PUT", f"jobs/{job}/segments/0/edit", json={"text": "猫" * 20_000})
        request = {"find": "猫", "replace": "虎" * 1000, "apply": True}
        assert "10,000,000" in api("POST", f"jobs/{job}/replace", 400, json=request)["detail"]
        assert api.download(job) == "猫" * 20_000 + "\n"


def test_a_new_edition_keeps_edits_and_costs_only_its_changes():
    backend = model()
    with serving(backend) as api:
        job = api.translated(book(10))
        api("PUT", f"jobs/{job}/segments/5/edit", json={"text": "我的"})
        backend.calls.clear()
        api.send("PUT", f"jobs/{job}/source", ["前書きだ。", *book(10)], "second.txt")
        assert api.wait(job)["name"] == "second.txt"
        assert lines_sent(backend) == ["前書きだ。"]
        assert api.download(job).split("\n")[6] == "我的"


def test_a_speaker_is_spelt_the_same_in_tags_and_text():
    script = [{"name": "ルカ", "message": "行こう。"}, {"name": "私", "message": "ルカ、私も行く。"}]

    def reply(prompt, sampling):
        return "露卡\n我" if asked(prompt) == "ルカ\n私" else translating(prompt)

    with serving(model(reply)) as api:
        job = api.translated(json.dumps(script).encode(), "script.json")
        assert json.loads(api.download(job)) == [
            {"name": "露卡", "message": chinese("行こう。")},
            {"name": "我", "message": chinese("露卡、私も行く。")},
        ]


def test_a_deleted_jobs_lines_stay_in_memory_unless_they_are_to_be_forgotten():
    backend = model()
    with serving(backend) as api:
        for query, requests in (("", 1), ("?forget=true", 1), ("", 2)):
            api("DELETE", f"jobs/{api.translated(book(3))}{query}", 204)
            assert len(backend.calls) == requests


def test_the_uploads_options_and_the_servers_rules_are_honoured(tmp_path, write):
    with serving(model(), rules=write(tmp_path / "rules.txt", ["after 話 => 话"])) as api:
        job = api.translated("第一話①だ\n".encode("cp932"), encoding="cp932")
        assert api.download(job) == chinese("第一话①だ\n")


@pytest.mark.parametrize(
    ("name", "fields", "status", "words"),
    [
        ("book.pdf", {}, 422, ".pdf"),
        ("book.epub", {}, 422, "book.epub"),
        ("book.txt", {"encoding": "klingon"}, 400, "encoding"),
        ("book.txt", {"glossary": "none"}, 404, "no glossary"),
        ("book.txt", {"glosary": "x"}, 400, "glosary"),
    ],
)
def test_a_bad_upload_names_its_cause_and_leaves_no_job(name, fields, status, words):
    with serving(model()) as api:
        assert words in api.send("POST", "jobs", book(1), name, status, **fields)["detail"]
        assert api("GET", "jobs")["data"] == []


def test_an_encoding_that_yields_half_a_character_is_refused():
    with serving(model()) as api:
        assert "utf-7" in api.send("POST", "jobs", b"+MEI-+2AA-", status=422, encoding="utf-7")["detail"]


def test_an_upload_needs_a_file_within_the_limit(monkeypatch):
    monkeypatch.setattr("sakura.api.workspace.jobs.MAX_FILE_BYTES", 1 << 20)
    with serving(model()) as api:
        assert "multipart" in api("POST", "jobs", 400, json={})["detail"]
        api.send("POST", "jobs", b"a" * (3 << 20), status=413)


def test_a_file_name_stays_text_in_the_header():
    with serving(model()) as api:
        job = api.translated(book(1), "../../猫; a=<b> 100%.TXT")
        headers = api.client.get(f"/v1/jobs/{job}/download").headers
        assert headers["Content-Disposition"].endswith("filename*=UTF-8''" + quote("猫; a=<b> 100%_translated.TXT"))
        assert headers["Content-Type"] == "application/octet-stream"


def test_a_damaged_store_fails_the_job_routes_alone(tmp_path):
    (tmp_path / "jobs.sqlite3").write_bytes(b"not a database" * 100)
    with serving(model(), data_dir=tmp_path) as api:
        assert str(tmp_path / "jobs.sqlite3") in api("GET", "jobs", 500)["detail"]
        api("POST", "completions", json={"prompt": "翻译成中文：朝"})
