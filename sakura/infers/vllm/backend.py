"""The vLLM backend."""

import os
import signal
import sys
import uuid
from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing, suppress
from multiprocessing import resource_tracker
from typing import Any

from sakura.errors import BadRequest, EngineDown, GenerationFailed, SakuraError, SetupError
from sakura.i18n import msg
from sakura.infers.base import MAX_SLOTS, SPECIAL_TOKEN_OPTIONS, STANDARD_OPTIONS
from sakura.infers.loop import LoopThread
from sakura.infers.tokens import Encoder, end_token_ids, turn_end_id
from sakura.infers.vllm import beams, outputs
from sakura.infers.vllm.adapters import location
from sakura.infers.vllm.arguments import command_line, parse
from sakura.infers.vllm.error_log import ErrorLog
from sakura.infers.vllm.sizing import fitted
from sakura.models.identity import Model
from sakura.settings import Settings
from sakura.settings.adapters import Adapter
from sakura.types import Chunk, Sampling
from sakura.utils.children import Brood

_SHUTDOWN_SECONDS = 15
_ENVIRONMENT = {
    "VLLM_WORKER_MULTIPROC_METHOD": "spawn",  # A fork would inherit the server's threads and its socket.
    "VLLM_NO_USAGE_STATS": "1",
}


class VllmBackend:
    """`AsyncLLMEngine`, built and driven on one loop thread. The model runs in vLLM's own child processes."""

    def __init__(self, settings: Settings, model: Model) -> None:
        self.options = STANDARD_OPTIONS | SPECIAL_TOKEN_OPTIONS | beams.options() | {"prompt_logprobs", "adapter"}
        words = command_line(fitted(settings, model), model)
        self._errors = prepare(settings)
        self._brood = Brood()
        self._engine: Any = None
        self._loop = LoopThread("vllm")
        try:
            from vllm import AsyncEngineArgs

            arguments = AsyncEngineArgs.from_cli_args(parse(words, AsyncEngineArgs.add_cli_args))
            self._engine = self._loop.run(_start(arguments, arguments.create_engine_config()))
            self._brood.settle()
            self._errors.clear()
            self._tokenizer = self._engine.get_tokenizer()
            self._encode = Encoder(self._tokenizer)
            self._end_ids = end_token_ids(self._tokenizer, model)
            self.context: int | None = self._engine.model_config.max_model_len
            config = self._engine.vllm_config
            replicas = config.parallel_config.data_parallel_size
            self.slots: int = min(config.scheduler_config.max_num_seqs * replicas, MAX_SLOTS)
            self._turn_end = turn_end_id(self._tokenizer, model)
            self._adapters = {one.name: self._load(one, id_) for id_, one in enumerate(settings.lora_modules, 1)}
        except BaseException as error:
            self.close()
            if isinstance(error, Exception) and not isinstance(error, SetupError):
                raise SetupError(msg("vLLM failed to start. {words}", words=self._errors.cause(error))) from error
            raise

    def stream(self, prompt: str, sampling: Sampling) -> Generator[Chunk, None, None]:
        return self._loop.stream(self._generate(self._encode(prompt), sampling))

    def count_tokens(self, prompt: str) -> int:
        return len(self._encode(prompt))

    def check(self) -> None:
        if self._engine.errored:
            raise self._dead(self._engine.dead_error)

    def close(self) -> None:
        if self._engine is not None:
            self._loop.end_streams()
            with suppress(Exception):
                self._loop.run(_stop_reading(self._engine))
            with suppress(Exception):
                self._engine.shutdown(timeout=_SHUTDOWN_SECONDS)
            self._engine.shutdown = lambda: None  # Its __del__ would shut down again, and print a traceback at exit.
        self._brood.kill()  # Workers outlive an engine core that died, and a failed start has nothing to shut down.
        self._loop.close()

    def _load(self, adapter: Adapter, number: int) -> Any:
        """Now, and not at its first request, so that a bad one stops the start."""
        from vllm.lora.request import LoRARequest

        request = LoRARequest(adapter.name, number, location(adapter))
        try:
            self._loop.run(self._engine.add_lora(request))
        except Exception as error:
            raise SetupError(
                msg(
                    "vLLM cannot load the adapter {name} from {path}. Check that it is for this model. {words}",
                    name=adapter.name,
                    path=adapter.path,
                    words=self._errors.cause(error),
                )
            ) from error
        return request

    async def _generate(self, tokens: list[int], sampling: Sampling) -> AsyncGenerator[Chunk, None]:
        try:
            adapter, findings = self._adapters[sampling.adapter] if sampling.adapter else None, None
            (prompt,) = await self._engine.renderer.render_cmpl_async([{"prompt_token_ids": tokens}])
            if sampling.num_beams > 1:
                async with aclosing(beams.search(self._engine, prompt, sampling, self._turn_end, adapter)) as chunks:
                    async for chunk in chunks:
                        yield chunk
                return
            results = self._engine.generate(prompt, self._params(sampling), uuid.uuid4().hex, lora_request=adapter)
            async with aclosing(results):  # Closing vLLM's generator is what aborts the request.
                async for result in results:
                    findings = outputs.scored_prompt(result.prompt_logprobs) if result.prompt_logprobs else findings
                    yield outputs.chunk(result.outputs[0], len(tokens), sampling.logprobs, findings)
        except SakuraError:
            raise
        except Exception as error:
            raise self._as_ours(error) from error

    def _params(self, sampling: Sampling) -> Any:
        from vllm.sampling_params import RequestOutputKind, SamplingParams

        return SamplingParams(
            temperature=sampling.temperature,
            top_p=sampling.top_p,
            top_k=sampling.top_k,
            min_p=sampling.min_p,
            frequency_penalty=sampling.frequency_penalty,
            presence_penalty=sampling.presence_penalty,
            repetition_penalty=sampling.repetition_penalty,
            seed=sampling.seed,
            stop=list(sampling.stop),
            stop_token_ids=[*sampling.stop_token_ids, *(() if sampling.ignore_eos else self._end_ids)],
            max_tokens=sampling.max_tokens,
            ignore_eos=sampling.ignore_eos,
            logprobs=sampling.logprobs,
            prompt_logprobs=sampling.prompt_logprobs,
            skip_special_tokens=sampling.skip_special_tokens,
            spaces_between_special_tokens=sampling.spaces_between_special_tokens,
            output_kind=RequestOutputKind.DELTA,
        )

    def _as_ours(self, error: Exception) -> SakuraError:
        if self._engine.errored:
            return self._dead(error)
        self._errors.clear()
        # Releases differ in whether their validation error is a ValueError.
        if isinstance(error, ValueError) or type(error).__name__ == "VLLMValidationError":
            return BadRequest(msg("vLLM refused the request: {cause}", cause=error))
        return GenerationFailed(msg("vLLM failed the request: {words}", words=f"{error.__cause__ or error!r}"))

    def _dead(self, error: BaseException) -> EngineDown:
        return EngineDown(msg("vLLM's engine died. {words}", words=self._errors.cause(error)))


def prepare(settings: Settings) -> ErrorLog:
    """Set the variables that vLLM reads as it is imported."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    return ErrorLog(settings)


async def _start(arguments: Any, config: Any) -> Any:
    from vllm import AsyncLLMEngine

    if sys.platform != "win32":
        # A terminal's Ctrl-C goes to vLLM's processes too, which would stop before we have drained. They inherit this
        # thread's signal mask. The tracker is started first, because its start resets the mask.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    return AsyncLLMEngine.from_vllm_config(
        config, enable_log_requests=arguments.enable_log_requests, disable_log_stats=arguments.disable_log_stats
    )


async def _stop_reading(engine: Any) -> None:
    """Its reader would take the shutdown for a crash, and log a traceback."""
    if engine.output_handler:
        engine.output_handler.cancel()
