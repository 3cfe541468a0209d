"""Compare what a runner computes, in a batch that keeps changing, with stock transformers."""

import random

import torch

from sakura.infers.hf.request import EngineRequest
from sakura.infers.hf.scheduler import Scheduler
from sakura.types import Sampling

_TOP = 20


def new_request(length, seed=0, **options):
    return asking(random.Random(seed).choices(range(9000), k=length), seed=seed, **options)


def asking(prompt, **options):
    return EngineRequest(list(prompt), Sampling(**options), 10**6, frozenset(), lambda tokens: "")


def run(runner, arrivals, limits=None, cancels=()):
    """Drive a runner as the engine does. Both lists hold (step, request). Returns each request's samples."""
    scheduler = Scheduler(limits or runner.limits, runner.release, runner.cells)
    samples = {request: [] for _, request in arrivals}
    under_way = None
    for step in range(10_000):
        for at, request in arrivals:
            if at == step:
                scheduler.add(request)
        for at, request in cancels:
            request.done |= at == step
        works = scheduler.plan()
        results = runner.launch(works) if works else None
        if runner.overlaps:
            under_way, results = results, under_way
        for request, sample in results() if results else ():
            if not request.done:
                if isinstance(sample, Exception):
                    raise sample
                samples[request].append(sample)
                request.accept(sample)
        if all(request.done for request in samples) and not (under_way or scheduler.running):
            return samples
    raise AssertionError("the requests never finished")


def changing_batch(runner, limits=None, lengths=(37, 1, 150, 9, 70, 64, 5), reply=12):
    """Requests of different lengths that join and leave at different steps, one of them by cancelling."""
    requests = [
        new_request(length, index, max_tokens=reply + 3 * (index % 4), logprobs=_TOP)
        for index, length in enumerate(lengths)
    ]
    return run(
        runner, [(index // 2 * 3, request) for index, request in enumerate(requests)], limits, [(7, requests[0])]
    )


@torch.no_grad()
def reference_logprobs(model, request):
    tokens = torch.tensor([request.tokens[:-1]], device=model.device)
    return model(tokens).logits[0, request.prompt_length - 1 :].float().log_softmax(-1).cpu()


def worst_error(samples, model):
    """The largest gap between a reported log probability and the model's own for the same tokens."""
    errors = []
    for request, picked in samples.items():
        for sample, row in zip(picked, reference_logprobs(model, request) if picked else (), strict=True):
            tokens, values = zip((sample.token, sample.logprob), *sample.top, strict=True)
            errors.append((row[list(tokens)] - torch.tensor(values)).abs().max())
    return float(torch.stack(errors).max())
