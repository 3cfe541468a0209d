import gguf
import numpy as np
import pytest

from sakura.errors import SetupError
from sakura.models.gguf import header as gguf_header
from sakura.models.gguf.identify import read_gguf
from sakura.types import Message

SAKURA = "sakura-7b-qwen2.5-v1.0-iq4xs.gguf"


def write(path, name="Model", template=None, **options):
    writer = gguf.GGUFWriter(path, "qwen3", **options)
    writer.add_name(name)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_IQ4_XS)
    writer.add_block_count(2)
    writer.add_context_length(32768)
    writer.add_embedding_length(64)
    writer.add_head_count(4)
    writer.add_head_count_kv([1, 2])
    writer.add_key_length(128)
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list([f"<{number}>" for number in range(2000)])
    writer.add_token_types([1] * 2000)
    writer.add_eos_token_id(1999)
    if template:
        writer.add_chat_template(template)
    writer.add_tensor("token_embd.weight", np.zeros((8, 64), np.float16))
    writer.add_tensor("output.weight", np.zeros((8, 64), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def read(path, version=None):
    problems = []
    model = read_gguf(path, version, problems)
    assert not problems
    return model


def test_shape_and_meta(tmp_path):
    model = read(write(tmp_path / SAKURA))
    assert (model.id, model.version, model.quant) == (SAKURA.removesuffix(".gguf"), "1.0", "IQ4_XS")
    assert model.config == {
        **{"model_type": "qwen3", "num_hidden_layers": 2, "hidden_size": 64, "num_attention_heads": 4},
        **{"num_key_value_heads": 2, "head_dim": 128, "max_position_embeddings": 32768, "vocab_size": 2000},
    }
    assert model.meta == dict(vocab_type=2, n_vocab=2000, n_ctx_train=32768, n_embd=64, n_params=1024, size=3072)  # noqa: C408


def test_block_sizes_are_the_makers():
    known = {kind.value: (kind.name, *sizes) for kind, sizes in gguf.GGML_QUANT_SIZES.items()}
    assert gguf_header._TYPES.items() <= known.items()


def test_a_renamed_file_is_known_by_its_header(tmp_path):
    model = read(write(tmp_path / "模型.GGUF", "Sakura 14B Qwen3 v1.5"))
    assert (model.version, model.name) == ("1.5", "Sakura-14B-Qwen3-v1.5")


def test_the_name_beats_a_header_that_disagrees_with_a_warning(tmp_path, caplog):
    assert read(write(tmp_path / "Sakura-Galtransl-7B-v3.7.gguf", "Sakura-7B-v1.0")).version == "galtransl-3"
    assert "header of Sakura-7B-v1.0" in caplog.text


def test_a_version_flag_that_contradicts_the_file_is_a_problem(tmp_path):
    read_gguf(write(tmp_path / SAKURA), "0.9", problems := [])
    assert "is version 1.0" in problems[0]


def test_another_model_brings_its_chat_template(tmp_path):
    model = read(write(tmp_path / "other.gguf", template="{{ messages[0].content }}{{ eos_token }}"))
    assert (model.version, model.profile.chat.render([Message("user", "朝")])) == (None, "朝<1999>")


def test_a_split_model_by_any_part_or_by_its_folder(tmp_path):
    write(tmp_path / SAKURA, split_max_tensors=1)
    first, second = sorted(tmp_path.iterdir())
    for source in (first, second, tmp_path):
        model = read(source)
        assert (model.path, model.name, model.meta["size"]) == (first, SAKURA.removesuffix(".gguf"), 3072)
    second.unlink()
    with pytest.raises(SetupError, match=r"00002-of-00002\.gguf is missing"):
        read(first)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: b"", "not a GGUF file"),
        (lambda data: b"version https://git-lfs", "not a GGUF file"),
        (lambda data: data[:-1], "incomplete"),
        (lambda data: data[:900], "cut short"),
        (lambda data: data[:4] + b"\1\0\0\0" + data[8:], "version 1"),
        (lambda data: data[:8] + b"\xff" * 16 + data[24:], "damaged"),
        (lambda data: data[:8] + bytes(16), "not of a language model"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, damage, words):
    path = write(tmp_path / SAKURA)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(SetupError, match=words):
        read(path)


def test_any_damaged_byte_of_a_header_gives_a_model_or_a_refusal(tmp_path):
    path = write(tmp_path / SAKURA)
    data, refused = path.read_bytes(), 0
    for at in [*range(450), *range(len(data) - 3250, len(data) - 3072)]:
        path.write_bytes(data[:at] + b"\x09" + data[at + 1 :])
        try:
            read_gguf(path, None, [])
        except SetupError:
            refused += 1
    assert refused > 100


def test_no_file_or_several(tmp_path):
    with pytest.raises(SetupError, match="There is no file"):
        read(tmp_path / SAKURA)
    write(tmp_path / "a.gguf"), write(tmp_path / "b.gguf")
    with pytest.raises(SetupError, match=r"a\.gguf, b\.gguf"):
        read(tmp_path)


def test_a_templates_tokens_are_read_without_the_whole_vocabulary(tmp_path, monkeypatch):
    decoded, string = [], gguf_header._Reader._string
    monkeypatch.setattr(gguf_header._Reader, "_string", lambda self: decoded.append(1) or string(self))
    model = read(write(tmp_path / "other.gguf", template="{{ messages[0].content }}{{ bos_token }}{{ eos_token }}"))
    assert model.profile.chat.render([Message("user", "a")]) == "a<1999>" and len(decoded) < 100


def test_a_template_may_mark_text_for_training(tmp_path):
    template = "( {%- generation -%} {{ messages[0].content }}{% endgeneration %})"
    assert read(write(tmp_path / "other.gguf", template=template)).profile.chat.render([Message("user", "a")]) == "(a)"
