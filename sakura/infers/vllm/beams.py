"""Beam search by vLLM's own implementation, which lives in its HTTP server and not in its engine."""

import asyncio
import uuid
from collections.abc import AsyncGenerator
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from sakura.errors import Unsupported
from sakura.i18n import msg
from sakura.infers.base import BEAM_OPTIONS, TICK
from sakura.infers.vllm import outputs, source
from sakura.types import Chunk, Findings, Sampling

_MODULE = "entrypoints.generate.beam_search.online"


def options() -> frozenset[str]:
    """None, in a release that keeps it elsewhere."""
    package = source.package_folder()
    found = package and package.joinpath(*_MODULE.split(".")).with_suffix(".py").is_file()
    return BEAM_OPTIONS - {"early_stopping"} if found else frozenset()


class _Counted:
    """The engine, with a count of the calls that the search makes to it."""

    def __init__(self, engine: Any) -> None:
        self._engine = engine
        self.calls = 0

    def generate(self, *arguments: Any, **keywords: Any) -> Any:
        self.calls += 1
        return self._engine.generate(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine, name)


async def search(engine: Any, prompt: Any, sampling: Sampling, end: int, adapter: Any) -> AsyncGenerator[Chunk, None]:
    """A beam ends at the token `end`. vLLM would take the tokenizer's, which need not be the end of a turn."""
    from vllm.sampling_params import BeamSearchParams

    if sampling.repetition_penalty != 1:
        message = msg("vLLM's beam search cannot honour repetition_penalty. Leave one of them out.")
        raise Unsupported(message, "repetition_penalty")
    length = len(prompt["prompt_token_ids"])

    def decode(tokens: list[int], **_: object) -> str:
        """vLLM 0.23's search has no option for special tokens."""
        return str(engine.get_tokenizer().decode(tokens, skip_special_tokens=sampling.skip_special_tokens))

    tokenizer = SimpleNamespace(eos_token_id=end, decode=decode)
    searcher = (await asyncio.to_thread(import_module, f"vllm.{_MODULE}")).BeamSearchOnlineMixin()
    searcher.renderer = SimpleNamespace(get_tokenizer=lambda: tokenizer)
    searcher.engine_client = counted = _Counted(engine)
    params = BeamSearchParams(
        beam_width=sampling.num_beams,
        max_tokens=sampling.max_tokens or engine.model_config.max_model_len - length,
        ignore_eos=sampling.ignore_eos,
        length_penalty=sampling.length_penalty,
        include_stop_str_in_output=True,  # The end token is then counted, and still not shown.
    )
    result = asyncio.ensure_future(anext(searcher.beam_search(prompt, uuid.uuid4().hex, params, lora_request=adapter)))
    try:
        while (await asyncio.wait([result], timeout=TICK))[1]:
            if counted.calls:
                counted.calls = 0
                yield Chunk(findings=Findings())
    finally:
        result.cancel()
    first, *others = (outputs.chunk(beam, length, None) for beam in result.result().outputs)
    yield first._replace(findings=Findings(runners_up=tuple(others)))
