"""Fields of other servers' APIs that clients send out of habit."""

from collections.abc import Mapping
from typing import Any

from sakura.errors import Unsupported
from sakura.i18n import msg

_LABELS = frozenset(
    {"model", "user", "metadata", "safety_identifier", "prompt_cache_key", "service_tier", "api-version"}
)
"""They describe a request and ask nothing of the reply."""

_NO_EFFECT: dict[str, tuple[Any, ...]] = {
    # OpenAI
    "echo": (False,),
    "suffix": ("",),
    "store": (False,),
    "tools": ([],),
    "tool_calls": ([],),
    "tool_choice": ("none", "auto"),
    "parallel_tool_calls": (True, False),
    "logit_bias": ({}, []),
    "response_format": ({"type": "text"},),
    "best_of": (1,),
    "functions": ([],),
    "function_call": ("none", "auto"),
    "n": (1,),
    "logprobs": (False,),
    # transformers, vLLM and text-generation-webui, whose whole preset SakuraLLM's /api/v1/generate was sent
    "logits_processors": ([],),
    "min_length": (0,),
    "min_tokens": (0,),
    "no_repeat_ngram_size": (0,),
    "penalty_alpha": (0,),
    "epsilon_cutoff": (0,),
    "eta_cutoff": (0,),
    "tfs": (1,),
    "top_a": (0,),
    "preset": ("None",),
    "auto_max_new_tokens": (False,),
    "max_tokens_second": (0,),
    "repetition_penalty_range": (0,),
    "encoder_repetition_penalty": (1,),
    "mirostat_mode": (0,),
    "guidance_scale": (1,),
    "negative_prompt": ("",),
    "add_bos_token": (True,),
    "ban_eos_token": (False,),
    "custom_token_bans": ("",),
    "stopping_strings": ([],),
    "grammar_string": ("",),
    "truncation_length": (2048,),
    "stream": (True, False),  # On those two routes, the route decides.
    # llama.cpp
    "typical_p": (1,),
    "mirostat": (0,),
    "mirostat_tau": (5,),
    "mirostat_eta": (0.1,),
    "dry_multiplier": (0,),
    "xtc_probability": (0,),
    "dynatemp_range": (0,),
    "grammar": ("",),
    "cache_prompt": (True,),
    "n_probs": (0,),
    "id_slot": (-1,),
    "n_keep": (0,),
    "min_keep": (0,),
    "tfs_z": (1,),
    "top_n_sigma": (-1,),
    "timings_per_token": (False,),
    "return_tokens": (False,),
    "return_progress": (False,),
    "post_sampling_probs": (False,),
}


_NO_TOOLS = msg("the Sakura models translate, and cannot call tools")
_NEVER = {
    **dict.fromkeys(("tools", "tool_choice", "tool_calls", "tool_call_id", "functions", "function_call"), _NO_TOOLS),
    "logits_processors": msg("a request cannot choose code for the server to run"),
}


def passed_on(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Those that an engine must honour or refuse. Some are refused here, whatever the engine."""
    asked = {name: value for name, value in fields.items() if _matters(name, value)}
    for name in asked:
        if name in _NEVER:
            raise Unsupported(
                msg("{name} is not supported: {cause}. Leave it out of the request.", name=name, cause=_NEVER[name]),
                name,
            )
    return asked


def _matters(name: str, value: Any) -> bool:
    return value is not None and name not in _LABELS and value not in _NO_EFFECT.get(name, ())
