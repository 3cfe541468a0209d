"""Get a model and its engine and load it, for a server that is already listening."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sakura.errors import BadRequest, Cancelled, SakuraError
from sakura.infers.llamacpp.install import install
from sakura.infers.llamacpp.program import find_program
from sakura.infers.registry import chosen_backend, make_plan
from sakura.infers.supervisor import State, Supervisor
from sakura.models.choice import Choice, is_remote
from sakura.models.download import Report
from sakura.models.gguf import is_gguf
from sakura.models.hub import Source
from sakura.models.library import Library, Stored
from sakura.models.releases import find_releases
from sakura.settings import Settings
from sakura.settings.base import flag_of
from sakura.utils.hardware import Hardware, detect
from sakura.utils.paths import with_home

log = logging.getLogger(__name__)

LLAMACPP = "llama.cpp"

Step = Literal["install", "download", "load"]

_HARDWARE_AGE = 5.0
_OF_ONE_MODEL = (
    "model_version",
    "revision",
    "use_gptq_model",
    "use_awq_model",
    "quantization",
    "llama_cpp",
    "lora_modules",
    "trust_remote_code",
)


class Conflict(SakuraError):
    status = 409
    code = "conflict"


class UnknownModel(BadRequest):
    status = 404
    code = "model_not_found"


@dataclass
class Task:
    """The one piece of work under way, or the last one."""

    name: str
    """The model that it is for, or llama.cpp."""
    step: Step
    state: Literal["running", "done", "cancelled", "failed"] = "running"
    done: int = 0
    total: int = 0
    """The bytes of the present step; zero until they are known."""
    error: str | None = None
    cancelling: bool = False
    show: Report = lambda done, total: None
    """Tells the terminal of the progress."""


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
        self._lock = threading.Lock()
        self._hardware, self._looked = detect(), time.monotonic()

    @property
    def hardware(self) -> Hardware:
        """As it was when no model of ours was in it, since the next model takes that one's place."""
        if self.engine.state in (State.NONE, State.FAILED) and time.monotonic() - self._looked > _HARDWARE_AGE:
            self._hardware, self._looked = detect(), time.monotonic()
        return self._hardware

    def loadable(self) -> list[Stored]:
        """What a request may name: the releases, and what the user put in the model folder."""
        return [model for model in self.library.stored() if model.ours or model.release]

    def load(self, name: str, download: bool, mirror: bool) -> Task:
        """Start switching to a model. Only with `download` is it, or llama.cpp, fetched when missing."""
        if is_remote(self.settings):
            raise Conflict("This server uses another program's model. Start it without --upstream or --ollama.")
        stored = next((model for model in self.loadable() if model.name == name and model.complete), None)
        if stored:
            source, path = None, stored.path
        else:
            source = self._source(name, mirror)
            path = self.library.path_of(source)
        choice = Choice(self._settings_for(str(path)), source)
        missing = [name] * (source is not None) + [LLAMACPP] * lacks_llamacpp(choice.settings)
        if missing and not download:
            raise Conflict(f'{" and ".join(missing)} must be downloaded first. To agree, send "download": true.')
        task = self._begin(name, "install" if LLAMACPP in missing else "download" if missing else "load")
        return self._in_background(task, lambda: self._get_and_load(task, choice))

    def load_choice(self, choice: Choice, show: Report) -> None:
        """The same for the command line's model, once the user has agreed. It blocks, and raises its failure."""
        task = self._begin(choice.name, "load")
        self._first = choice.settings
        task.show = show
        with self._finishing(task):
            self._get_and_load(task, choice)

    def download(self, name: str, mirror: bool) -> Task:
        source = self._source(name, mirror)
        if any(model.release == source.release and model.complete for model in self.loadable()):
            raise Conflict(f"{source.name} is on disk already.")
        task = self._begin(source.name, "download")
        return self._in_background(task, lambda: self._pull(task, source))

    def install(self) -> Task:
        task = self._begin(LLAMACPP, "install")
        return self._in_background(task, lambda: self._install(task))

    def cancel(self) -> None:
        """Stop a download, keeping what has arrived."""
        task = self.task
        if task and task.state == "running":
            if task.step == "load":
                raise Conflict(f"{task.name} is loading, which cannot be stopped. Wait, and then choose another.")
            task.cancelling = True

    def remove(self, name: str) -> None:
        model = next((model for model in self.loadable() if model.name == name), None)
        if model is None:
            raise UnknownModel("There is no model of that name on disk. See GET /v1/library.", "name")
        with self._lock:
            plan, task = self.engine.plan, self.task
            serving = plan and plan.model.path == model.path and self.engine.state is not State.FAILED
            if serving or (task and task.state == "running" and task.name == name):
                raise Conflict(f"{name} is in use. Switch to another model, or cancel its download, first.")
            try:
                self.library.remove(model)
            except SakuraError as error:
                raise Conflict(str(error)) from error

    def _source(self, name: str, mirror: bool) -> Source:
        release = next((release for release in find_releases(name) if release.name == name), None)
        if release is None:
            raise UnknownModel(
                "That is the name of neither a released model nor one in the model folder. See GET /v1/library.", "name"
            )
        return Source.of(release, mirror=mirror)

    def _settings_for(self, path: str) -> Settings:
        """The server's settings, less those that spoke of its first model or of another backend."""
        if self._first and with_home(self._first.model_name_or_path or "").resolve() == Path(path).resolve():
            return self._first
        fields = Settings.model_fields
        dropped = [*_OF_ONE_MODEL]
        if self.settings.vllm and is_gguf(path):
            dropped += ["vllm", "engine_args"]
        if self.settings.model_name_or_path:  # Clients choose their prompt by the name, which was that model's.
            dropped.append("served_model_name")
        defaults = {name: fields[name].default for name in dropped}
        settings = self.settings.model_copy(update=defaults | {"model_name_or_path": path})
        backend = chosen_backend(settings)
        dropped = [name for name, field in fields.items() if backend not in (flag_of(field).backends or [backend])]
        return settings.model_copy(update={name: fields[name].default for name in dropped})

    def _get_and_load(self, task: Task, choice: Choice) -> None:
        if lacks_llamacpp(choice.settings):
            self._install(task)
        if choice.download:
            self._pull(task, choice.download)
        if task.cancelling:
            raise Cancelled("The download was cancelled.")
        task.step, task.done, task.total = "load", 0, 0
        plan = make_plan(choice.settings)
        previous = self.engine.plan if self.engine.state is State.READY else None
        try:
            self.engine.load(plan)
        except SakuraError:
            if previous:
                log.warning("%s did not load, so %s is loaded again", task.name, previous.model.id)
                with suppress(SakuraError):
                    self.engine.load(previous)
            raise
        if plan.model.path:
            self.library.note_used(plan.model.path)

    def _install(self, task: Task) -> None:
        task.step = "install"
        with self._progress(task, LLAMACPP) as report:
            install(self.settings, report)

    def _pull(self, task: Task, source: Source) -> None:
        task.step = "download"
        with self._progress(task, source.name) as report:
            self.library.pull(source, report)

    @contextmanager
    def _progress(self, task: Task, label: str) -> Iterator[Report]:
        task.done = task.total = 0
        log.info("Downloading %s", label)
        with self.engine.downloading(label):

            def report(done: int, total: int) -> None:
                if task.cancelling:
                    raise Cancelled("The download was cancelled.")
                task.done, task.total = done, total
                task.show(done, total)

            yield report

    def _begin(self, name: str, step: Step) -> Task:
        with self._lock:
            if self.task and self.task.state == "running":
                raise Conflict(f"The server is busy with {self.task.name}. Wait for that, or cancel it.")
            self.task = Task(name, step)
            return self.task

    def _in_background(self, task: Task, work: Callable[[], None]) -> Task:
        def run() -> None:
            with suppress(Exception), self._finishing(task):
                work()
            if task.error:
                log.error("%s", task.error)

        threading.Thread(target=run, name="library", daemon=True).start()
        return task

    @contextmanager
    def _finishing(self, task: Task) -> Iterator[None]:
        try:
            yield
        except (Cancelled, KeyboardInterrupt):
            task.state = "cancelled"
            raise
        except SakuraError as error:
            task.error, task.state = str(error), "failed"
            raise
        except Exception:
            log.exception("Getting or loading %s failed unexpectedly", task.name)
            task.error, task.state = "The server failed unexpectedly. Its log has the cause.", "failed"
            raise
        task.state = "done"
