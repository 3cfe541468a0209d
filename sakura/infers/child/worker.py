"""The engine's end of the channel: load the model, and answer the server's requests."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import chain
from typing import Any, NoReturn

from sakura.errors import EngineDown, GenerationFailed, SakuraError, SetupError
from sakura.i18n import Text, msg, recognized, sentences
from sakura.infers.base import TICK, Backend
from sakura.infers.child.channel import ENGINE, Channel, Count, Generate, Log, Ready
from sakura.infers.legacy.check import is_legacy
from sakura.infers.messages import INSTALL_GPU_ENGINE, did_not_load
from sakura.models.folder import read_checkpoint
from sakura.models.gguf.identify import is_gguf, read_gguf
from sakura.models.identity import Model
from sakura.settings import Settings
from sakura.types import Chunk

log = logging.getLogger(__name__)


def identify(settings: Settings, problems: list[Text]) -> Model:
    if is_gguf(source := settings.model_name_or_path or ""):
        return read_gguf(source, settings.model_version, problems)
    return read_checkpoint(settings, problems)


def _open_backend(settings: Settings, model: Model) -> Backend:
    if is_legacy(model):
        from sakura.infers.legacy.backend import LegacyBackend

        return LegacyBackend(settings, model)
    from sakura.infers.hf.backend import TransformersBackend

    return TransformersBackend(settings, model)


def main(open_backend: Callable[[Settings, Model], Backend] = _open_backend) -> NoReturn:
    """Work until the server closes the channel or kills this process."""
    channel = _take_standard_streams()
    messages = chain.from_iterable(channel.receive())
    _, start = next(messages)
    settings = Settings(**start.settings)
    try:
        model = identify(settings, [])  # The server has logged and checked all that this finds.
        logging.basicConfig(format="%(message)s", handlers=[_Forward(channel)])
        logging.getLogger("sakura").setLevel(start.log_level)
        backend = open_backend(settings, model)
    except Exception as error:
        log.debug("The engine did not start", exc_info=True)
        channel.send(ENGINE, error if isinstance(error, SakuraError) else _start_failure(error))
        for _ in messages:
            pass
    else:
        channel.send(ENGINE, Ready(backend.slots, backend.context, backend.options, getattr(backend, "tuned", False)))
        threading.Thread(target=_report_death, args=(backend, channel), name="watch", daemon=True).start()
        worker = _Worker(backend, channel)
        for number, content in messages:
            worker.handle(number, content)
    os._exit(0)  # A hung engine's threads would block an ordinary exit.


class _Worker:
    def __init__(self, backend: Backend, channel: Channel) -> None:
        self._backend, self._channel = backend, channel
        self._submit = getattr(backend, "submit", None)
        self._open: dict[int, Any] = {}
        """The requests under way. Setting the `done` of one cancels it."""

    def handle(self, number: int, content: Generate | Count | None) -> None:
        try:
            if isinstance(content, Generate):
                self._generate(number, content)
            elif isinstance(content, Count):
                tokens = self._backend.count_tokens(content.prompt) or 0
                self._deliver(number, Chunk(finish="stop", prompt_tokens=tokens))
            elif request := self._open.pop(number, None):
                request.done = True
        except Exception as error:
            self._deliver(number, error)

    def _generate(self, number: int, order: Generate) -> None:
        deliver = partial(self._deliver, number)
        unbatched = order.sampling.num_beams > 1 or order.sampling.prompt_logprobs is not None
        if self._submit and not unbatched:
            request = self._submit(*order, deliver)
        else:
            request = _ThreadedRequest(self._backend, order, deliver)
        self._open[number] = request
        if request.done:  # It has ended already, so `_deliver` could not forget it.
            self._open.pop(number, None)

    def _deliver(self, number: int, item: Chunk | Exception) -> None:
        if isinstance(item, Exception) or item.finish:
            self._open.pop(number, None)
        if not isinstance(item, Chunk | SakuraError):  # The server could not unpickle a library's own error.
            log.error("A request failed", exc_info=item)
            item = GenerationFailed(
                msg("The engine failed the request ({kind}). See the log.", kind=type(item).__name__)
            )
        self._channel.send(number, item)


class _ThreadedRequest:
    """Reads a stream on a thread, for the few requests that do not join the running batch."""

    def __init__(self, backend: Backend, order: Generate, deliver: Callable[[Chunk | Exception], None]) -> None:
        self.done = False
        threading.Thread(target=self._read, args=(backend, order, deliver), name="request", daemon=True).start()

    def _read(self, backend: Backend, order: Generate, deliver: Callable[[Chunk | Exception], None]) -> None:
        try:
            with closing(backend.stream(*order)) as chunks:
                for chunk in chunks:
                    if self.done:
                        return
                    if chunk.finish:
                        self.done = True
                    if not chunk.idle:
                        deliver(chunk)
        except Exception as error:
            self.done = True
            deliver(error)


class _Forward(logging.Handler):
    """Puts this process's records in the server's log."""

    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self._channel = channel

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record)
        self._channel.send(ENGINE, Log(record.name, record.levelno, record.msg if text == record.msg else text))


def _take_standard_streams() -> Channel:
    """Libraries print to standard output; and on Windows, loading one can block while standard input is being read."""
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return channel


def _start_failure(error: Exception) -> SetupError:
    cause = msg(
        "The engine did not start ({kind}: {cause}).",
        kind=type(error).__name__,
        cause=recognized(str(error).strip()[:400]),
    )
    broken = isinstance(error, ImportError | OSError)
    return SetupError(sentences(cause, INSTALL_GPU_ENGINE) if broken else did_not_load(cause))


def _report_death(backend: Backend, channel: Channel) -> None:
    try:
        while True:
            backend.check()
            time.sleep(TICK)
    except EngineDown as error:
        channel.send(ENGINE, error)
