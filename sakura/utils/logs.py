"""Set up logging for a command."""

import atexit
import json
import logging
import re
import sys
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import cache
from logging.handlers import QueueHandler, QueueListener
from queue import SimpleQueue

from sakura.i18n import Audience, Language, Text, localize, msg, recognized

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
"""Of the request that this thread works on. Every line that it logs carries it."""

_QUOTED = re.compile(r"[^\x00-\x7f](?:.*[^\x00-\x7f])?", re.DOTALL)


def without_text(message: str) -> str:
    """An engine's message, less the Japanese or Chinese that it may quote: the log is no place for users' texts."""
    return _QUOTED.sub("...", message) if _QUOTED.search(message) else message


def message_of(record: logging.LogRecord) -> Text:
    """`log.warning("%s", error)` has the same message as `log.warning(error)`."""
    alone = record.msg == "%s" and isinstance(record.args, tuple) and record.args
    return recognized(alone[0] if alone else record.getMessage())


class _Stderr(logging.Handler):
    """Looks up `sys.stderr` for each record, so that lines appear above a progress bar that has replaced it."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            sys.stderr.write(self.format(record) + "\n")
            sys.stderr.flush()
        except Exception:
            self.handleError(record)


@cache
def _queued_stderr() -> logging.Handler:
    """Selecting text in Windows' console blocks whatever writes to it, so a thread of its own does the writing."""
    records: SimpleQueue[logging.LogRecord] = SimpleQueue()
    listener = QueueListener(records, _Stderr())
    listener.start()
    atexit.register(listener.stop)
    return QueueHandler(records)


class _Lines(logging.Formatter):
    """The log is English. What is meant for a user of another language follows in that one, on a line of its own."""

    def __init__(self, language: Language) -> None:
        super().__init__()
        self._audience = Audience(language)

    def format(self, record: logging.LogRecord) -> str:
        line = super().format(record)
        if self._audience.language == "en" or not (record.levelno >= logging.WARNING or isinstance(record.msg, Text)):
            return line
        message = message_of(record)
        if localize(message, self._audience) == message:
            return line
        if record.levelno >= logging.ERROR:
            message = msg("error: {cause}", cause=message)
        elif record.levelno >= logging.WARNING:
            message = msg("warning: {message}", message=message)
        return f"{line}\n{localize(message, self._audience)}"

    def formatMessage(self, record: logging.LogRecord) -> str:
        request = f"[{name}] " if (name := request_id.get()) else ""
        return f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {record.levelname} {request}{record.message}"


class Json(logging.Formatter):
    """One object a line. A record's `extra={"fields": ...}` adds figures that can be queried."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "request_id": request_id.get(),
            "message": record.getMessage(),
            "exception": self.formatException(record.exc_info) if record.exc_info else None,
            **getattr(record, "fields", {}),
        }
        return json.dumps({name: value for name, value in line.items() if value is not None})


def configure(level: str, form: str = "text", language: Language = "en") -> None:
    """Log our own records from `level` up. Libraries, which may quote users' text, stay at warnings until `trace`."""
    handler = _queued_stderr() if sys.platform == "win32" and sys.stderr.isatty() else _Stderr()
    handler.setFormatter(Json() if form == "json" else _Lines(language))
    ours = logging.DEBUG if level == "trace" else logging.getLevelNamesMapping()[level.upper()]
    logging.basicConfig(
        level=logging.INFO if level == "trace" else max(ours, logging.WARNING), handlers=[handler], force=True
    )
    logging.getLogger("sakura").setLevel(ours)
    logging.captureWarnings(form == "json")
