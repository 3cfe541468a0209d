"""The choice of mirrors, which is kept in the data folder so that it has to be made only once."""

import logging

from sakura.i18n import msg, recognized
from sakura.settings import Settings

log = logging.getLogger(__name__)


def choose_mirrors(settings: Settings, mainland_china: bool) -> Settings:
    """Remember the choice, and return settings that follow it and any later one."""
    marker = settings.china_marker
    try:
        if mainland_china:
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
        else:
            marker.unlink(missing_ok=True)
    except OSError as error:
        log.warning(
            msg(
                "The choice of mirrors holds for this run only: {path} cannot be written ({cause}).",
                path=marker,
                cause=recognized(error.strerror),
            )
        )
        return settings.model_copy(update={"mainland_china": mainland_china})
    return settings.without(["mainland_china"])
