"""The Ollama backend."""

import logging
import os
from collections.abc import Generator
from typing import Any

import httpx

from sakura.errors import BadRequest, EngineDown, SetupError
from sakura.i18n import Text, listed, msg
from sakura.infers.messages import EMPTY_PROMPT
from sakura.infers.ollama import wire
from sakura.infers.ollama.discovery import entry_of, find_endpoint, unreachable
from sakura.infers.upstream.transport import Transport
from sakura.models.identity import Model
from sakura.models.sizing.fit import DoesNotFit, fit_llamacpp
from sakura.models.sizing.shape import Shape
from sakura.settings import Settings
from sakura.types import Chunk, Sampling
from sakura.utils.hardware import detect
from sakura.utils.network import is_loopback, words_of

log = logging.getLogger(__name__)

_USUAL_CONTEXT = 2048
_LOAD_TIMEOUT = 900
_EVERY_LAYER = 999
_PROBE = "猫、犬、鳥、"
_PROBE_VALUES = {"repetition_penalty": (0.01, 100), "frequency_penalty": (-100, 100), "presence_penalty": (-100, 100)}
"""One value forces a repeat and the other forbids it, so one of them changes any text, if it is applied at all."""


class OllamaBackend:
    """Raw mode, so that the prompt is ours and not that of the tag's template."""

    def __init__(self, settings: Settings, model: Model) -> None:
        self._endpoint = find_endpoint()
        self._nearby = is_loopback(httpx.URL(self._endpoint.url).host)
        self._tag = model.source
        self._end_markers = model.profile.chat.end_markers
        parallel = os.environ.get("OLLAMA_NUM_PARALLEL", "")  # Its API does not tell.
        self.slots = max(int(parallel), 1) if parallel.isdecimal() else 1
        self._transport = Transport(self._endpoint, self._lost)
        try:
            self._context = settings.max_model_len or self._fitting_context(settings, model)
            self.context: int | None = self._context
            # A request that differs in any of these makes Ollama load the model again.
            self._loading = {"num_ctx": self._context}
            if (layers := settings.gpu_layers) is not None:
                self._loading["num_gpu"] = _EVERY_LAYER if layers < 0 else layers
            self.options = wire.OPTIONS - self._ignored_penalties()
            self._warn_if_slow(settings)
        except BaseException as error:
            self._transport.close()
            if isinstance(error, httpx.HTTPError):
                raise SetupError(unreachable(self._endpoint, words_of(error))) from error
            raise
        log.info("Ollama: %d tokens of context", self._context)

    def stream(self, prompt: str, sampling: Sampling) -> Generator[Chunk, None, None]:
        if not prompt:
            raise BadRequest(EMPTY_PROMPT, "prompt")
        return self._transport.stream("/api/generate", self._body(prompt, sampling), wire.ReplyReader(self._context))

    def count_tokens(self, prompt: str) -> None:
        """Ollama has no route for it, and refuses a prompt that is too long."""

    def check(self) -> None:
        try:
            self._transport.client.get("/api/version").raise_for_status()
        except httpx.ReadTimeout:
            pass  # It took the connection, so it is busy and not gone.
        except httpx.HTTPError as error:
            raise self._lost(words_of(error)) from error

    def close(self) -> None:
        self._transport.close()

    def _body(self, prompt: str, sampling: Sampling) -> dict[str, Any]:
        body = {"model": self._tag, "prompt": prompt, "raw": True, "truncate": False, "shift": False}
        if sampling.logprobs is not None:
            body |= {"logprobs": True, "top_logprobs": sampling.logprobs}
        return body | {"options": wire.options(sampling, self._end_markers) | self._loading}

    def _fitting_context(self, settings: Settings, model: Model) -> int:
        client = self._transport.client
        usual: int = min(_USUAL_CONTEXT, model.config.get("max_position_embeddings", _USUAL_CONTEXT))
        if (loaded := entry_of(client, "/api/ps", self._tag).get("context_length", 0)) >= usual:
            return int(loaded)  # Another size would have us and its other users take turns to reload it.
        shape, weights = Shape.of(model.config), entry_of(client, "/api/tags", self._tag).get("size")
        if not (self._nearby and shape and weights):
            return usual
        try:
            return fit_llamacpp(shape, weights, detect(), slots=self.slots, gpu_layers=settings.gpu_layers).context
        except DoesNotFit:
            return usual  # Ollama may make room by unloading another model, and says so if it cannot.

    def _ignored_penalties(self) -> set[str]:
        """One of Ollama's two runners takes penalties and ignores them. Only a trial tells which this model got."""
        plain = self._probe()
        ignored = {
            name
            for name, values in _PROBE_VALUES.items()
            if all(self._probe(**{name: value}) == plain for value in values)
        }
        if ignored:
            log.warning(
                msg(
                    "Ollama ignores {options} for this model, so a request that sets it is refused. "
                    "Give the GGUF file as --model_name_or_path, without --ollama, to have it honoured.",
                    options=listed(sorted(ignored)),
                )
            )
        return ignored

    def _probe(self, **penalty: Any) -> str:
        body = self._body(_PROBE, Sampling(temperature=0, max_tokens=4, **penalty)) | {"stream": False}
        response = self._transport.client.post("/api/generate", json=body, timeout=_LOAD_TIMEOUT)
        if response.status_code != 200:
            raise SetupError(
                msg("Ollama cannot run {tag}: {words} See its log.", tag=self._tag, words=response.text.strip()[:500])
            )
        return str(response.json()["response"])

    def _warn_if_slow(self, settings: Settings) -> None:
        if settings.gpu_layers == 0 or entry_of(self._transport.client, "/api/ps", self._tag).get("size_vram") != 0:
            return
        if settings.use_gpu or settings.gpu_layers or (self._nearby and detect().gpus):
            log.warning(
                msg(
                    "Ollama runs {tag} on the CPU, many times slower than on a GPU. "
                    "Update Ollama and the GPU's driver, and see Ollama's log for why.",
                    tag=self._tag,
                )
            )

    def _lost(self, why: Text) -> EngineDown:
        return EngineDown(msg("Lost Ollama at {url} ({cause}).", url=self._endpoint.url, cause=why))
