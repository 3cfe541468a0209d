"""vLLM's outputs as our chunks."""

from typing import Any

from sakura.errors import GenerationFailed
from sakura.i18n import msg
from sakura.types import Candidate, Chunk, Findings, Logprob


def chunk(output: Any, prompt_tokens: int, top: int | None, findings: Findings | None = None) -> Chunk:
    if output.finish_reason not in (None, "stop", "length"):
        raise GenerationFailed(msg("vLLM ended the reply with `{reason}`.", reason=output.finish_reason))
    logprobs = []
    if top is not None:
        for token, entries in zip(output.token_ids, output.logprobs or (), strict=True):
            likeliest = sorted(entries.values(), key=lambda entry: -entry.logprob)[:top]
            alternatives = tuple((entry.decoded_token or "", entry.logprob) for entry in likeliest)
            logprobs.append(Logprob(entries[token].decoded_token or "", entries[token].logprob, alternatives))
    return Chunk(output.text, len(output.token_ids), output.finish_reason, prompt_tokens, tuple(logprobs), findings)


def scored_prompt(places: Any) -> Findings:
    return Findings(
        tuple(
            tuple(Candidate(id_, one.decoded_token or "", one.logprob, one.rank) for id_, one in (place or {}).items())
            for place in places
        )
    )
