"""The one download, installation or load that is under way."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Literal

from sakura.errors import Cancelled, SakuraError
from sakura.models.downloads.files import Report

log = logging.getLogger(__name__)

Step = Literal["install", "download", "unpack", "compare", "remove", "load"]


class Conflict(SakuraError):
    status = 409
    code = "conflict"


@dataclass
class Task:
    name: str
    """The model or the engine that it is for."""
    step: Step
    state: Literal["running", "done", "cancelled", "failed"] = "running"
    done: int = 0
    total: int = 0
    """The bytes of the present step; zero until they are known."""
    error: str | None = None
    reason: str | None = None
    """The error's cause in one word, for the page to put in its own."""
    cancelling: bool = False
    show: Report = lambda done, total: None
    """Tells the terminal of the progress."""

    def enter(self, step: Step) -> None:
        self.step, self.done, self.total = step, 0, 0

    def report(self, done: int, total: int) -> None:
        self.raise_if_cancelled()
        self.done, self.total = done, total
        self.show(done, total)

    def raise_if_cancelled(self) -> None:
        if self.cancelling:
            raise Cancelled("The download was cancelled.")

    def start(self, work: Callable[[], None]) -> "Task":
        """Do the work on a thread."""

        def run() -> None:
            with suppress(Exception), self.finishing():
                work()
            if self.error:
                log.error("%s", self.error)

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
            self.error, self.state = str(error), "failed"
            raise
        except Exception:
            log.exception("Getting or loading %s failed unexpectedly", self.name)
            self.error, self.state = "The server failed unexpectedly. Its log has the cause.", "failed"
            raise
        self.state = "done"
