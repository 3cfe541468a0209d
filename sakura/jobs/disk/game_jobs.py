"""A game's folder on disk as a project: enter it in the store, translate it, and write its copy or its patch."""

import logging
from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from sakura.errors import FileError, SetupError
from sakura.formats.account import Omission, Reason, tally
from sakura.formats.places import worded
from sakura.games.copy import Copy, check_output
from sakura.games.detection import Packed, engine_of
from sakura.games.engine import Engine, GameFiles, Survey
from sakura.games.folder import read_game
from sakura.games.fonts import Font
from sakura.games.patch import Result
from sakura.games.renpy.engine import Archived
from sakura.games.renpy.listing import LISTING_FILE, launcher, make_listing
from sakura.i18n import Text, join, msg, sentences
from sakura.jobs.disk.file_jobs import FileJobs, FileResult
from sakura.jobs.disk.outputs import write_atomically
from sakura.jobs.disk.readback import user_name
from sakura.jobs.disk.sources import identity, storable
from sakura.jobs.disk.targets import Target
from sakura.jobs.parts.games import Game
from sakura.jobs.parts.parsed import ParsedDocuments, keeping_documents
from sakura.jobs.store.projects import DEFAULT_PROJECT
from sakura.jobs.waiting import JOB_ERRORS, Waiter

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class GameOptions:
    patch: bool = False
    """Write only the changed files."""
    font: Font | None = None
    """It is stored with the project, for later runs too."""
    required: bool = False
    """Whether the user has asked for anything here, so that it is a mistake if no source is a game."""
    find_font: Callable[[], Font | None] = lambda: None
    """Called if the project has no font."""
    may_run: Callable[[Path], bool] = lambda launcher: False
    """Asks whether an archived game's own engine may be run."""
    localize: Callable[[Text], str] = str
    """Words the report that is written beside the copy."""


class GameJobs:
    """Unless `jobs` are for a named project, each game gets one of its own."""

    def __init__(self, jobs: FileJobs, options: GameOptions) -> None:
        self.workspace, self.options, self._jobs = jobs.workspace, options, jobs
        self._project = None if jobs.project == DEFAULT_PROJECT else jobs.project

    def is_copy(self, folder: Path) -> bool:
        return any(self.workspace.games.is_copy(_copy_key(folder, patch)) for patch in (False, True))

    def check(self, targets: Sequence[Target]) -> None:
        """Refuse the options that these sources cannot honour."""
        count = sum(target.game is not None for target in targets)
        if self.options.required and not count and not any(target.problem for target in targets):
            raise SetupError(msg("--patch, --font and --run_game are for a game's folder, and no source is one."))
        if count and self._jobs.bilingual:
            raise SetupError(msg("A game's windows have no room for two languages. Leave out --bilingual."))
        if count > 1 and self._project:
            raise SetupError(
                msg("A project holds one game, and the sources have {count}. Leave out --project.", count=count)
            )

    def enter(
        self, folder: Path, found: Engine | Packed, scratch: Path, parsed: ParsedDocuments | None = None
    ) -> tuple[Game, GameFiles]:
        """Store the game, with its jobs paused. `scratch` is a folder with room for a copy of it."""
        engine, games = engine_of(str(folder), found), self.workspace.games
        try:
            files, survey = self._surveyed(folder, engine, scratch)
        except FileError as error:
            raise FileError(join(": ", [folder, error.message]), reason=error.reason) from error
        origin = identity(folder)
        project = self._project or games.project_for(storable(folder.resolve().name), engine, survey.title, origin)
        recipe, author = self.workspace.recipe, user_name()
        return games.add(
            project, engine, files, survey, recipe, origin=origin, paused=True, author=author, parsed=parsed
        ), files

    def translate(self, target: Target, waiter: Waiter) -> FileResult:
        try:
            if target.problem:
                raise FileError(target.problem)
            assert target.game
            with keeping_documents(self.workspace.store) as parsed:
                return self._translate(target.source, target.game, target.output, waiter, parsed)
        except JOB_ERRORS as error:
            return FileResult(target.source, error=error.message)

    def _translate(
        self, folder: Path, found: Engine | Packed, output: Path, waiter: Waiter, parsed: ParsedDocuments
    ) -> FileResult:
        check_output(folder, output)
        game, files = self.enter(folder, found, output.resolve().parent, parsed)
        games, name = self.workspace.games, self.workspace.projects.get(game.project).name
        log.info(
            msg(
                "{folder} is a game for {engine}. Its {count} files of text are in the project {project}.",
                folder=folder,
                engine=found.name,
                count=len(game.files),
                project=name,
            )
        )
        if self.options.font:
            games.set_font(game.project, self.options.font)
        # Any question is asked before the long wait.
        font = self.options.font or games.font(game.project) or self.options.find_font()
        problems = game.problems + self._run(game, waiter)

        result = games.patch(game.project, font, traditional=self._jobs.traditional, parsed=parsed)
        self._write(game, folder, output, [] if self.options.patch else files.names, result)
        _report(output, result, self.options.localize)
        current = set(game.files)
        doubtful = self.workspace.segments.page(project=game.project, show="warnings").data
        return FileResult(
            folder,
            output,
            sentences(*problems) or None,
            segments=sum(job.segments for job in self.workspace.jobs.listing(game.project) if job.name in current),
            doubtful=tuple(
                replace(line, place=f"{line.file}, {line.place}") for line in doubtful if line.file in current
            ),
            omissions=tuple(tally(result.omissions)),
        )

    def _surveyed(self, folder: Path, engine: Engine, scratch: Path) -> tuple[GameFiles, Survey]:
        files = read_game(folder, engine, self.workspace.recipe.encoding)
        try:
            return files, engine.survey(files)
        except Archived:
            if not self.options.may_run(launcher(folder)):
                raise
        listing = {LISTING_FILE: make_listing(folder, scratch)}
        files = engine.unpacked(replace(files, data=ChainMap(listing, files.data)))  # type: ignore[arg-type]
        return files, engine.survey(files)

    def _run(self, game: Game, waiter: Waiter) -> list[Text]:
        """Why any of its files is not finished."""
        jobs = self.workspace.jobs
        names = {job: name for name, job in self.workspace.games.jobs(game).items()}
        sizes = {job.id: job.characters for job in jobs.listing(game.project)}
        if not any(sizes[job] for job in names):
            log.warning(msg("The game has no Japanese to translate. It may be in another language, or packed."))
        ends = waiter.run(
            {job: sizes[job] for job in names},
            lambda job, model: jobs.take(job, model, fresh=waiter.fresh),
            names.__getitem__,
        )
        with closing(ends):
            return list(dict.fromkeys(problem for _, problem in ends if problem))

    def _write(self, game: Game, folder: Path, output: Path, unchanged: Iterable[str], result: Result) -> None:
        key = _copy_key(output, self.options.patch)
        copy = Copy(folder, output, self.workspace.games.copy_record(game.project, key))
        try:
            copy.update(unchanged, result.patch.files)
        finally:
            self.workspace.games.set_copy_record(game.project, key, copy.record)
        log.info(
            msg(
                "{output}: {changed} files translated or added, {copied} copied",
                output=output,
                changed=len(result.patch.files),
                copied=copy.copied,
            )
        )


def _copy_key(output: Path, patch: bool) -> str:
    """A patch has a record of its own, so that writing one into a full copy takes nothing out of that."""
    return identity(output) + " (patch)" * patch


def _report(output: Path, result: Result, localize: Callable[[Text], str]) -> None:
    """The whole list of what was kept goes beside the copy, since it is no part of the game."""
    if result.font:
        log.info(msg("The game's font is now {font}.", font=result.font))
    for notice in result.patch.notices:
        if notice.code != "unreadable_file":  # That is the result's error.
            log.warning(notice.message)
    if result.omissions:
        path = output.resolve().with_name(f"{output.resolve().name}.report.txt")
        write_atomically(path, _listed(result.omissions, localize).encode("utf-8-sig", "replace"))
        log.info(msg("The Japanese that was kept is listed in {path}.", path=path))


def _listed(omissions: list[Omission], localize: Callable[[Text], str]) -> str:
    opening = [
        msg("The Japanese that is not translated, by its reason. Each line has a place, a tab, and the text."),
        msg("To have one translated, add `translate TEXT` to the project's rules or to a file given with --rules."),
        msg("To have another text kept, add `keep TEXT`."),
    ]
    lines = list(map(localize, opening))
    order = list(Reason)
    for reason, group in groupby(
        sorted(omissions, key=lambda item: order.index(item.reason)), lambda item: item.reason
    ):
        listed = [f"{localize(worded(place))}\t{' '.join(text.split())}" for _, place, text in group]
        count = f"{len(listed):,}"
        heading = (
            msg("Kept: {reason} ({count})", reason=reason.label, count=count)
            if reason.action == "kept"
            else msg("Dropped: {reason} ({count})", reason=reason.label, count=count)
        )
        lines += "", f"# {localize(heading)}", *listed
    return "\n".join([*lines, ""])
