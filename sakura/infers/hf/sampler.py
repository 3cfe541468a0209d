"""Pick tokens with torch. The order is vLLM's: penalties, temperature, min_p, top_k, top_p."""

import random

import torch
from torch import Tensor

from sakura.i18n import msg, sentences
from sakura.infers.hf.request import EngineRequest, Sample
from sakura.models.fixes import ANOTHER_MODEL

GREEDY = 1e-5
"""A temperature below this picks the likeliest token."""

NEGLIGIBLE = 1e-9
"""A token that is this much less likely than the likeliest is never picked, which spares sorting most of them."""

NOT_FINITE = sentences(
    msg("The model's output is not a number."),
    msg("Try another --dtype, such as bfloat16 or float32.").on_page(ANOTHER_MODEL),
)


def sample(logits: Tensor, request: EngineRequest) -> Sample:
    """The next token of a request, from its row of logits."""
    options, logits = request.sampling, logits.float()
    scores = _penalized(logits, request)
    best, token = scores.max(0)
    if not best.isfinite():
        raise ArithmeticError(NOT_FINITE)
    if options.temperature >= GREEDY:
        weights = ((scores - best) / options.temperature).exp()
        candidates = (weights >= max(options.min_p, NEGLIGIBLE)).nonzero()[:, 0]
        weights = weights[candidates]
        if options.top_k > 0 or options.top_p < 1:
            weights, order = weights.topk(min(options.top_k, len(weights)) if options.top_k > 0 else len(weights))
            candidates = candidates[order]
        totals = weights.cumsum(0)
        totals = totals[: int((totals < options.top_p * totals[-1]).sum()) + 1]
        # The draw depends on the seed and the position alone, so not on what else is in the batch.
        draw = random.Random(request.seed << 32 | len(request.tokens)).random()
        token = candidates[(totals < draw * totals[-1]).sum()]
    if options.logprobs is None:
        return Sample(int(token))
    values, tokens = logprobs(logits[None], token[None], options.logprobs)
    return with_logprobs(tokens[0].tolist(), values[0].tolist())


def logprobs(logits: Tensor, picked: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """For each row, the log probabilities and the ids of the picked token and then of the `count` likeliest."""
    values = logits.log_softmax(-1, dtype=torch.float32)
    tokens = torch.cat([picked[:, None].long().clamp(min=0), values.topk(min(count, values.shape[1])).indices], 1)
    return values.gather(1, tokens), tokens


def with_logprobs(tokens: list[int], values: list[float]) -> Sample:
    return Sample(tokens[0], values[0], tuple(zip(tokens[1:], values[1:], strict=True)))


def _penalized(logits: Tensor, request: EngineRequest) -> Tensor:
    options, scores = request.sampling, logits
    if options.repetition_penalty != 1:
        seen = torch.tensor(list(set(request.tokens)), device=logits.device)
        values, penalty = scores[seen], options.repetition_penalty
        scores = scores.index_put((seen,), torch.where(values > 0, values / penalty, values * penalty))
    if (options.frequency_penalty or options.presence_penalty) and len(request.tokens) > request.prompt_length:
        used, counts = torch.unique(torch.tensor(request.tokens[request.prompt_length :]), return_counts=True)
        cost = counts * float(options.frequency_penalty) + options.presence_penalty
        scores = scores.index_add(0, used.to(logits.device), -cost.to(logits.device))
    return scores
