"""Install, compare and remove the GPU engine, for a server that is running."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property

from sakura.bench.compare import SECONDS, check_comparable, compare
from sakura.errors import Conflict, SetupError
from sakura.i18n import Text, msg, sentences
from sakura.infers.child import install
from sakura.infers.child.comparisons import Comparison, recall
from sakura.infers.child.environment import Environment
from sakura.infers.child.fit import suits_model, torch_build
from sakura.infers.registry import make_plan
from sakura.infers.supervisor import State
from sakura.models.gguf.identify import is_gguf
from sakura.settings import Settings
from sakura.switcher import Switcher
from sakura.switcher.tasks import GPU_ENGINE, Task


class GpuEngine:
    def __init__(self, switcher: Switcher) -> None:
        self._switcher = switcher
        self._suits: dict[str, bool] = {}

    @cached_property
    def build(self) -> str | None:
        """That of torch for this card, if the engine runs on it."""
        with suppress(SetupError):
            return torch_build(self._switcher.hardware)
        return None

    @property
    def comparison(self) -> Comparison | None:
        """That of the present model."""
        settings = self._switcher.settings.model_copy(update={"model_name_or_path": self._model_path()})
        return recall(settings, self._switcher.hardware)

    @property
    def suits_model(self) -> bool:
        """Whether the present model is one that the engine could run on this card."""
        path, plan = self._model_path(), self._switcher.engine.plan
        if not (path and plan and self.build):
            return False
        if path not in self._suits:
            self._suits[path] = suits_model(self._switcher.settings_for(path), plan.model, self._switcher.hardware)
        return self._suits[path]

    def install(self) -> Task:
        """Start installing it. The present model serves meanwhile, and the engines are then compared on it."""
        settings = self._switcher.settings
        if Environment(settings).installed:
            raise Conflict(msg("The GPU engine is installed already."))
        with _as_conflict():
            build = self.build or torch_build(self._switcher.hardware)
        task = self._switcher.begin(GPU_ENGINE, "install")

        def work() -> None:
            install.install(settings, task.report, build, lambda: task.enter("unpack"))
            if self.suits_model and (loaded := self._model_settings()):
                self._compare(task, loaded)

        return task.start(work)

    def compare(self) -> Task:
        """Start comparing the engines on the present model, which is away meanwhile."""
        if (settings := self._model_settings()) is None:
            raise Conflict(msg("The engines are compared on a GGUF model, and none is loaded. Load one first."))
        with _as_conflict():
            check_comparable(settings)
        task = self._switcher.begin(GPU_ENGINE, "compare")
        return task.start(lambda: self._compare(task, settings))

    def remove(self) -> Task:
        """Start deleting it. A model that runs on it goes back to llama.cpp."""
        engine, settings = self._switcher.engine, self._model_settings()
        running = engine.plan and engine.plan.engine == "transformers" and engine.state is not State.FAILED
        in_use = running and Environment(self._switcher.settings).installed
        if in_use and (settings is None or settings.transformers):
            raise Conflict(msg("The present model needs the GPU engine. Switch to a GGUF model on llama.cpp first."))
        task = self._switcher.begin(GPU_ENGINE, "remove")

        def work() -> None:
            with ExitStack() as stack:
                if in_use and settings:
                    stack.enter_context(self._model_away(task, settings, msg("The GPU engine is being removed.")))
                install.remove(self._switcher.settings)

        return task.start(work)

    def _compare(self, task: Task, settings: Settings) -> None:
        task.enter("compare")
        with self._model_away(task, settings, msg("The engines are being compared, which takes a few minutes.")):
            compare(settings, SECONDS, lambda: task.cancelling)

    @contextmanager
    def _model_away(self, task: Task, settings: Settings, why: Text) -> Iterator[None]:
        """Afterwards it is loaded on whichever engine is then its default."""
        engine = self._switcher.engine
        previous = engine.plan
        assert previous
        engine.unload(sentences(why, msg("Try again shortly.")))
        try:
            yield
            plan = make_plan(settings)
        except BaseException:
            engine.load(previous)
            raise
        task.enter("load")
        engine.load(plan)

    def _model_path(self) -> str | None:
        """That of the present model, if it is a GGUF file on this machine."""
        plan = self._switcher.engine.plan
        return str(plan.model.path) if plan and is_gguf(str(plan.model.path)) else None

    def _model_settings(self) -> Settings | None:
        return self._switcher.settings_for(path) if (path := self._model_path()) else None


@contextmanager
def _as_conflict() -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        raise Conflict(error.message) from error
