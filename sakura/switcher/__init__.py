"""Get a model and its engine and load it, for a server that is already listening."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from sakura.errors import BadRequest, Conflict, SakuraError, SetupError
from sakura.i18n import listed, msg, sentences
from sakura.infers.llamacpp.fallback import WrongBuild
from sakura.infers.llamacpp.install import install
from sakura.infers.llamacpp.program import find_program
from sakura.infers.plan import Plan
from sakura.infers.registry import chosen_backend, foreign_settings, make_plan
from sakura.infers.supervisor import State, Supervisor
from sakura.models.choice import Choice, choose, is_remote
from sakura.models.downloads.files import Report
from sakura.models.downloads.hub import HubModel
from sakura.models.gguf.identify import is_gguf
from sakura.models.library import Library, Stored, damage, stored_at
from sakura.models.releases import find_releases
from sakura.settings import Settings
from sakura.settings.remembered import choose_mirrors
from sakura.switcher.tasks import Step, Task
from sakura.utils.hardware import Hardware, detect
from sakura.utils.paths import with_home

log = logging.getLogger(__name__)

LLAMACPP = "llama.cpp"

_HARDWARE_AGE = 5.0
_SEE_LIBRARY = msg("See GET /v1/library.").on_page(msg("Reload the page, and choose one under Models."))
_OF_ONE_MODEL = (
    "model_version",
    "revision",
    "use_gptq_model",
    "use_awq_model",
    "quantization",
    "lora_modules",
    "trust_remote_code",
)


class UnknownModel(BadRequest):
    status = 404
    code = "model_not_found"


def lacks_llamacpp(settings: Settings) -> bool:
    """Whether the model needs llama-server, and the user has neither got one nor said where it is."""
    return chosen_backend(settings) == "llamacpp" and not settings.llama_server and find_program(settings) is None


class Switcher:
    """Runs one task at a time, for the terminal and the page alike."""

    def __init__(self, engine: Supervisor, settings: Settings) -> None:
        self.engine, self.settings = engine, settings
        self.library = Library(settings.data_folder)
        self.task: Task | None = None
        self._first: Settings | None = None
        """Those of the command line's model, which gets its own flags back when it is loaded again."""
        self._replaced: Plan | None = None
        """The model that is loaded again if the one that is now loading fails."""
        self._lock = threading.Lock()
        self._hardware, self._looked = detect(), time.monotonic()
        if not is_remote(settings):
            with suppress(OSError):  # The page tells users to put their files there.
                self.library.folder.mkdir(parents=True, exist_ok=True)
            with suppress(SetupError):
                self._first = choose(settings, self.library).settings if settings.model_name_or_path else None

    @property
    def hardware(self) -> Hardware:
        """As it was when no model of ours was in it, since the next model takes that one's place."""
        if self.engine.state in (State.NONE, State.FAILED) and time.monotonic() - self._looked > _HARDWARE_AGE:
            self._hardware, self._looked = detect(), time.monotonic()
        return self._hardware

    def loadable(self) -> list[Stored]:
        """What a request may name: the releases, what is in the model folder, and the command line's model."""
        models = [model for model in self.library.stored() if model.ours or model.release]
        if (first := self._first_model()) and not any(_same(first.path, model.path) for model in models):
            taken = {model.name for model in models}
            names = (first.release and first.release.name, first.name, str(first.path))
            models.append(replace(first, name=next(name for name in names if name and name not in taken)))
        return models

    def load(self, name: str, download: bool, mirror: bool, unverified: bool = False) -> Task:
        """Start switching to a model. Only with `download` is it, or llama.cpp, fetched when missing or damaged."""
        if is_remote(self.settings):
            cause = msg("This server uses another program's model.")
            fix = msg("Start it without --upstream or --ollama.").on_page(msg("Switch the model in that program."))
            raise Conflict(sentences(cause, fix))
        stored = next((model for model in self.loadable() if model.name == name and model.complete), None)
        if stored and not (download and find_releases(name) and damage(stored)):
            source, path = None, stored.path
        else:
            source = self._source(name, mirror)
            path = self.library.path_of(source)
        choice = Choice(self.settings_for(str(path)), source)
        missing = [name] * (source is not None) + [LLAMACPP] * lacks_llamacpp(choice.settings)
        if missing and not download:
            fix = msg('To agree, send "download": true.').on_page(msg("Press Download and use."))
            raise Conflict(sentences(msg("{names} must be downloaded first.", names=listed(missing)), fix))
        task = self.begin(name, "install" if LLAMACPP in missing else "download" if missing else "load")
        return task.start(lambda: self._get_and_load(task, choice, unverified))

    def load_choice(self, choice: Choice, show: Report, unverified: bool = False) -> None:
        """The same for the command line's model, once the user has agreed. It blocks, and raises its failure."""
        task = self.begin(choice.name, "load")
        self._first = choice.settings
        task.show = show
        with task.finishing():
            self._get_and_load(task, choice, unverified)

    def download(self, name: str, mirror: bool) -> Task:
        source = self._source(name, mirror)
        if any(model.release == source.release and model.complete and not damage(model) for model in self.loadable()):
            raise Conflict(msg("{name} is on disk already.", name=source.name))
        task = self.begin(source.name, "download")
        return task.start(lambda: self._pull(task, source))

    def install(self) -> Task:
        task = self.begin(LLAMACPP, "install")
        return task.start(lambda: self._install(task, unverified=False))

    def choose_mirrors(self, mainland_china: bool) -> None:
        """It holds from the next download on."""
        self.settings = choose_mirrors(self.settings, mainland_china)

    def begin(self, name: str, step: Step) -> Task:
        with self._lock:
            if self.task and self.task.state == "running":
                raise Conflict(
                    msg("The server is busy with {name}. Wait for that, or cancel it.", name=self.task.title)
                )
            self.task = Task(name, step)
            return self.task

    def cancel(self) -> None:
        """Stop a download, keeping what has arrived, or a comparison."""
        task = self.task
        if task and task.state == "running":
            if task.step in ("load", "remove"):
                raise Conflict(
                    msg("The server is busy with {name}, which cannot be stopped now. Wait for it.", name=task.title)
                )
            task.cancelling = True

    def remove(self, name: str) -> None:
        model = next((model for model in self.loadable() if model.name == name), None)
        if model is None:
            raise UnknownModel(sentences(msg("There is no model of that name on disk."), _SEE_LIBRARY), "name")
        with self._lock:
            present = None if self.engine.state is State.FAILED else self.engine.plan
            serving = any(plan and plan.model.path == model.path for plan in (present, self._replaced))
            task = self.task
            if serving or (task and task.state == "running" and task.name == name):
                raise Conflict(
                    msg("{name} is in use. Switch to another model, or cancel its download, first.", name=name)
                )
            try:
                self.library.remove(model)
            except SakuraError as error:
                raise Conflict(error.message) from error

    def _source(self, name: str, mirror: bool) -> HubModel:
        release = next((release for release in find_releases(name) if release.name == name), None)
        if release is None:
            cause = msg("That is the name of neither a released model nor one in the model folder.")
            raise UnknownModel(sentences(cause, _SEE_LIBRARY), "name")
        return HubModel.of(release, mirror=mirror)

    def settings_for(self, path: str) -> Settings:
        """The server's settings, less those that spoke of its first model or of another backend."""
        if self._first and (first := self._first_model()) and _same(first.path, Path(path)):
            return self._first
        dropped = [*_OF_ONE_MODEL]
        if self.settings.vllm and is_gguf(path):
            dropped += ["vllm", "engine_args"]
        if not is_gguf(path):
            dropped.append("llama_cpp")
        if self.settings.model_name_or_path:  # Clients choose their prompt by the name, which was that model's.
            dropped.append("served_model_name")
        settings = self.settings.without(dropped).model_copy(update={"model_name_or_path": path})
        return settings.without(foreign_settings(chosen_backend(settings)))

    def _first_model(self) -> Stored | None:
        name = self._first.model_name_or_path if self._first else None
        if name and os.path.exists(path := with_home(name)):  # noqa: PTH110
            return stored_at(path.resolve() if path.name in ("", "..") else path.absolute())
        if (
            name and HubModel.parse(name) and not is_gguf(name)
        ):  # An engine finds such a checkpoint on the hub by itself.
            return Stored(name, Path(name), (), 0, ours=False)
        return None

    def _get_and_load(self, task: Task, choice: Choice, unverified: bool) -> None:
        if installs := lacks_llamacpp(choice.settings):
            self._install(task, unverified)
        if choice.download:
            self._pull(task, choice.download)
        task.raise_if_cancelled()
        task.enter("load")
        try:
            self._load(task, choice.settings)
        except WrongBuild as error:
            if not (installs or self.settings.yes):
                raise
            log.warning(error.message)
            self._get_and_load(task, Choice(choice.settings), unverified)
        except SetupError:
            if damage(stored_at(Path(choice.settings.model_name_or_path or "").absolute())):
                task.reason = "incomplete"
            raise

    def _load(self, task: Task, settings: Settings) -> None:
        plan = make_plan(settings)
        with self._lock:
            self._replaced = previous = self.engine.plan if self.engine.state is State.READY else None
        try:
            self.engine.load(plan)
        except SakuraError:
            if previous:
                log.warning(
                    msg(
                        "{name} did not load, so {previous} is loaded again",
                        name=task.title,
                        previous=previous.model.id,
                    )
                )
                with suppress(SakuraError):
                    self.engine.load(previous)
            raise
        finally:
            self._replaced = None
        if plan.model.path:
            self.library.note_used(plan.model.path)

    def _install(self, task: Task, unverified: bool) -> None:
        settings = self.settings.model_copy(update={"allow_unverified": True} if unverified else {})
        self._fetch(task, "install", LLAMACPP, partial(install, settings))

    def _pull(self, task: Task, source: HubModel) -> None:
        self._fetch(task, "download", source.name, partial(self.library.pull, source.via(self.settings)))

    def _fetch(self, task: Task, step: Step, label: str, work: Callable[[Report], object]) -> None:
        task.enter(step)
        with self.engine.downloading(label):
            work(task.report)


def _same(one: Path, other: Path) -> bool:
    return one.resolve() == other.resolve()
