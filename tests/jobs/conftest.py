import logging
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest

from sakura.cli import main
from sakura.cli.shared import first_run
from sakura.infers.plan import Plan
from tests.jobs.helpers import model, serving, translating
from tests.support.scripted import scripted_model


class Command:
    """Runs `sakura` in this process, over a new scripted engine each time."""

    def __init__(self, capsys):
        self._capsys = capsys
        self.reply, self.model, self.slots = translating, scripted_model(), 4
        self.backend = model()
        self.loads = 0

    def plan(self, settings):
        def load():
            self.loads += 1
            return self.backend

        return Plan(self.model, "scripted", load, settings.max_concurrency)

    def __call__(self, *words, status=0, named=True):
        self.backend, self.loads = model(self.reply, slots=self.slots), 0
        returned = main([*map(str, words), *(["--upstream", "http://scripted.invalid"] if named else [])])
        out, err = self._capsys.readouterr()
        assert returned == status, out + err
        return SimpleNamespace(out=out, err=err)


@pytest.fixture
def sakura(tmp_path, monkeypatch, capsys):
    folder = tmp_path / "My Books" / "翻译"
    folder.mkdir(parents=True)
    monkeypatch.chdir(folder)
    command = Command(capsys)
    monkeypatch.setattr("sakura.infers.registry.make_plan", command.plan)
    monkeypatch.setattr(first_run, "prepare", lambda settings: settings)
    monkeypatch.setattr("sakura.runtime._trial_translation", lambda session: None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.getLogger("sakura"), "level", logging.NOTSET)
    return command


@pytest.fixture
def write():
    def write(name, lines, encoding="utf-8"):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("".join(line + "\n" for line in lines).encode(encoding))
        return path

    return write


@pytest.fixture
def backend():
    return model()


@pytest.fixture
def api(backend):
    with serving(backend) as api:
        yield api
