"""The vLLM backend."""

import os
import signal
import sys
import uuid
from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing, suppress
from multiprocessing import resource_tracker
from typing import Any, NoReturn

from sakura.errors import BadRequest, EngineDown, GenerationFailed, SakuraError, SetupError
from sakura.infers.base import MAX_SLOTS, STANDARD_OPTIONS
from sakura.infers.loop import LoopThread
from sakura.infers.tokens import encode, end_token_ids
from sakura.infers.vllm.arguments import command_line
from sakura.infers.vllm.error_log import ErrorLog
from sakura.infers.vllm.sizing import fitted
from sakura.models.identity import Model
from sakura.settings import Settings
from sakura.types import Chunk, Logprob, Sampling
from sakura.utils.children import Brood

_SHUTDOWN_SECONDS = 15
_ENVIRONMENT = {
    "VLLM_WORKER_MULTIPROC_METHOD": "spawn",  # A fork would inherit the server's threads and its socket.
    "VLLM_NO_USAGE_STATS": "1",
}


class VllmBackend:
    """`AsyncLLMEngine`, built and driven on one loop thread. The model runs in vLLM's own child processes."""

    options = STANDARD_OPTIONS

    def __init__(self, settings: Settings, model: Model) -> None:
        for name, value in _ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        words = command_line(fitted(settings, model), model)
        self._errors = ErrorLog(settings.log)
        self._brood = Brood()
        self._engine: Any = None
        self._loop = LoopThread("vllm")
        try:
            arguments = _engine_args(words)
            self._engine = self._loop.run(_start(arguments, arguments.create_engine_config()))
            self._brood.settle()
            self._errors.clear()
            self._tokenizer = self._engine.get_tokenizer()
            self._end_ids = end_token_ids(self._tokenizer, model)
            self.context: int | None = self._engine.model_config.max_model_len
            self.slots: int = min(self._engine.vllm_config.scheduler_config.max_num_seqs, MAX_SLOTS)
        except BaseException as error:
            self.close()
            if isinstance(error, Exception) and not isinstance(error, SetupError):
                raise SetupError(f"vLLM failed to start. {self._errors.cause(error)}") from error
            raise

    def stream(self, prompt: str, sampling: Sampling) -> Generator[Chunk, None, None]:
        return self._loop.stream(self._generate(encode(self._tokenizer, prompt), sampling))

    def count_tokens(self, prompt: str) -> int:
        return len(encode(self._tokenizer, prompt))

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

    async def _generate(self, tokens: list[int], sampling: Sampling) -> AsyncGenerator[Chunk, None]:
        try:
            params = self._params(sampling)
            (prompt,) = await self._engine.renderer.render_cmpl_async([{"prompt_token_ids": tokens}])
            # Closing vLLM's generator is what aborts the request.
            async with aclosing(self._engine.generate(prompt, params, uuid.uuid4().hex)) as outputs:
                async for output in outputs:
                    yield _chunk(output.outputs[0], len(tokens), sampling.logprobs)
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
            output_kind=RequestOutputKind.DELTA,
        )

    def _as_ours(self, error: Exception) -> SakuraError:
        if self._engine.errored:
            return self._dead(error)
        self._errors.clear()
        # Releases differ in whether their validation error is a ValueError.
        if isinstance(error, ValueError) or type(error).__name__ == "VLLMValidationError":
            return BadRequest(f"vLLM refused the request: {error}")
        return GenerationFailed(f"vLLM failed the request: {error.__cause__ or error!r}")

    def _dead(self, error: BaseException) -> EngineDown:
        return EngineDown(f"vLLM's engine died. {self._errors.cause(error)}")


def _engine_args(words: list[str]) -> Any:
    from vllm import AsyncEngineArgs
    from vllm.utils.argparse_utils import FlexibleArgumentParser

    def refuse(message: str) -> NoReturn:
        raise SetupError(f"vLLM refused its arguments: {message}")

    parser = AsyncEngineArgs.add_cli_args(FlexibleArgumentParser(allow_abbrev=False))
    parser.error = refuse
    return AsyncEngineArgs.from_cli_args(parser.parse_args(words))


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


def _chunk(output: Any, prompt_tokens: int, top: int | None) -> Chunk:
    if output.finish_reason not in (None, "stop", "length"):
        raise GenerationFailed(f"vLLM ended the reply with `{output.finish_reason}`.")
    logprobs = []
    if top is not None:
        for token, entries in zip(output.token_ids, output.logprobs or (), strict=True):
            likeliest = sorted(entries.values(), key=lambda entry: -entry.logprob)[:top]
            alternatives = tuple((entry.decoded_token or "", entry.logprob) for entry in likeliest)
            logprobs.append(Logprob(entries[token].decoded_token or "", entries[token].logprob, alternatives))
    return Chunk(output.text, len(output.token_ids), output.finish_reason, prompt_tokens, tuple(logprobs))
