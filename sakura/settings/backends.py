"""Settings that choose the model and its engine."""

from typing import Annotated, Any, Literal

from pydantic import Field, SecretStr

from sakura.settings.base import Flag, Options

_TORCH = ("transformers", "vllm")


class ModelOptions(Options):
    """Model"""

    model_name_or_path: Annotated[str | None, Flag("MODEL", ("-m", "--model"))] = Field(
        None, description="A model folder or a Hugging Face id. With no backend flag, transformers runs it."
    )
    model_version: Annotated[str | None, Flag("VERSION")] = Field(
        None, description="Such as 0.9, 1.0, 1.5 or galtransl-3. Default: what the model says."
    )
    served_model_name: Annotated[str | None, Flag(aliases=("-a", "--alias"))] = Field(
        None, description="The model's name in replies. Default: its true name, from which clients pick a prompt."
    )
    revision: Annotated[str | None, Flag(backends=_TORCH)] = Field(
        None, description="The branch, tag or commit of a Hugging Face model."
    )
    use_gptq_model: Annotated[bool, Flag(backends=_TORCH)] = Field(
        False, description="The model is GPTQ. Detected when left out."
    )
    use_awq_model: Annotated[bool, Flag(backends=_TORCH)] = Field(
        False, description="The model is AWQ. Detected when left out."
    )
    trust_remote_code: bool = Field(False, description="Allow Python code that comes with the model to run.")
    llama: bool = Field(False, description="Obsolete: the architecture is read from the model.")


class EngineOptions(Options):
    """Any backend, transformers included"""

    max_concurrency: Annotated[int | None, Flag("N")] = Field(
        None, ge=1, le=4096, description="Replies generated at once. Default: the engine's slots."
    )
    max_model_len: Annotated[int | None, Flag("TOKENS", backends=_TORCH)] = Field(
        None, ge=16, description="The most tokens in a prompt and its reply. Default: the model's, up to 8192."
    )
    dtype: Annotated[
        Literal["auto", "half", "float16", "bfloat16", "float", "float32"], Flag("TYPE", backends=_TORCH)
    ] = Field("auto", description="The type to compute in: auto, float16, bfloat16 or float32.")
    enforce_eager: Annotated[bool, Flag(backends=_TORCH)] = Field(
        False, description="Use no CUDA graphs or compiled kernels: a quicker start, and slower replies."
    )
    gpu_memory_utilization: Annotated[float, Flag("SHARE", backends=_TORCH)] = Field(
        0.9, gt=0, le=1, description="The share of each GPU's memory that the engine may take."
    )
    engine_args: Annotated[dict[str, Any], Flag("JSON", backends=("vllm",))] = Field(
        {}, description="Further arguments of the engine itself. Any flag that is not listed here is taken as one."
    )


class VllmOptions(Options):
    """vLLM"""

    vllm: bool = Field(False, description="Run the model on vLLM.")
    tensor_parallel_size: Annotated[int, Flag("N", ("-tp",), backends=("vllm",))] = Field(
        1, ge=1, description="GPUs to split each layer over."
    )
    quantization: Annotated[str | None, Flag("METHOD", ("-q",), backends=("vllm",))] = Field(
        None, description="vLLM's name for the quantization method. Default: what the model says."
    )


class LlamaCppOptions(Options):
    """llama.cpp"""


class UpstreamOptions(Options):
    """Upstream"""

    upstream: Annotated[str | None, Flag("URL")] = Field(
        None, description="Use the model of a server that is already running, such as llama-server or vLLM."
    )
    upstream_key: Annotated[SecretStr | None, Flag("KEY", backends=("upstream",))] = Field(
        None, description="That server's API key."
    )
