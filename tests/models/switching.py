"""Model switches with real downloads from the mock hub. Installing and starting an engine are scripted."""

import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from sakura import switcher as switching
from sakura.api import library
from sakura.errors import SetupError
from sakura.infers.llamacpp.fallback import WrongBuild
from sakura.infers.plan import Plan
from sakura.switcher.gpu import GpuEngine
from sakura.switcher.tasks import GPU_ENGINE
from tests.jobs.helpers import model
from tests.support.scripted import scripted_model


def script_switches(monkeypatch, installed):
    """Notes the settings that are `planned`, and whether llama.cpp is `installed`.

    A file that holds `broken` passes the checks and fails to load, as does any while there are `wrong_builds`.
    A load lasts for as long as the `gate` is clear.
    """
    world = SimpleNamespace(planned=[], installed=installed, wrong_builds=0, gate=threading.Event())
    world.gate.set()

    def make_plan(settings):
        path = Path(settings.model_name_or_path)
        world.planned.append(settings)

        def open_engine():
            world.gate.wait()
            if path.is_file() and path.read_bytes() == b"broken":
                raise SetupError("It does not fit.")
            if world.wrong_builds:
                world.wrong_builds, world.installed = world.wrong_builds - 1, False
                raise WrongBuild("It has no code for this card.")
            return model()

        return Plan(replace(scripted_model(name=path.stem), path=path), "scripted", open_engine)

    def install(settings, report):
        report(1, 2)
        world.installed = True

    monkeypatch.setattr(switching, "make_plan", make_plan)
    monkeypatch.setattr(switching, "install", install)
    for action in ("install", "compare"):  # tests/child has these in full.
        monkeypatch.setattr(
            GpuEngine, action, lambda gpu: gpu._switcher.begin(GPU_ENGINE, "compare").start(lambda: None)
        )
    for module in (library, switching):
        monkeypatch.setattr(module, "find_program", lambda settings: "found" if world.installed else None)
    return world
