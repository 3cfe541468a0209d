"""The llama.cpp backend."""

import logging
import re
import secrets
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx

from sakura.errors import EngineDown, SetupError
from sakura.i18n import Text, first_line, msg, recognized, sentences
from sakura.infers.llamacpp.launch import GPU_SAMPLING, command_line
from sakura.infers.llamacpp.program import REINSTALL
from sakura.infers.messages import TRY_AGAIN, did_not_load, with_output
from sakura.infers.upstream.backend import UpstreamBackend
from sakura.infers.upstream.discovery import Endpoint
from sakura.models.fixes import FREE_GPU_MEMORY
from sakura.models.identity import Model
from sakura.settings import Settings
from sakura.utils.children import Child, describe_exit

log = logging.getLogger(__name__)

_HOST = "127.0.0.1"
_LOAD_TIMEOUT = 1800
"""Seconds. A large model on a slow disk takes many minutes."""
_POLL = 0.05
_NARROW_ARGUMENTS = sys.platform == "win32"
"""There many builds get their arguments in the system's code page, and then read them as UTF-8."""
_EXIT_PATIENCE = 0.3
_CHATTER = re.compile(r"(^|\s)(slot|srv|que) | time = ")
_TROUBLE = re.compile(r"error|fail|unable|out of memory|invalid|assert", re.IGNORECASE)
_NO_MEMORY = re.compile(r"out of (device )?memory|OutOfDeviceMemory|(failed|unable) to allocate", re.IGNORECASE)
_ABORT = re.compile(r"GGML_ASSERT|fatal error|not enough space")

_aborted: set[tuple[str, ...]] = set()
"""Programs and models that have hit an assertion together. They go without sampling on the GPU from then on, since
some builds do not make room in their graph for a sampler in every slot."""


class LlamaCppBackend(UpstreamBackend):
    """A llama-server of our own, on loopback, that answers only to a key which it gets through its environment."""

    def __init__(self, settings: Settings, model: Model) -> None:
        with socket.create_server((_HOST, 0)) as probe:
            port = probe.getsockname()[1]
        endpoint = Endpoint(f"http://{_HOST}:{port}", secrets.token_hex(24))
        command = [*command_line(settings, model), "--host", _HOST, "--port", str(port)]
        self._set_up = tuple(command[:3])
        self._folder = None
        if _NARROW_ARGUMENTS and model.path and not str(model.path).isascii():
            self._folder = model.path.parent
            command[command.index("--model") + 1] = model.path.name
        if self._set_up in _aborted and GPU_SAMPLING in command:
            command.remove(GPU_SAMPLING)
        try:
            self._start(command, endpoint, model)
        except SetupError as error:
            if GPU_SAMPLING not in command:
                raise
            log.warning(msg("Trying again without sampling on the GPU. {cause}", cause=first_line(error)))
            command.remove(GPU_SAMPLING)
            self._start(command, endpoint, model)
        if self.context is None:  # Older builds leave it out of /v1/models.
            total, slots = (int(command[command.index(flag) + 1]) for flag in ("--ctx-size", "--parallel"))
            self.context = total // slots
        if "--no-slots" in command:
            self.slots = int(command[command.index("--parallel") + 1])

    def check(self) -> None:
        if (status := self._child.status()) is not None:
            raise EngineDown(self._explained(msg("llama-server {cause}.", cause=describe_exit(status))))

    def close(self) -> None:
        super().close()
        self._child.kill()

    def _start(self, command: list[str], endpoint: Endpoint, model: Model) -> None:
        log.info("Starting %s", subprocess.list2cmdline(command))
        self._serving = False
        try:
            # A debugger's backtrace would bury the cause of a crash.
            variables = {"LLAMA_API_KEY": endpoint.key or "", "GGML_NO_BACKTRACE": "1"}
            self._child = Child(command, variables, self._hear, self._folder)
        except OSError as error:
            cause = msg("Cannot run {program} ({cause}).", program=command[0], cause=recognized(error.strerror))
            raise SetupError(sentences(cause, msg("Run `sakura engine install`.").on_page(REINSTALL))) from error
        try:
            self._wait_until_loaded(endpoint)
            self._serving = True
            super().__init__(endpoint, model)
            self._child.forget()
        except BaseException:
            self._child.kill()
            raise

    def _wait_until_loaded(self, endpoint: Endpoint) -> None:
        deadline = time.monotonic() + _LOAD_TIMEOUT
        with endpoint.client() as client:
            while (status := self._child.status(_POLL)) is None:
                try:
                    if client.get("/health").status_code == 200:
                        return
                except httpx.HTTPError:
                    pass
                if time.monotonic() > deadline:
                    cause = msg("llama-server had not loaded the model after {seconds} s.", seconds=_LOAD_TIMEOUT)
                    raise SetupError(self._explained(cause))
        cause = msg("llama-server {cause} before it was ready.", cause=describe_exit(status))
        raise SetupError(self._explained(cause))

    def _lost(self, why: Text) -> EngineDown:
        status = self._child.status(_EXIT_PATIENCE)
        if status is None:
            cause = msg("Lost llama-server ({cause}) before the reply was complete.", cause=why)
        else:
            cause = msg("llama-server {cause} before the reply was complete.", cause=describe_exit(status))
        return EngineDown(sentences(cause, TRY_AGAIN))

    def _hear(self, line: str) -> bool:
        """What it says of single requests can quote the user's text, and would crowd out its last words."""
        log.debug("llama-server: %s", line)
        return not self._serving or (line.isascii() and not _CHATTER.search(line))

    def _explained(self, cause: Text) -> Text:
        """What its last lines of output add to the cause, and then those lines."""
        lines = self._child.last_words()
        if any(map(_ABORT.search, lines)):
            _aborted.add(self._set_up)
        if any(map(_NO_MEMORY.search, lines)):
            fix = msg("It ran out of memory: set --reserve_vram 1, or lower --max_concurrency or --n_gpu_layers.")
            parts = [cause, fix.on_page(sentences(msg("It ran out of memory."), FREE_GPU_MEMORY))]
        else:
            parts = [cause if self._serving else did_not_load(cause)]
            if trouble := next(filter(_TROUBLE.search, lines), None):
                parts.append(msg("It said: {words}.", words=trouble.rstrip(".")))
        if _NARROW_ARGUMENTS and not self._serving and not Path(self._set_up[-1]).name.isascii():
            parts.append(msg("If it cannot open the model, give the file a name in ASCII letters."))
        return with_output(sentences(*parts), "llama-server", lines)
