"""KiriKiri with KAG, unpacked."""

from sakura.errors import FileError
from sakura.formats.account import Notice
from sakura.formats.games import javascript
from sakura.formats.games.kag.scenario import for_kirikiri
from sakura.games.engine import GameFiles, Patch, Survey
from sakura.games.fonts import Font
from sakura.games.kag import CONFIG, USER_FACE, Kag
from sakura.i18n import msg, sentences

_SCRAMBLED = b"\xfe\xfe"
_COMPILED = b"TJS2"


class KiriKiri(Kag):
    id = "kirikiri"
    name = "KiriKiri"
    text_files = r".*\.(?:ks|tjs)"
    support_files = r"(?:.*/)?Config\.tjs"

    def survey(self, files: GameFiles) -> Survey:
        scenarios = self.matching(r".*\.ks", files.data)
        scrambled = next((name for name in scenarios if files.data[name].startswith(_SCRAMBLED)), None)
        if scrambled or not scenarios:
            cause = (
                msg("This is a KiriKiri game, but {name} is scrambled.", name=scrambled)
                if scrambled
                else msg("This is a KiriKiri game, but it has no .ks scenario that is not packed or compiled.")
            )
            fix = msg(
                "Unpack and descramble it with GARbro or KirikiriTools, "
                "or export its text with VNTextPatch and translate those files."
            )
            raise FileError(
                sentences(cause, fix),
                reason="encrypted_game",
            )
        readable = {name: data for name, data in files.data.items() if not data.startswith((_SCRAMBLED, _COMPILED))}
        survey = super().survey(GameFiles(files.names, readable, files.encoding))
        notices = []
        if archives := ", ".join(self.matching(r"[^/]*\.xp3", files.names)):
            message = msg(
                "The text inside {files} is not translated, and the engine may prefer an archive to "
                "the loose files. If the copy stays Japanese, pack the changed files as the next patch.xp3.",
                files=archives,
            )
            notices.append(Notice("game_archives", message, {"files": archives}))
        if any("mappfont" in files.text(name) for name in scenarios):
            message = msg(
                "The game draws text from prerendered fonts (mappfont), which lack Chinese. Remove those tags."
            )
            notices.append(Notice("prerendered_font", message, {}))
        return survey._replace(notices=tuple(notices))

    def set_font(self, font: Font, patch: Patch) -> bool:
        config = patch.find(CONFIG)
        if not config or patch.support[config].startswith((_SCRAMBLED, _COMPILED)):
            return False
        text, found = USER_FACE.subn(lambda line: f'{line[1]}"{javascript.escape(font.family)}"', patch.text(config))
        if not found:
            return False
        patch.files |= {config: for_kirikiri(text), font.file: font.data}
        message = msg(
            "KiriKiri uses installed fonts only. A player who lacks {family} has to install {file}.",
            family=font.family,
            file=font.file,
        )
        patch.notices.append(Notice("install_font", message, {"family": font.family, "file": font.file}))
        return True
