"""What several engines say alike."""

import sys
from collections.abc import Iterable

from sakura.i18n import Text, join, msg, sentences

STOPPED = msg("The engine has been stopped.")
STOPPED_MIDWAY = msg("The engine was stopped before the reply was complete.")
EMPTY_PROMPT = msg("The prompt is empty. Send some text.")
TRY_AGAIN = msg("Try again shortly.")
INSTALL_GPU_ENGINE = msg("Run `sakura engine install gpu`.").on_page(
    msg("On the Model page, press Remove the GPU engine, and then Install and compare.")
)
_DID_NOT_LOAD = msg(
    "Check that it is a Sakura model. If it is, close programs that use the graphics card and press Try again."
)


def did_not_load(cause: Text) -> Text:
    """For an engine that ends as it starts. The terminal has its log, but the page has only this message."""
    return cause.on_page(sentences(cause, _DID_NOT_LOAD))


def with_output(headline: Text, program: str, lines: Iterable[str]) -> Text:
    """The first line is for clients. The program's last lines of output follow it, for the log."""
    return join("\n", [headline, *(f"  {program}: {line}" for line in lines)])


def missing_dll_fix() -> Text | None:
    """Windows does not come with the libraries that the engines are built against."""
    fix = msg("If a DLL is missing, install Microsoft's Visual C++ Redistributable.")
    return fix if sys.platform == "win32" else None
