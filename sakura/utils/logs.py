"""Set up logging for a command."""

import logging
import sys


class _Stderr(logging.Handler):
    """Looks up `sys.stderr` for each record, so that lines appear above a progress bar that has replaced it."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            sys.stderr.write(self.format(record) + "\n")
            sys.stderr.flush()
        except Exception:
            self.handleError(record)


def configure(level: str) -> None:
    """Log our own records from `level` up. Libraries, which may quote users' text, stay at warnings until `trace`."""
    handler = _Stderr()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    ours = logging.DEBUG if level == "trace" else logging.getLevelNamesMapping()[level.upper()]
    logging.basicConfig(
        level=logging.INFO if level == "trace" else max(ours, logging.WARNING), handlers=[handler], force=True
    )
    logging.getLogger("sakura").setLevel(ours)
