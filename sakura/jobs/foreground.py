"""What the commands and the Python API do with a model and the store, while their user waits."""

import os
from collections.abc import Callable, Generator, Sequence
from functools import cached_property
from pathlib import Path

from sakura.games.fonts import Fonts
from sakura.i18n import Text
from sakura.infers.on_demand import OnDemandEngine
from sakura.infers.plan import Plan
from sakura.infers.supervisor import Supervisor
from sakura.jobs.disk.file_jobs import FileJobs, FileResult
from sakura.jobs.disk.files import translate_targets
from sakura.jobs.disk.game_jobs import GameJobs, GameOptions
from sakura.jobs.disk.targets import Target, find_targets
from sakura.jobs.exchange.disk import originals_in
from sakura.jobs.parts.memory import DEFAULT_PROJECT
from sakura.jobs.recipe import Recipe
from sakura.jobs.renderings import rendered
from sakura.jobs.waiting import Progress, Waiter
from sakura.jobs.workspace import Workspace
from sakura.names.corpus import Corpus
from sakura.names.proposal import Proposal
from sakura.settings import Settings
from sakura.translate import Translator
from sakura.translate.parallel import BatchRunner
from sakura.translate.task import Task
from sakura.utils.paths import with_home


class Foreground:
    """Reads the glossary and the rules at once, and checks and loads the model only when it is needed."""

    def __init__(self, settings: Settings, engine: Supervisor, make_plan: Callable[[], Plan]) -> None:
        self.recipe = recipe = Recipe.from_settings(settings)
        self.workspace = Workspace(settings.data_folder, recipe)
        self._project_name = settings.project
        self._fonts = Fonts(settings)
        self._engine = OnDemandEngine(engine, make_plan)
        self._model_named = bool(settings.model_name_or_path or settings.upstream)
        self._translator = Translator(
            glossary=recipe.glossary, rules=recipe.rules, text_length=settings.text_length, guard=recipe.guard
        )
        inputs = (settings.glossary, settings.rules, settings.config, settings.data_folder)
        self._not_sources = [with_home(path) for path in inputs if path]

    @cached_property
    def project(self) -> str:
        """The id of the project that the settings name."""
        return self.workspace.projects.named(self._project_name).id if self._project_name else DEFAULT_PROJECT

    def translate_text(self, text: str) -> str:
        texts = text.split("\n")
        recipe = self.workspace.memory.recipe(self.project, texts) if self._project_name else self.recipe
        steps = BatchRunner(self._engine.loaded(), Task.of(recipe.translator(self._translator), texts)).in_background()
        lines = sorted(item for step in steps for item in step.lines.items())
        return "\n".join(
            line.text if line.text == line.source and line.untranslated else recipe.finish(line.source, line.text)
            for _, line in lines
        )

    def waiter(self, fresh: bool, report: Callable[[Progress], None]) -> Waiter:
        """Runs jobs of the caller's choice."""
        return Waiter(self.workspace, self._engine, self._translator, self._model_named, fresh, report)

    def translate_files(
        self,
        paths: Sequence[Path],
        output: str | None = None,
        *,
        bilingual: bool = False,
        traditional: bool = False,
        fresh: bool = False,
        report: Callable[[Progress], None] = lambda progress: None,
        game_options: GameOptions | None = None,
        foreign: Callable[[Sequence[Target]], None] = lambda targets: None,
    ) -> Generator[FileResult, None, None]:
        """An `output` that ends in a separator is a folder, even for one file.

        `foreign` is first told of the targets whose outputs are files that we did not write.
        """
        jobs = FileJobs(self.workspace, self.project, bilingual, traditional, fresh)
        games = GameJobs(jobs, game_options or GameOptions(find_font=self._fonts.best))
        targets = find_targets(
            [with_home(path) for path in paths],
            with_home(output) if output else None,
            lambda path: games.is_copy(path) if path.is_dir() else jobs.is_output(path),
            self._not_sources,
            into_folder=bool(output and output.endswith(("/", os.sep))),
        )
        games.check(targets)
        if replaced := list(filter(jobs.is_foreign, targets)):
            foreign(replaced)
        waiter = self.waiter(fresh, report)
        yield from translate_targets(jobs, [target for target in targets if not target.game], waiter)
        yield from (games.translate(target, waiter) for target in targets if target.game)

    def corpus(self, paths: Sequence[Path], skipped: Path) -> tuple[Corpus, list[Text]]:
        """The text of some files, folders and games, and what could not be read."""
        corpus, problems = Corpus(), list[Text]()
        recipe, avoided = self.workspace.exchange.reading_recipe(self.project), [skipped, *self._not_sources]
        is_output = FileJobs(self.workspace, self.project).is_output
        for path in paths:
            for original in originals_in(with_home(path), recipe, avoided, is_output, problems.append):
                corpus.add(original.document)
        return corpus, problems

    def render_names(self, proposals: Sequence[Proposal], recipe: Recipe) -> list[Proposal]:
        return rendered(self.workspace.memory, self.project, self._engine.loaded(), self._translator, recipe, proposals)

    def close(self) -> None:
        try:
            self._engine.supervisor.close()
        finally:
            self.workspace.close()
