"""Learn why vLLM failed. Its processes log the cause, and raise only "see root cause above" to the caller."""

import json
import os
import re
import tempfile
from functools import cache
from pathlib import Path

from sakura.infers.vllm.check import uses_ray
from sakura.settings import Settings

_QUIETER = {"trace": "info", "debug": "info", "info": "warning"}
_EXCEPTION = re.compile(r"^[\w.]*(?:Error|Exception): (?!.*root cause).+", re.MULTILINE)


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    """One for the life of the process, because vLLM reads its variables once."""
    return tempfile.TemporaryDirectory(prefix="sakura-vllm-", ignore_cleanup_errors=True)


class ErrorLog:
    """Has all of vLLM's processes copy their errors to a file. Create it before vLLM is imported."""

    def __init__(self, settings: Settings) -> None:
        folder = Path(_folder().name)
        self._path = folder / "errors.log"
        self.clear()
        if uses_ray(settings):
            return  # vLLM copies its variables to Ray's other machines, and would stop there at the lack of our file.
        level = os.environ.get("VLLM_LOGGING_LEVEL") or _QUIETER.get(settings.log, settings.log)
        text = {"format": "%(asctime)s %(levelname)s vLLM: %(message)s", "datefmt": "%Y-%m-%d %H:%M:%S"}
        config = {
            "version": 1,
            "disable_existing_loggers": False,
            "formatters": {"line": {"()": "sakura.utils.logs.Json"} if settings.log_format == "json" else text},
            "handlers": {
                "console": {"class": "logging.StreamHandler", "formatter": "line", "level": level.upper()},
                "errors": {
                    "class": "logging.FileHandler",
                    "filename": str(self._path),
                    "encoding": "utf-8",
                    "level": "ERROR",
                },
            },
            "loggers": {
                "vllm": {
                    "handlers": ["console", "errors"],
                    "level": "ERROR" if level.upper() == "CRITICAL" else level.upper(),
                    "propagate": False,
                }
            },
        }
        (folder / "logging.json").write_text(json.dumps(config), encoding="utf-8")
        os.environ.setdefault("VLLM_LOGGING_CONFIG_PATH", str(folder / "logging.json"))

    def clear(self) -> None:
        """What has been logged so far did not kill the engine."""
        self._path.write_bytes(b"")

    def cause(self, error: BaseException) -> str:
        """The first exception that was logged, since the later ones follow from it; else what was raised."""
        logged = self._path.read_text(encoding="utf-8", errors="replace") if self._path.exists() else ""
        found = _EXCEPTION.search(logged)
        return " ".join((found[0] if found else f"{type(error).__name__}: {error}").split())[:1000]
