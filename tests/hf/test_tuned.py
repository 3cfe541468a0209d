"""The tuned path on a GPU, against stock transformers."""

import copy
import gc
import logging
import uuid

import pytest
import torch
import transformers

from sakura.errors import GenerationFailed, SetupError
from sakura.infers.hf.opening import read_files
from sakura.types import Sampling
from tests.hf.agreement import asking, changing_batch, new_request, reference_logprobs, run, worst_error
from tests.hf.tiny import FORMATS, backend, complete, complete_all, identify, translation_prompt, write_model
from tests.hf.tiny_gguf import BLOCK_TYPES, MIXED, TYPES, dequantized, random_blocks, write_gguf_model

pytestmark = pytest.mark.gpu

SHAPES = {
    "qwen2": {"hidden_size": 896, "num_attention_heads": 7, "num_key_value_heads": 1, "intermediate_size": 1152},
    "qwen3": {"hidden_size": 640, "num_attention_heads": 8, "num_key_value_heads": 2, "intermediate_size": 1152},
}
CASES = [
    (model_type, name, dtype)
    for model_type in SHAPES
    for name in FORMATS
    for dtype in ("float16", "bfloat16")
    if (name, dtype) != ("gptq-8bit", "bfloat16")
]


def tuned_runner(folder, dtype="float16", slots=8, context=1024, cache_tokens=8192, step_tokens=384, frugal=False):
    from sakura.infers.hf.tuned.qwen import Qwen
    from sakura.infers.hf.tuned.runner import TunedRunner

    files = read_files(*identify(folder))
    model = Qwen(files.checkpoint, files.config, torch.device("cuda", 0), getattr(torch, dtype), context, frugal)
    runner = TunedRunner(model, slots, step_tokens, context)
    runner.rehearse()
    runner.start(cache_tokens)
    runner._state.cache.fill_(float("nan"))  # Any read of a cell that was never written shows.
    return runner


def assert_within_rounding(samples, reference, dtype="float16"):
    """No further from the float32 model than twice what stock transformers is in the same 16-bit type."""
    reference = reference.cuda()
    stock = copy.deepcopy(reference).to(getattr(torch, dtype))
    stock.model.rotary_emb = reference.model.rotary_emb
    gaps = [reference_logprobs(stock, one) - reference_logprobs(reference, one) for one in samples if samples[one]]
    error, rounding = worst_error(samples, reference), max(float(gap.abs().max()) for gap in gaps)
    print(f"log probabilities differ by {error:.4f}; stock transformers' by {rounding:.4f}")
    assert error < 2 * rounding


def random_model(folder, model_type="qwen2", name="gptq", **changes):
    return write_model(folder, model_type, FORMATS[name], head_dim=128, **SHAPES[model_type] | changes)


@pytest.mark.parametrize(("model_type", "name", "dtype"), CASES)
def test_random_weights_agree(tmp_path, model_type, name, dtype):
    reference = random_model(tmp_path, model_type, name)
    samples = changing_batch(tuned_runner(tmp_path, dtype), lengths=(37, 1, 700, 9, 70, 130, 5, 200, 2, 33))
    assert_within_rounding(samples, reference, dtype)


def random_gguf(folder, model_type="qwen2", types=MIXED, **changes):
    shape = {"hidden_size": 768, "intermediate_size": 1280, "num_attention_heads": 6, "head_dim": 128}
    shape |= {"num_attention_heads": 8} if model_type == "qwen3" else {}
    reference = write_gguf_model(folder / "tiny.gguf", model_type, types, **shape | changes)
    return min(folder.glob("*.gguf")), reference


@pytest.mark.parametrize("kind", BLOCK_TYPES)
def test_gguf_weights_are_the_files_to_within_rounding(kind):
    from sakura.infers.hf.gguf.blocks import Blocks
    from sakura.infers.hf.tuned.kernels.linear import Linear, look_up
    from sakura.infers.hf.tuned.packing import pack

    data = random_blocks(kind, 256, 768)
    expected = torch.from_numpy(dequantized(data, kind)).cuda()
    packed = pack(Blocks(torch.from_numpy(data).cuda(), kind), torch.float16)
    looked_up, identity = torch.empty_like(expected).half(), torch.eye(768, device="cuda").half()
    look_up(packed, torch.arange(256, dtype=torch.int32, device="cuda"), looked_up)
    multiplied = [
        torch.cat([Linear([packed])(x).sum(0) for x in identity.split(rows)]).T for rows in (8, 32, 48, 96, 128, 768)
    ]
    # The scale is rounded and so is the weight. A minimum is rounded too, and may cancel most of a weight.
    size = expected.abs()
    if kind in ("Q4_K", "Q5_K"):
        size = 2 * size.view(256, -1, 32).amax(2).repeat_interleave(32, 1)
    for weights in (looked_up, *multiplied):
        assert ((weights.float() - expected).abs() <= size * 2**-10 + 2**-24).all()


@pytest.mark.parametrize("model_type", SHAPES)
@pytest.mark.parametrize("kind", [*TYPES, "mixed"])
def test_gguf_files_agree(tmp_path, model_type, kind):
    types, dtype = MIXED if kind == "mixed" else [kind], "bfloat16" if kind == "BF16" else "float16"
    tied = model_type == "qwen3"
    path, reference = random_gguf(tmp_path, model_type, types, tie_word_embeddings=tied, split=0 if tied else 9)
    runner = tuned_runner(path, dtype, step_tokens=768, frugal=True)
    assert_within_rounding(changing_batch(runner, lengths=(37, 1, 900, 9, 70, 130, 5, 200, 2, 33)), reference, dtype)


def test_shared_beginnings_agree_through_eviction_and_cancellation(tmp_path):
    path, reference = random_gguf(tmp_path)
    runner = tuned_runner(path, cache_tokens=420, step_tokens=64)
    beginnings = [new_request(90, seed).tokens for seed in range(3)]
    requests = [
        asking(
            beginnings[n // 3 % 3][: 90 - n % 4 * 11] + [n] * (n % 5), max_tokens=60, logprobs=5, background=n % 2 > 0
        )
        for n in range(18)
    ]
    released = []
    runner.release = lambda request, release=runner.release: (released.append(request.done), release(request))
    cancels = [(1, requests[0]), (40, requests[3])]
    samples = run(runner, [(n // 3 * 20, request) for n, request in enumerate(requests)], cancels=cancels)
    assert False in released, "no request was evicted"
    assert runner.cells.shared_tokens > 600
    assert_within_rounding(samples, reference)


def test_tilings_are_timed_once_on_another_card(tmp_path, monkeypatch):
    from sakura.infers.hf.tuned import timing
    from sakura.infers.hf.tuned.kernels import launch

    monkeypatch.setattr(timing, "gpu", lambda device: launch.Gpu((8, 6), 28, 99 * 1024))
    monkeypatch.setattr(timing, "_FILE", f"{uuid.uuid4().hex}.json")
    path, reference = random_gguf(tmp_path, types=["IQ4_XS"])
    with backend(path, max_concurrency=4) as engine:
        assert engine.tuned
    monkeypatch.setattr(timing, "seconds", lambda *_: pytest.fail("it timed them again"))
    runner = tuned_runner(path, slots=4, step_tokens=2048)
    timing.choose_tilings(runner._model, 4, 2048)
    assert all(linear.tilings for linear in (*runner._model.linears, runner._model.head))
    timed = type(runner)(runner._model, 4, 2048, 1024)
    timed.rehearse()
    timed.start(4096)
    assert_within_rounding(changing_batch(timed), reference)


def test_a_gguf_file_takes_only_what_its_slots_need(gguf_model):
    cat, total = translation_prompt("私は猫が好きです。"), torch.cuda.mem_get_info()[1]
    gc.collect()
    torch.cuda.empty_cache()
    earlier = torch.cuda.memory_reserved()  # Other tests leave cuBLAS a workspace for each stream that they used.
    with backend(gguf_model) as engine:
        assert (engine.tuned, engine.slots) == (True, 32)
        assert complete(engine, cat).text == "我喜欢猫。"
        assert torch.cuda.memory_reserved() - earlier < 2**30
    with backend(gguf_model, gpu_memory_utilization=0.9) as engine:
        assert engine.slots == 256
    with pytest.raises(SetupError, match=r"of GPU memory.*--reserve_vram"):
        backend(gguf_model, reserve_vram=total / 2**30)


@pytest.mark.parametrize("form", ["gptq_model", "awq_model", "unquantized_model"])
def test_the_stand_in_agrees(request, form, unquantized_model):
    reference = transformers.AutoModelForCausalLM.from_pretrained(unquantized_model, dtype=torch.float32)
    assert_within_rounding(changing_batch(tuned_runner(request.getfixturevalue(form))), reference)


def test_every_batch_size_agrees(tmp_path):
    reference = random_model(tmp_path)
    runner = tuned_runner(tmp_path, slots=300, context=512, cache_tokens=60_000, step_tokens=1024, frugal=True)
    requests = [new_request(3 + index % 40, index, max_tokens=12 + index // 3, logprobs=3) for index in range(300)]
    samples = run(runner, [(0, request) for request in requests])
    assert_within_rounding({request: samples[request] for request in requests[::-13]}, reference)


@pytest.mark.parametrize("card", [((7, 5), 30, 64 * 1024), ((8, 6), 28, 99 * 1024)], ids=["rtx-2060", "rtx-3060"])
def test_the_tilings_of_other_cards_agree(tmp_path, monkeypatch, card):
    from sakura.infers.hf.tuned import runner
    from sakura.infers.hf.tuned.kernels import attention, launch, linear

    for module in (attention, launch, linear, runner):
        monkeypatch.setattr(module, "gpu", lambda device: launch.Gpu(*card))
    reference = random_model(tmp_path)
    assert_within_rounding(changing_batch(tuned_runner(tmp_path)), reference)
    path, reference = random_gguf(tmp_path)
    assert_within_rounding(changing_batch(tuned_runner(path)), reference)


def test_scaled_rotary_positions_agree(tmp_path):
    scaling = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 512, "rope_theta": 1e6}
    reference = random_model(tmp_path, rope_parameters=scaling)
    assert_within_rounding(changing_batch(tuned_runner(tmp_path)), reference)


def test_a_cache_that_runs_full(tmp_path):
    reference = random_model(tmp_path)
    runner = tuned_runner(tmp_path, cache_tokens=260)
    released = []
    runner.release = lambda request, release=runner.release: (released.append(request.done), release(request))
    samples = changing_batch(runner, lengths=(10, 30, 12, 9, 20, 25), reply=120)
    assert False in released, "no request was evicted"
    assert [len(picked) >= 120 for picked in samples.values()] == [False] + [True] * 5
    assert_within_rounding(samples, reference)


def test_penalties_are_each_requests_own_and_survive_eviction(tmp_path):
    from sakura.infers.hf.sampler import _penalized

    reference = random_model(tmp_path).cuda()
    penalties = [{}, {"frequency_penalty": -0.3}, {"presence_penalty": -2.0}, {"repetition_penalty": 0.6}]
    penalties += [{"frequency_penalty": 1.0, "repetition_penalty": 1.5}, {"frequency_penalty": -0.1}]
    beginning = new_request(25).tokens  # Shared, and it counts for the repetition penalty all the same.
    requests = [asking(beginning + [n] * 5, max_tokens=90, temperature=0, **one) for n, one in enumerate(penalties)]
    run(tuned_runner(tmp_path, slots=4, cache_tokens=300), [(0, request) for request in requests])
    for request in requests:
        tokens = request.tokens
        with torch.no_grad():
            logits = reference(torch.tensor([tokens], device="cuda")).logits[0].cpu()
        for position in range(30, 120):
            request.tokens = tokens[:position]
            scores = _penalized(logits[position - 1], request)
            assert scores.max() - scores[tokens[position]] < 0.05


def test_the_backend_translates_and_frees_its_memory(gptq_model, caplog):
    caplog.set_level(logging.INFO)
    cat = translation_prompt("私は猫が好きです。")
    with backend(gptq_model, max_concurrency=16, max_model_len=2048) as engine:
        assert "Tuned GPU path" in caplog.text
        held = torch.cuda.memory_allocated()
        for _ in range(40):  # More than there are slots, so each must have been freed.
            stream = engine.stream(cat, Sampling(ignore_eos=True))
            next(stream)
            stream.close()
        replies = complete_all(
            engine, [(cat, {}), (cat, {"temperature": 0.1, "top_p": 0.3}), (cat, {"stop": ("猫",)})] * 9
        )
        assert [reply.text for reply in replies] == ["我喜欢猫。", "我喜欢猫。", "我喜欢"] * 9
        wild = [complete(engine, cat, temperature=2.0, seed=seed, ignore_eos=True).text for seed in (1, 1, 2)]
        assert wild[0] == wild[1] != wild[2]
    assert torch.cuda.memory_allocated() < held - 16 * 2048 * 3584  # The cache, at least.


@pytest.mark.parametrize("flags", [{"enforce_eager": True}, {"dtype": "float32"}])
def test_the_plain_path_can_be_asked_for(gptq_model, caplog, flags):
    caplog.set_level(logging.INFO)
    with backend(gptq_model, **flags) as engine:
        assert complete(engine, translation_prompt("私は猫が好きです。")).text == "我喜欢猫。"
        assert complete(engine, translation_prompt("私は猫が好きです。"), num_beams=3).text == "我喜欢猫。"
        assert len(complete(engine, "猫\n猫", prompt_logprobs=1).findings.prompt_logprobs) == 3
    assert "Tuned GPU path" not in caplog.text


def test_it_shows_special_tokens_but_has_no_beam_search(gptq_model):
    with backend(gptq_model, max_concurrency=4) as engine:
        reply = complete(engine, translation_prompt("私は猫が好きです。"), skip_special_tokens=False, ignore_eos=True)
        assert reply.text.startswith("我喜欢猫。<|im_end|>")
        assert not {"num_beams", "prompt_logprobs"} & engine.options


def test_without_triton_it_says_so_and_runs(gptq_model, caplog, monkeypatch):
    monkeypatch.setattr("sakura.infers.hf.tuned.support.find_spec", lambda name: None)
    with backend(gptq_model) as engine:
        assert complete(engine, translation_prompt("私は猫が好きです。")).text == "我喜欢猫。"
    assert "Triton is missing" in caplog.text


def test_a_context_that_does_not_fit(gptq_model, monkeypatch):
    from sakura.infers.hf.tuned import loading

    monkeypatch.setattr(loading, "spare_memory", lambda device, settings: loading.GRAPH_MEMORY + 2000 * 3584)
    monkeypatch.setattr(loading.TunedRunner, "rehearse", lambda self, real=loading.TunedRunner.rehearse: 0 * real(self))
    with backend(gptq_model, max_concurrency=4) as engine:
        assert engine.context == 2000
    with pytest.raises(SetupError, match="is 4096, but the GPU has room for 2000 tokens"):
        backend(gptq_model, max_concurrency=4, max_model_len=4096)


def test_no_memory_for_logprobs_fails_only_those_who_want_them(gptq_model, monkeypatch):
    def logprobs(*arguments):
        raise torch.OutOfMemoryError

    with backend(gptq_model, max_concurrency=4) as engine:
        monkeypatch.setattr("sakura.infers.hf.tuned.runner.logprobs", logprobs)
        with pytest.raises(GenerationFailed, match="out of memory"):
            complete(engine, "猫", logprobs=1)
        assert complete(engine, translation_prompt("私は猫が好きです。")).text == "我喜欢猫。"
