"""Settings that choose the model and its engine."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, SecretStr

from sakura.i18n import msg, verbatim
from sakura.settings.adapters import Adapter, adapters
from sakura.settings.base import Flag, Options

_TORCH = ("transformers", "vllm")
_LAYER_WORDS = {"all": -1, "auto": None}


class ModelOptions(Options):
    heading = msg("Model")

    model_name_or_path: Annotated[str | None, Flag("MODEL", ("-m", "--model"))] = Field(
        None,
        description=msg(
            "A GGUF file, a model folder, a Hugging Face id, or a name from `sakura models list`. "
            "Default: the best on disk, or the advised one."
        ),
    )
    model_version: Annotated[str | None, Flag("VERSION")] = Field(
        None, description=msg("Such as 0.9, 1.0, 1.5 or galtransl-3. Default: what the model says.")
    )
    served_model_name: Annotated[str | None, Flag(aliases=("-a", "--alias"))] = Field(
        None, description=msg("The model's name in replies. Default: its true name, from which clients pick a prompt.")
    )
    revision: Annotated[str | None, Flag(backends=_TORCH)] = Field(
        None, description=msg("The branch, tag or commit of a Hugging Face model.")
    )
    use_gptq_model: Annotated[bool, Flag(backends=_TORCH)] = Field(
        False, description=msg("The model is GPTQ. Detected when left out.")
    )
    use_awq_model: Annotated[bool, Flag(backends=_TORCH)] = Field(
        False, description=msg("The model is AWQ. Detected when left out.")
    )
    trust_remote_code: bool = Field(False, description=msg("Allow Python code that comes with the model to run."))
    llama: bool = Field(False, description=msg("Obsolete: the architecture is read from the model."))


class EngineOptions(Options):
    heading = msg("Any backend, transformers included")

    transformers: bool = Field(False, description=msg("Run a GGUF file on the GPU engine. Other models need no flag."))
    engine_python: Annotated[Path | None, Flag("PATH")] = Field(
        None,
        description=msg(
            "A Python with torch, to run transformers in. Default: the one from `sakura engine install gpu`, "
            "or the server's own."
        ),
    )
    max_concurrency: Annotated[int | None, Flag("N")] = Field(
        None, ge=1, le=4096, description=msg("Replies generated at once. Default: the engine's slots.")
    )
    max_model_len: Annotated[int | None, Flag("TOKENS", backends=(*_TORCH, "llamacpp", "ollama"))] = Field(
        None, ge=16, description=msg("The most tokens in a prompt and its reply. Default: what fits, up to 8192.")
    )
    dtype: Annotated[
        Literal["auto", "half", "float16", "bfloat16", "float", "float32"], Flag("TYPE", backends=_TORCH)
    ] = Field("auto", description=msg("The type to compute in: auto, float16, bfloat16 or float32."))
    enforce_eager: Annotated[bool, Flag(backends=_TORCH)] = Field(
        False, description=msg("Use no CUDA graphs or compiled kernels: a quicker start, and slower replies.")
    )
    gpu_memory_utilization: Annotated[float, Flag("SHARE", backends=_TORCH)] = Field(
        0.9, gt=0, le=1, description=msg("The share of each GPU's memory that the engine may take.")
    )
    hang_timeout: Annotated[float, Flag("SECONDS")] = Field(
        120,
        gt=0,
        description=msg("A request has hung after this long with no token, beyond the time to read the prompts."),
    )
    drain_timeout: Annotated[float, Flag("SECONDS")] = Field(
        8,
        ge=0,
        description=msg("How long open requests may take to finish when the server stops or changes its model."),
    )
    engine_args: Annotated[dict[str, Any], Flag("JSON", backends=("vllm", "llamacpp"))] = Field(
        {}, description=msg("Further arguments of the engine itself. Any flag that is not listed here is taken as one.")
    )


class VllmOptions(Options):
    heading = verbatim("vLLM")

    vllm: bool = Field(False, description=msg("Run the model on vLLM."))
    tensor_parallel_size: Annotated[int, Flag("N", ("-tp",), backends=("vllm",))] = Field(
        1, ge=1, description=msg("GPUs to split each layer over.")
    )
    quantization: Annotated[str | None, Flag("METHOD", ("-q",), backends=("vllm",))] = Field(
        None, description=msg("vLLM's name for the quantization method. Default: what the model says.")
    )
    lora_modules: Annotated[
        tuple[Adapter, ...], BeforeValidator(adapters), Flag("NAME=PATH", backends=("vllm",), several=True)
    ] = Field((), description=msg("A LoRA adapter, which a request chooses as its model. Repeat it for more."))
    headless: Annotated[bool, Flag(backends=("vllm",))] = Field(
        False, description=msg("Only lend this machine to a server on another. A --node_rank above 0 implies it.")
    )


class LlamaProgramOptions(Options):
    heading = msg("The llama.cpp program")

    llama_server: Annotated[Path | None, Flag("PATH")] = Field(
        None,
        description=msg("The llama-server program, or its folder. Default: the installed one, or the one on PATH."),
    )
    llama_releases: Annotated[str | None, Flag("URL")] = Field(
        None,
        description=msg(
            "A mirror of api.github.com/repos/ggml-org/llama.cpp/releases, to name llama.cpp's archives and "
            "their digests. Default: they are fetched by address."
        ),
    )


class LlamaCppOptions(LlamaProgramOptions):
    heading = msg("llama.cpp and Ollama")

    llama_cpp: bool = Field(
        False, description=msg("Run a GGUF file on llama.cpp, even where the GPU engine was measured to be faster.")
    )
    use_gpu: Annotated[bool, Flag(backends=("llamacpp", "ollama"))] = Field(
        False, description=msg("Warn if no GPU can be used. One that can is used with no flag.")
    )
    n_gpu_layers: Annotated[
        int | None,
        BeforeValidator(lambda layers: _LAYER_WORDS.get(str(layers).lower(), layers)),
        Flag("N", ("-ngl", "--gpu-layers"), backends=("llamacpp", "ollama")),
    ] = Field(
        None,
        description=msg("Layers on the GPU: -1 is all, and 0 is none unless --use_gpu is set. Default: what fits."),
    )
    ollama: bool = Field(
        False, description=msg("Use a running Ollama, at OLLAMA_HOST. The model is then one of its tags.")
    )

    @property
    def gpu_layers(self) -> int | None:
        """To SakuraLLM's server, 0 with --use_gpu is no limit."""
        return None if self.use_gpu and self.n_gpu_layers == 0 else self.n_gpu_layers


class UpstreamOptions(Options):
    heading = msg("Upstream")

    upstream: Annotated[str | None, Flag("URL")] = Field(
        None, description=msg("Use the model of a server that is already running, such as llama-server or vLLM.")
    )
    upstream_key: Annotated[SecretStr | None, Flag("KEY", backends=("upstream",))] = Field(
        None, description=msg("That server's API key.")
    )
