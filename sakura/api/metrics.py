"""What /metrics reports."""

from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from sakura.api.generation.replies import Service
from sakura.errors import EngineDown
from sakura.infers.supervisor import State


# untranslated: programs read metrics and their help
class Collector:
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
