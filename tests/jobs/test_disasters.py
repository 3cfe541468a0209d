"""Real processes, killed, starved of disk, cut off from their engine, and run side by side."""

import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pytest

from sakura.errors import EngineDown
from sakura.jobs.workspace import Workspace
from tests.jobs.helpers import asked, book, chinese, lines_sent, model, read, text_of, translating
from tests.support.programs import ROOT, running
from tests.support.scripted import scripted_server
from tests.support.systems import needs_stop_signal

LINES = book(120)
WHOLE = chinese(text_of(LINES))


class Scene:
    """A book, and a scripted server on which the line numbered `stuck_at` hangs until `release`."""

    def __init__(self, folder):
        self.folder, self.output = folder, folder / "a_translated.txt"
        (folder / "a.txt").write_text(text_of(LINES), encoding="utf-8")
        self.stuck_at, self.release = None, threading.Event()
        self.backend = model(self._reply, slots=1)

    def _reply(self, prompt, sampling):
        if self.stuck_at and LINES[self.stuck_at] in asked(prompt):
            self.release.wait(120)
        return translating(prompt)

    def command(self, *sources):
        flags = ["--upstream", self.url, "--text_length", 40, "--data_dir", self.folder / "store"]
        return running([sys.executable, ROOT / "translate_novel.py", *(sources or [self.folder / "a.txt"]), *flags])

    def stored(self):
        with closing(Workspace(self.folder / "store")) as workspace:
            found = [segment for job in workspace.jobs.listing() for segment in workspace.segments.page(job.id).data]
        return {segment.source for segment in found if segment.state == "done"}

    def sent(self):
        return [line for line in lines_sent(self.backend) if line.startswith("第")]

    @contextmanager
    def stuck_halfway(self, *words):
        self.stuck_at = 60
        with self.command(*words) as process:
            process.wait_for(lambda: LINES[60] in self.sent())
            process.wait_for(
                lambda: self.stored() == set(self.sent()) - set(asked(self.backend.calls[-1][0]).split("\n"))
            )
            yield process

    def finishes_the_rest(self):
        done = self.stored()
        assert 0 < len(done) < len(LINES) and not self.output.exists()
        self.release.set()
        self.backend.calls.clear()
        with self.command() as process:
            assert process.popen.wait(120) == 0, process.log
        assert set(self.sent()) == set(LINES) - done
        assert read(self.output) == WHOLE


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path)
    with scripted_server(scene.backend, guard=False) as scene.url:
        try:
            yield scene
        finally:
            scene.release.set()


def test_kill_9_loses_no_finished_batch(scene):
    with scene.stuck_halfway() as process:
        process.popen.kill()
        process.popen.wait()
    scene.finishes_the_rest()


@needs_stop_signal
def test_a_request_to_stop_is_obeyed_at_once(scene):
    with scene.stuck_halfway() as process:
        assert process.stop() == 130
        assert "run the same command" in process.log and "Traceback" not in process.log
    scene.finishes_the_rest()


@needs_stop_signal
def test_a_fresh_run_that_is_stopped_does_not_advise_starting_afresh_again(scene):
    with scene.stuck_halfway(scene.folder / "a.txt", "--fresh") as process:
        process.stop()
        assert "run the same command without --fresh" in process.log
    scene.finishes_the_rest()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit a running process's writes")
def test_a_disk_that_takes_no_more_stops_the_job_with_its_work_kept(scene):
    with scene.stuck_halfway() as process:
        psutil.Process(process.popen.pid).rlimit(psutil.RLIMIT_FSIZE, (8192, 8192))  # Room for the log alone.
        assert process.popen.wait(120) == 1, process.log
        assert str(scene.folder / "store") in process.log and "Free some space" in process.log
        assert "Traceback" not in process.log
    scene.finishes_the_rest()


def test_a_job_waits_through_an_outage(scene):
    with scene.stuck_halfway() as process:
        scene.backend.dead = True
        scene.release.set()
        with closing(Workspace(scene.folder / "store")) as workspace:
            process.wait_for(lambda: workspace.jobs.listing()[0].state == "waiting", 60)
        scene.backend.dead = False
        assert process.popen.wait(120) == 0, process.log
    assert read(scene.output) == WHOLE


def test_two_commands_share_the_store_and_never_the_same_work(scene):
    other = scene.folder / "b.txt"
    other.write_text("雨だ。\n", encoding="utf-8")
    with scene.stuck_halfway() as first, scene.command(scene.folder / "a.txt", other) as second:
        second.wait_for(lambda: "Loading" in second.log)
        scene.release.set()
        assert (first.popen.wait(120), second.popen.wait(120)) == (0, 0), first.log + second.log
    assert sorted(scene.sent()) == sorted(LINES)
    assert (read(scene.output), read(scene.folder / "b_translated.txt")) == (WHOLE, chinese("雨だ。\n"))
    assert not list(scene.folder.glob("*.bak"))


def test_an_engine_that_fails_for_good_stops_the_job_with_its_work_kept(sakura, write, monkeypatch):
    def give_up(engine, cancelled):
        if sakura.backend.dead:
            raise EngineDown("It died three times.")

    monkeypatch.setattr("sakura.infers.supervisor.Supervisor.wait_ready", give_up)
    write("a.txt", book(20))
    sakura.slots = 1
    sakura.reply = lambda prompt, _: sakura.backend.crash() if "第10の" in asked(prompt) else translating(prompt)
    assert "three times. The work so far is kept" in sakura("translate", "a.txt", "--text_length", 10, status=1).err
    sakura.reply = translating
    sakura("translate", "a.txt")
    assert lines_sent(sakura.backend) == book(20)[10:]


def test_an_output_that_cannot_be_written_leaves_the_old_one_whole(sakura, write, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    write("a.txt", ["朝だ。"])
    sakura("translate", "a.txt")
    write("a.txt", ["朝だ。", "夜だ。"])
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        assert "No space left" in sakura("translate", "a.txt", status=1).err
    assert (read("a_translated.txt"), len(list(Path().iterdir()))) == (chinese("朝だ。\n"), 2)
    sakura("translate", "a.txt")
    assert (read("a_translated.txt"), sakura.loads) == (chinese("朝だ。\n夜だ。\n"), 0)
