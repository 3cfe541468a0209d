"""Put the parts together, for the commands and the Python API alike."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from sakura.errors import SakuraError, SetupError
from sakura.i18n import msg
from sakura.infers.registry import make_plan
from sakura.infers.session import Session
from sakura.infers.supervisor import Supervisor
from sakura.settings import Settings

log = logging.getLogger(__name__)

_TRIAL = "私は猫が好きです。"


def new_engine(settings: Settings) -> Supervisor:
    """A supervisor with nothing loaded yet."""
    return Supervisor(_trial_translation, settings.max_queue)


@contextmanager
def loaded_engine(settings: Settings) -> Iterator[Supervisor]:
    """Check and load the model that the settings name, for as long as the block runs."""
    plan = make_plan(settings)
    with closing(new_engine(settings)) as engine:
        engine.load(plan)
        yield engine


def _trial_translation(session: Session) -> None:
    """Some engines start cleanly and die at the first request, and all are slow on it."""
    profile = session.model.profile
    prompt = profile.chat.render(profile.prompt.messages(_TRIAL))
    try:
        reply = session.complete(prompt, replace(profile.sampling, max_tokens=16))
    except SakuraError as error:
        raise SetupError(msg("The model loaded, but failed its trial translation. {cause}", cause=error)) from error
    log.info("Trial translation: %s -> %r", _TRIAL, reply.text)
