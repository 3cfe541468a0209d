"""A translation with a project's glossary, rules, corrections and memory, for tools that repeat themselves."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from sakura.api.generation.replies import Service
from sakura.api.generation.translation import Translation, Work, is_source
from sakura.errors import SakuraError
from sakura.i18n import msg
from sakura.jobs.parts.memory import model_key
from sakura.jobs.workspace import Workspace
from sakura.translate import Line
from sakura.translate.parallel import BatchRunner, Finished
from sakura.translate.task import Task

log = logging.getLogger(__name__)


class ProjectTranslation(Translation):
    """Lines that the project knows need no engine, so they come back even while one is loading."""

    def __init__(
        self, service: Service, text: str | Sequence[str], target: str | None, workspace: Workspace, project: str
    ) -> None:
        super().__init__(service, text, target)
        self._memory, self._project = workspace.memory, workspace.projects.named(project).id
        self._new: list[Finished] = []
        texts = [*self.sources, text] if isinstance(text, str) else self.sources
        self._recipe = self._memory.recipe(self._project, texts)
        self.translator = self._recipe.translator(self.translator)
        model = model_key(plan.model) if (plan := service.engine.plan) else None
        self._known = self._memory.lookup(self._project, self._recipe, model, texts)
        # A game's message of several lines is one segment of its job, and was corrected as one.
        if isinstance(text, str) and (whole := self._known.pop()) is not None:
            self.sources, self._line_ends, self._known = [text], [""], [whole]

    def remember(self) -> None:
        """Store the model's lines. It may wait for the store, so it is for after the reply."""
        try:
            for lines, model in self._new:
                self._memory.remember(self._project, self._recipe, model_key(model), lines.values())
        except SakuraError as error:
            log.warning(msg("The translation was not remembered. {cause}", cause=error))

    def _work(self, drafts: bool) -> Work:
        yield {index: Line(self.sources[index], text) for index, text in enumerate(self._known) if text is not None}
        if not (missing := [index for index, text in enumerate(self._known) if text is None]):
            return
        task = Task.of(self.translator, [self.sources[index] for index in missing])
        task = replace(task, translations=list(self._known), positions=[[index] for index in missing])
        with closing(BatchRunner(self._engine, task, self._cancelled).as_request()) as steps:
            for step in steps:
                if isinstance(step, Finished):
                    self._new.append(step)
                    yield {missing[place]: self._finish(line) for place, line in step.lines.items()}
                else:
                    yield step

    def _finish(self, line: Line) -> Line:
        return line if is_source(line) else line._replace(text=self._recipe.finish(line.source, line.text))
