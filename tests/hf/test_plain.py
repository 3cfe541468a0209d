import json
from functools import partial

import pytest
import torch
import transformers
from safetensors.torch import load_file

from sakura.errors import SetupError
from sakura.infers.hf.checkpoint import Checkpoint
from sakura.infers.hf.devices import spare_memory
from sakura.infers.hf.plain import loading
from sakura.infers.hf.plain.runner import PlainRunner
from sakura.infers.hf.scheduler import Limits
from tests.hf.agreement import changing_batch, new_request, run, worst_error
from tests.hf.tiny import FORMATS, edit_config, identify, write_model

pytestmark = pytest.mark.engine

SMALL_STEPS = Limits(slots=4, step_tokens=48, cache_tokens=10_000)


def plain_runner(folder, device="cpu", dtype=torch.float32, asked="float32"):
    settings, model = identify(folder, dtype=asked)
    config = transformers.AutoConfig.from_pretrained(folder)
    loaded = loading.load_model(Checkpoint(folder, model), config, settings, torch.device(device), dtype)
    return PlainRunner(loaded, 1024, None, partial(spare_memory, settings=settings))


def weight_bytes(runner):
    return sum(tensor.nbytes for tensor in runner.model.model.layers.state_dict().values())


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_agrees_with_stock_transformers(tmp_path, name):
    reference = write_model(tmp_path, quantization=FORMATS[name])
    assert worst_error(changing_batch(plain_runner(tmp_path), SMALL_STEPS), reference) < 1e-3


@pytest.mark.parametrize("name", ["gptq-act-order", "awq"])
def test_the_4_bit_kernel_agrees_within_bfloat16_rounding(tmp_path, name):
    reference = write_model(tmp_path, quantization=FORMATS[name])
    runner = plain_runner(tmp_path, asked="auto")
    assert type(runner.model.model.layers[0].mlp.up_proj).__name__ == "KernelLinear"
    assert worst_error(changing_batch(runner), reference) < 0.1


@pytest.mark.gpu
@pytest.mark.parametrize("asked", ["auto", "float16"])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_agrees_on_a_gpu(tmp_path, name, asked):
    reference = write_model(tmp_path, quantization=FORMATS[name])
    runner = plain_runner(tmp_path, "cuda:0", torch.float16, asked)
    assert worst_error(changing_batch(runner, SMALL_STEPS), reference) < (0.1 if asked == "auto" else 0.02)


@pytest.mark.parametrize("asked", ["auto", "float32"])
def test_weights_stay_packed(tmp_path, asked):
    reference = write_model(tmp_path, quantization=FORMATS["gptq"])
    count = sum(parameter.numel() for parameter in reference.model.layers.parameters())
    assert weight_bytes(plain_runner(tmp_path, asked=asked)) < 0.6 * count


def test_a_short_last_group(tmp_path):
    reference = write_model(tmp_path, quantization=FORMATS["gptq"] | {"desc_act": True}, intermediate_size=192)
    assert worst_error(changing_batch(plain_runner(tmp_path)), reference) < 1e-3


@pytest.mark.parametrize(
    ("model_type", "shape"),
    [
        ("qwen3", {"head_dim": 64}),
        ("mistral", {"sliding_window": 16}),
        ("gpt2", {}),
        ("bloom", {}),
        ("lfm2", {"layer_types": ["conv", "full_attention"]}),
        ("mamba", {"state_size": 4}),
    ],
)
def test_other_architectures(tmp_path, model_type, shape):
    reference = write_model(tmp_path, model_type, **shape)
    assert worst_error(changing_batch(plain_runner(tmp_path), SMALL_STEPS), reference) < 2e-3


def test_a_full_cache_changes_no_result(tmp_path):
    reference = write_model(tmp_path)
    runner = plain_runner(tmp_path)
    released = []
    runner.release = lambda request, release=runner.release: (released.append(request.done), release(request))
    samples = changing_batch(runner, Limits(4, 48, 120), lengths=(10, 10, 12, 9), reply=60)
    assert False in released, "no request was evicted"
    assert worst_error(samples, reference) < 1e-3


def test_running_replies_share_one_forward_pass(tmp_path):
    write_model(tmp_path)
    runner = plain_runner(tmp_path)
    rows = []
    runner.model.lm_head.register_forward_hook(lambda module, inputs, output: rows.append(len(output)))
    run(runner, [(0, new_request(5 + index, max_tokens=4)) for index in range(6)])
    assert rows == [1] * 6 + [6] * 3
    assert not runner._batches


def test_an_old_auto_gptq_folder(tmp_path):
    reference = write_model(tmp_path, quantization=FORMATS["gptq-act-order"])
    edit_config(tmp_path, quantization_config=None)
    (tmp_path / "quantize_config.json").write_text(json.dumps({"bits": 4, "group_size": 32, "desc_act": True}), "utf-8")
    torch.save(load_file(tmp_path / "model.safetensors"), tmp_path / "gptq_model-4bit-32g.bin")
    (tmp_path / "model.safetensors").unlink()
    assert worst_error(changing_batch(plain_runner(tmp_path)), reference) < 1e-3


def test_sharded_pickles(tmp_path):
    reference = write_model(tmp_path)
    shards = {}
    for path in list(tmp_path.glob("*.safetensors")):
        tensors = load_file(path)
        torch.save(tensors, tmp_path / f"pytorch_{path.stem}.bin")
        shards |= dict.fromkeys(tensors, f"pytorch_{path.stem}.bin")
    for path in list(tmp_path.glob("*.safetensors*")):
        path.unlink()
    (tmp_path / "pytorch_model.bin.index.json").write_text(json.dumps({"metadata": {}, "weight_map": shards}), "utf-8")
    assert len(set(shards.values())) > 1
    assert worst_error(changing_batch(plain_runner(tmp_path)), reference) < 1e-3


@pytest.mark.parametrize("name", ["unquantized", "gptq"])
def test_missing_tensors_are_not_left_random(tmp_path, name):
    write_model(tmp_path, quantization=FORMATS[name])
    edit_config(tmp_path, num_hidden_layers=3, layer_types=None)
    with pytest.raises(SetupError, match=r"lack model\.layers\.2\."):
        plain_runner(tmp_path)


def test_a_model_too_large_for_one_gpu_is_spread_over_several(tmp_path):
    model = write_model(tmp_path, vocab_size=256, pad_token_id=0, num_hidden_layers=12)
    size = sum(parameter.nbytes for parameter in model.parameters())
    assert loading.place(model, {1: 2 * size, 0: size}) == {"": 1}
    placement = loading.place(model, {0: size, 1: size})
    assert 4 <= sum(placement.get(f"model.layers.{index}") == 1 for index in range(12)) <= 8
    with pytest.raises(SetupError, match=r"needs about 8 MiB of GPU memory"):
        loading.place(model, {0: size // 3, 1: size // 3})
