"""The server's end of the channel."""

import logging
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import count

from sakura.errors import EngineDown, SakuraError, SetupError
from sakura.i18n import Text, first_line, msg, recognized, sentences
from sakura.infers.base import TICK
from sakura.infers.child.channel import ENGINE, Channel, Count, Generate, Log, Ready, Start
from sakura.infers.child.wakeups import Wakeups
from sakura.infers.mailbox import Mailbox
from sakura.infers.messages import INSTALL_GPU_ENGINE, did_not_load, with_output
from sakura.settings import Settings
from sakura.settings.backends import EngineOptions, ModelOptions
from sakura.types import Chunk, Sampling
from sakura.utils.children import Child, describe_exit

log = logging.getLogger(__name__)

_SENT_SETTINGS = {*ModelOptions.model_fields, *EngineOptions.model_fields, "reserve_vram"} - {"engine_python"}
_LOAD_TIMEOUT = 1800
"""Seconds. A large model on a slow disk, and the first compilation of the kernels, take many minutes."""
_COUNT_TIMEOUT = 5
"""Seconds. Only a request that generates is watched for a hang, so one must get that far."""
_EXIT_PATIENCE = 1


class ChildBackend:
    """Runs `command`, which starts `worker.main`, and passes every request to it."""

    def __init__(self, command: Sequence[str], settings: Settings) -> None:
        self._numbers = count(ENGINE + 1)
        self._mailboxes: dict[int, Mailbox] = {}
        self._wakeups = Wakeups()
        self._ready: Ready | None = None
        self._failure: SakuraError | None = None
        self._started = threading.Event()
        log.debug("Starting the engine with %s", command[0])
        try:
            self._child = Child(command, {}, _hear, piped=True)
        except OSError as error:
            cause = msg("Cannot run {program} ({cause}).", program=command[0], cause=recognized(error.strerror))
            raise SetupError(sentences(cause, INSTALL_GPU_ENGINE)) from error
        try:
            self._channel = Channel(*self._child.pipes)
            given = {name: getattr(settings, name) for name in settings.model_fields_set & _SENT_SETTINGS}
            self._channel.send(ENGINE, Start(given, logging.getLogger("sakura").getEffectiveLevel()))
            threading.Thread(target=self._receive, name="engine replies", daemon=True).start()
            self.slots, self.context, self.options, self.tuned = self._wait_until_loaded()
        except BaseException:
            self._child.kill()
            raise
        self._child.forget()

    def stream(self, prompt: str, sampling: Sampling) -> Generator[Chunk, None, None]:
        return self._ask(Generate(prompt, sampling))

    def count_tokens(self, prompt: str) -> int | None:
        deadline = time.monotonic() + _COUNT_TIMEOUT
        with closing(self._ask(Count(prompt))) as chunks:
            answer = next(chunk for chunk in chunks if chunk.finish or time.monotonic() > deadline)
        return answer.prompt_tokens if answer.finish else None

    def check(self) -> None:
        if self._failure:
            raise EngineDown(self._failure.message)

    def close(self) -> None:
        self._fail(EngineDown(msg("The engine was shut down.")))
        self._child.kill()

    def _ask(self, order: Generate | Count) -> Generator[Chunk, None, None]:
        number, finished = next(self._numbers), False
        mailbox = self._mailboxes[number] = Mailbox()
        try:
            if self._failure:  # Looked at only now, so that a failure finds either this line or the mailbox.
                raise _for_clients(self._failure)
            self._channel.send(number, order)
            with closing(self._wakeups.read(mailbox)) as chunks:
                for chunk in chunks:
                    finished = chunk.finish is not None
                    yield chunk
        finally:
            del self._mailboxes[number]
            if not (finished or self._failure):
                self._channel.send(number, None)

    def _wait_until_loaded(self) -> Ready:
        deadline = time.monotonic() + _LOAD_TIMEOUT
        while not self._started.wait(TICK):  # Windows delivers Ctrl-C only between waits.
            if time.monotonic() > deadline:
                cause = msg("The engine had not loaded the model after {seconds} s.", seconds=_LOAD_TIMEOUT)
                raise SetupError(self._with_last_words(cause))
        if self._ready is None:
            raise self._failure if isinstance(self._failure, SetupError) else SetupError(recognized(self._failure))
        return self._ready

    def _receive(self) -> None:
        try:
            for batch in self._channel.receive():
                for content in [content for number, content in batch if number == ENGINE]:
                    self._note(content)
                self._wakeups.send((box, item) for number, item in batch if (box := self._mailboxes.get(number)))
        finally:
            status = self._child.status(_EXIT_PATIENCE)
            headline = msg("The engine's process stopped answering.")
            if status is not None:
                headline = msg("The engine's process {cause}.", cause=describe_exit(status))
            # Once it serves, its words might quote a request, and the first line reaches other clients.
            said = [
                msg("It said: {words}.", words=line.rstrip("."))
                for line in self._child.last_words()[-1:]
                if not self._ready
            ]
            self._fail(EngineDown(self._with_last_words(headline, *said)))

    def _note(self, content: Log | Ready | SakuraError) -> None:
        if isinstance(content, Log):
            logging.getLogger(content.logger).log(content.level, content.text)
        elif isinstance(content, Ready):
            self._ready = content
            self._started.set()
        else:
            self._fail(content)

    def _fail(self, error: SakuraError) -> None:
        self._failure = self._failure or error
        self._started.set()
        self._wakeups.send((mailbox, _for_clients(self._failure)) for mailbox in self._mailboxes.copy().values())

    def _with_last_words(self, cause: Text, *said: Text) -> Text:
        headline = sentences(cause if self._ready else did_not_load(cause), *said)
        return with_output(headline, "engine", self._child.last_words())


def _hear(line: str) -> bool:
    log.debug("engine: %s", line)
    return True


def _for_clients(failure: SakuraError) -> EngineDown:
    """The process's last words, which follow the first line, are for the log."""
    return EngineDown(first_line(failure))
