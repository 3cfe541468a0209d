"""/v1/games: a game's text comes in as a zip, and its patch goes out as one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Annotated, Any

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import Field

from sakura.api.http.bodies import Strict, json_body, query_string
from sakura.api.http.uploads import FILE, Upload, attachment, upload_body, zipped
from sakura.api.openapi import JSON, answers, returns
from sakura.api.workspace.scopes import author
from sakura.formats import MAX_FILE_BYTES
from sakura.formats.account import tally
from sakura.games.detection import ENGINES
from sakura.games.fonts import MAX_FONT_BYTES, Fonts, parse_font
from sakura.games.patch import Result
from sakura.games.renpy.listing import LISTER, lister
from sakura.games.upload import needs, unzipped
from sakura.i18n import msg
from sakura.jobs.parts.games import Game
from sakura.jobs.workspace import Workspace
from sakura.settings import Settings
from sakura.settings.files import Encoding

_KEEP_SPEAKERS = "keep speakers"  # untranslated: a rule
_MAX_LISTING_BYTES = 32 << 20


class GameListing(Strict):
    names: list[Annotated[str, Field(max_length=1000)]] = Field(
        description="Of all the files, with `/` between folders."
    )


class NewGame(Strict):
    project: str | None = Field(None, description="The id of the project that gets this version. Default: a new one.")
    encoding: Encoding = Field(None, description="Of the scripts. Default: detected.")
    keep_speakers: bool = Field(False, description="Leave speakers' names as they are, by a rule of the project.")
    paused: bool = Field(False, description="Wait for `resume`, as when names are to be reviewed first.")


class PatchForm(Strict):
    traditional: bool = False


@dataclass(frozen=True)
class GameSummary:
    project: str
    engine: str
    engine_name: str
    title: str
    files: int
    unreadable: Sequence[str]


def routes(workspace: Workspace, settings: Settings) -> Blueprint:
    blueprint = Blueprint("games", __name__, url_prefix="/v1/games")
    fonts = Fonts(settings)

    def patched(project: str, form: PatchForm) -> Result:
        workspace.games.get(project)
        with workspace.jobs.parsing:
            font = workspace.games.font(project) or fonts.best()
            return workspace.games.patch(project, font, traditional=form.traditional)

    @blueprint.get("")
    @returns(list[GameSummary])
    def listing() -> ResponseReturnValue:
        """List the projects that are games."""
        return {"data": list(map(_described, workspace.games.listing()))}

    @blueprint.post("/files")
    @returns(None, engine=str, files=list[str], marks=list[str])
    @json_body(GameListing, _MAX_LISTING_BYTES)
    def files(body: GameListing) -> ResponseReturnValue:
        """Say which of a game's files to upload. Those under `marks` may be sent empty."""
        needed = needs(body.names, msg("The folder"))
        return {"engine": needed.engine.id, "files": needed.files, "marks": needed.marks}

    @blueprint.get("/renpy-lister")
    @answers(200, FILE)
    def renpy_lister() -> ResponseReturnValue:
        """Download the script with which an archived Ren'Py game lists its own text, when its player starts it."""
        return attachment(LISTER, lister())

    @blueprint.post("")
    @answers(201, JSON)
    @returns(GameSummary)
    @upload_body(NewGame, MAX_FILE_BYTES)
    def create(file: Upload, form: NewGame) -> ResponseReturnValue:
        """Upload a zip of a game, or of its text files, to translate."""
        recipe = replace(workspace.recipe, encoding=form.encoding or workspace.recipe.encoding)
        with workspace.jobs.parsing:
            engine, game_files = unzipped(file.read(), file.name, recipe.encoding)
            survey = engine.survey(game_files)
            name = PurePath(file.name).stem[:190]
            project = workspace.projects.get(form.project or workspace.games.project_for(name, engine, survey.title))
            if form.keep_speakers and _KEEP_SPEAKERS not in project.rules.splitlines():
                workspace.projects.change(project.id, rules=f"{project.rules}\n{_KEEP_SPEAKERS}".lstrip())
            game = workspace.games.add(
                project.id, engine, game_files, survey, recipe, paused=form.paused, author=author()
            )
        return _described(game), 201, {"Location": f"/v1/projects/{project.id}"}

    @blueprint.get("/<project>/report")
    @returns(None, font=str | None, notices=list[dict[str, Any]], omissions=list[dict[str, Any]])
    @query_string(PatchForm)
    def report(project: str, query: PatchForm) -> ResponseReturnValue:
        """Get the patch's font and warnings, and the Japanese that it leaves, with the reasons."""
        result = patched(project, query)
        notices = [notice._asdict() for notice in result.patch.notices]
        return {"font": result.font or None, "notices": notices, "omissions": tally(result.omissions)}

    @blueprint.get("/<project>/patch")
    @answers(200, FILE)
    @query_string(PatchForm)
    def patch(project: str, query: PatchForm) -> ResponseReturnValue:
        """Download the changed files as a zip, to unpack over a copy of the game."""
        data = zipped(patched(project, query).patch.files)
        return attachment(f"{workspace.projects.get(project).name}_patch.zip", data)

    @blueprint.put("/<project>/font")
    @returns(None, font=str)
    @upload_body(Strict, MAX_FONT_BYTES)
    def set_font(project: str, file: Upload, form: Strict) -> ResponseReturnValue:
        """Upload the font that the patch sets."""
        workspace.games.get(project)
        font = parse_font(file.read(), file.name)
        workspace.games.set_font(project, font)
        return {"font": font.family}

    @blueprint.post("/<project>/font/download")
    @returns(None, font=str)
    def fetch_font(project: str) -> ResponseReturnValue:
        """Have the server download Noto Sans SC, and set it as the font."""
        workspace.games.get(project)
        font = fonts.fetch(lambda done, total: None)
        workspace.games.set_font(project, font)
        return {"font": font.family}

    return blueprint


def _described(game: Game) -> dict[str, Any]:
    name = ENGINES[game.engine].name
    return vars(GameSummary(game.project, game.engine, name, game.title, len(game.files), game.problems))
