"""Routes that say how the server is doing."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from flask import Blueprint, Response
from flask.typing import ResponseReturnValue
from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from pydantic import BaseModel, Field

from sakura.api.auth import is_owner, public
from sakura.api.generation.replies import Service
from sakura.api.http.bodies import query_string
from sakura.api.openapi import JSON, answers
from sakura.errors import EngineDown
from sakura.infers.supervisor import State


class HealthQuery(BaseModel):
    probe: Literal["ready", "live"] = Field("ready", description="`live` is 503 only once the engine has failed.")


def routes(service: Service) -> Blueprint:
    blueprint = Blueprint("status", __name__)

    @blueprint.get("/health")
    @blueprint.get("/v1/health")
    @public
    @answers(503, JSON, description="The engine is not ready.")
    @query_string(HealthQuery)
    def health(query: HealthQuery) -> ResponseReturnValue:
        """Answer 200 while the engine is ready, and else 503 with its state and, for the owner, why."""
        state = service.engine.state
        if state is State.READY or (query.probe == "live" and state is not State.FAILED):
            return {"status": "ok", "state": state}
        return {"status": state, "state": state, **({"detail": service.engine.detail} if is_owner.get() else {})}, 503

    @blueprint.get("/metrics")
    @answers(200, "text/plain")
    def metrics() -> ResponseReturnValue:
        """Report counters in Prometheus's text format, under our names and llama-server's."""
        return Response(generate_latest(_Report(service)), content_type="text/plain; version=0.0.4; charset=utf-8")

    return blueprint


class _Report:
    """The engine's counters, with the figures that are kept elsewhere."""

    def __init__(self, service: Service) -> None:
        self._engine, self._tally = service.engine, service.translator.tally

    def collect(self) -> Iterator[Metric]:
        ours = [*self._engine.metrics.registry.collect(), *self._queue(), *self._guard()]
        for metric in ours:
            metric.samples = [sample for sample in metric.samples if not sample.name.endswith("_created")]
        yield from ours
        yield from _llamacpp({sample.name: sample.value for metric in ours for sample in metric.samples})

    def _queue(self) -> Iterator[Metric]:
        admission, context = self._engine.admission, 0
        with suppress(EngineDown):
            context = self._engine.backend.context or 0
        yield GaugeMetricFamily("sakura_context_tokens", "Tokens that a slot holds, if known.", context)
        yield GaugeMetricFamily(
            "sakura_held_tokens", "Tokens of the calls under way.", self._engine.metrics.held_tokens
        )
        yield GaugeMetricFamily("sakura_engine_ready", "1 while it is ready.", self._engine.state is State.READY)
        yield GaugeMetricFamily("sakura_slots", "Requests that can run at once.", admission.slots)
        yield GaugeMetricFamily("sakura_requests_running", "Requests that hold a slot.", admission.running)
        yield GaugeMetricFamily("sakura_requests_waiting", "Requests that wait for a slot.", admission.waiting)

    def _guard(self) -> Iterator[Metric]:
        tally = self._tally
        faults = CounterMetricFamily("sakura_faults", "The model's faults.", labels=["kind", "outcome"])
        for outcome, counts in (("mended", tally.mended), ("warned", tally.left)):
            for kind, count in counts.items():
                faults.add_metric([kind.value, outcome], count)
        yield faults
        yield CounterMetricFamily("sakura_retries", "Calls to the engine that mend a fault.", tally.retries)
        yield CounterMetricFamily("sakura_discarded_tokens", "Tokens of tries thrown away.", tally.discarded_tokens)


def _llamacpp(ours: dict[str, float]) -> Iterator[Metric]:
    """The names that launchers read. Decode steps and cache use are estimates: only an engine's inside knows them."""
    prompt, prompt_seconds = ours["sakura_prompt_tokens_total"], ours["sakura_time_to_first_token_seconds_sum"]
    reply, reply_seconds = ours["sakura_generated_tokens_total"], ours["sakura_decoding_seconds_sum"]
    steps, held = ours["sakura_decode_steps_total"], ours["sakura_held_tokens"]
    room = ours["sakura_slots"] * ours["sakura_context_tokens"]
    for name, meaning, value in (
        ("prompt_tokens_total", "Prompt tokens.", prompt),
        ("prompt_seconds_total", "Seconds until first tokens.", prompt_seconds),
        ("tokens_predicted_total", "Tokens generated.", reply),
        ("tokens_predicted_seconds_total", "Seconds after first tokens.", reply_seconds),
        ("prompt_tokens_seconds", "Mean prompt tokens a second.", prompt_seconds and prompt / prompt_seconds),
        ("predicted_tokens_seconds", "A reply's mean tokens a second.", reply_seconds and reply / reply_seconds),
        ("n_decode_total", "Decode steps, estimated.", round(steps)),
        ("n_busy_slots_per_decode", "Tokens a decode step, estimated.", steps and reply / steps),
        ("kv_cache_tokens", "Tokens of the calls under way.", held),
        ("kv_cache_usage_ratio", "Their share of all the slots' context.", room and held / room),
        ("requests_processing", "Requests that hold a slot.", ours["sakura_requests_running"]),
        ("requests_deferred", "Requests that wait for a slot.", ours["sakura_requests_waiting"]),
    ):
        family = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
        yield family(f"llamacpp:{name}", meaning, value)
