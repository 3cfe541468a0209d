"""llama.cpp and the GPU engine, scripted, behind the real checks and plans."""

import threading
from types import SimpleNamespace

from sakura.errors import SetupError
from sakura.infers.child import comparisons, environment, fit, launch
from sakura.infers.llamacpp import fallback
from sakura.infers.llamacpp import launch as llama_launch
from sakura.models.gguf.identify import read_gguf
from sakura.types import Chunk
from tests.models.machines import machine
from tests.support.scripted import Scripted


def script_engines(monkeypatch):
    """The one that is `faster` counts a million tokens for each reply, so no clock decides.

    Those that are `broken` do not load, and one that `dies` fails its first request.
    """
    world = SimpleNamespace(faster="transformers", broken=set(), dies=set(), tuned=True, hardware=machine(12))
    world.settings, world.most_at_once, opened = {}, 0, []

    def open_engine(name, settings):
        world.settings[name] = settings
        if name in world.broken:
            raise SetupError("It is broken.")
        backend = Scripted([Chunk("好", 10**6 if name == world.faster else 1)], slots=2, delay=0.002)
        backend.tuned, backend.dead = world.tuned and name == "transformers", name in world.dies
        opened.append(backend)
        world.most_at_once = max(world.most_at_once, sum(not one.dead for one in opened))
        return backend

    def examine(settings, problems):
        return read_gguf(settings.model_name_or_path, None, problems)

    monkeypatch.setattr(launch, "ChildBackend", lambda command, settings: open_engine("transformers", settings))
    monkeypatch.setattr(fallback, "start", lambda settings, model: open_engine("llamacpp", settings))
    monkeypatch.setattr(llama_launch, "examine", examine)
    for module in ("sakura.switcher", "sakura.api.library"):
        monkeypatch.setattr(f"{module}.find_program", lambda settings: "found")
    for module in (environment.__name__, "sakura.infers.registry"):
        monkeypatch.setattr(f"{module}.has_own_torch", lambda: True)
    monkeypatch.setattr(environment, "has_own_cuda", lambda: True)
    monkeypatch.setattr(fit, "nvidia_levels", lambda: [(591, 8.9)])
    for module in (comparisons.__name__, launch.__name__, "sakura.switcher", "sakura.infers.child.install"):
        monkeypatch.setattr(f"{module}.detect", lambda: world.hardware)
    return world


def script_installation(monkeypatch):
    """A light install, on which the download lasts for as long as the returned gate is clear."""
    gate = threading.Event()

    def install(settings, report, build, unpacking):
        private = environment.Environment(settings)
        private.python.parent.mkdir(parents=True, exist_ok=True)
        while not gate.wait(0.02):
            report(2**30, 3 * 2**30)
        unpacking()
        private.python.touch()
        private.mark_installed()

    gate.set()
    monkeypatch.setattr("sakura.infers.child.install.install", install)
    monkeypatch.setattr(environment, "has_own_cuda", lambda: False)
    monkeypatch.setattr("sakura.switcher.gpu.SECONDS", 0)
    return gate
