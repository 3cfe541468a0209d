"""The one download, installation or load that is under way."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Literal

from sakura.errors import Cancelled, SakuraError
from sakura.i18n import Text, msg, verbatim
from sakura.models.downloads.files import Report

log = logging.getLogger(__name__)

GPU_ENGINE = "GPU engine"  # untranslated: a task's name in the API

Step = Literal["install", "download", "unpack", "compare", "remove", "load"]


@dataclass
class Task:
    name: str
    """The model or the engine that it is for. Programs read it, so it is the same in every language."""
    step: Step
    state: Literal["running", "done", "cancelled", "failed"] = "running"
    done: int = 0
    total: int = 0
    """The bytes of the present step; zero until they are known."""
    error: Text | None = None
    reason: str | None = None
    """The error's cause in one word, by which the page chooses its buttons."""
    cancelling: bool = False
    show: Report = lambda done, total: None
    """Tells the terminal of the progress."""

    @property
    def title(self) -> Text:
        """The name, for a message."""
        return msg("the GPU engine") if self.name == GPU_ENGINE else verbatim(self.name)

    def enter(self, step: Step) -> None:
        self.step, self.done, self.total = step, 0, 0

    def report(self, done: int, total: int) -> None:
        self.raise_if_cancelled()
        self.done, self.total = done, total
        self.show(done, total)

    def raise_if_cancelled(self) -> None:
        if self.cancelling:
            raise Cancelled(msg("The download was cancelled."))

    def start(self, work: Callable[[], None]) -> "Task":
        """Do the work on a thread."""

        def run() -> None:
            with suppress(Exception), self.finishing():
                work()
            if self.error:
                log.error(self.error)

        threading.Thread(target=run, name="library", daemon=True).start()
        return self

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """Note how the block ends."""
        try:
            yield
        except (Cancelled, KeyboardInterrupt):
            self.state = "cancelled"
            raise
        except SakuraError as error:
            self.reason = self.reason or str(error.details.get("reason") or error.code)
            self.error, self.state = error.message, "failed"
            raise
        except Exception:
            log.exception("Getting or loading %s failed unexpectedly", self.name)
            self.error, self.state = msg("The server failed unexpectedly. Its log has the cause."), "failed"
            raise
        self.state = "done"
