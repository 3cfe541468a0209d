"""Start llama-server, passing over an installed build that turns out to have no code for the card."""

import logging
import re

from sakura.errors import SetupError
from sakura.i18n import msg, sentences
from sakura.infers.llamacpp.backend import LlamaCppBackend
from sakura.infers.llamacpp.program import find_program, installs_folder, require_program, rule_out
from sakura.models.identity import Model
from sakura.settings import Settings

log = logging.getLogger(__name__)

_WRONG_BUILD = re.compile(
    "no kernel image|unsupported toolchain|no device code compatible|driver version is insufficient"
    "|ErrorIncompatibleDriver|ErrorFeatureNotPresent|ErrorExtensionNotPresent"
)


class WrongBuild(SetupError):
    """No build that is installed runs on this card, but `install` will now fetch another."""

    code = "wrong_build"


def start(settings: Settings, model: Model) -> LlamaCppBackend:
    home = require_program(settings).parent
    try:
        return LlamaCppBackend(settings, model)
    except SetupError as error:
        ours = not settings.llama_server and home.parent == installs_folder(settings).absolute()
        if not (ours and (sign := _WRONG_BUILD.search(str(error)))):
            raise
        rule_out(home)
        words = msg(
            "llama.cpp's {build} build cannot run on this card with its driver ({sign}).", build=home.name, sign=sign[0]
        )
        if (other := find_program(settings)) is None:
            fix = msg("Run `sakura engine install`, which now fetches the next best.")
            raise WrongBuild(sentences(words, fix.on_page(msg("Press Try again, which downloads another.")))) from error
        log.warning(sentences(words, msg("{program} is used instead.", program=other)))
    return start(settings, model)
