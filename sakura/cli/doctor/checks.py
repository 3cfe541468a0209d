"""What `sakura doctor` looks at without loading a model. None of it uses the network."""

import os
import shutil
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import Literal, NamedTuple

from sakura.errors import SetupError
from sakura.models.downloads.hub import HubModel
from sakura.models.library import Library, damage
from sakura.models.sizing.advice import advise
from sakura.settings import Settings
from sakura.utils.hardware import Hardware, size_text
from sakura.utils.mirrors import describe_mirrors


class Finding(NamedTuple):
    level: Literal["ok", "note", "warning", "problem"]
    text: str
    """With the fix, for a warning or a problem."""


def machine(hardware: Hardware) -> Iterator[Finding]:
    memory = f"{size_text(hardware.ram_total)} of RAM, {size_text(hardware.ram_free)} free"
    yield Finding("ok", f"{hardware.cores} CPU core{'s' * (hardware.cores > 1)}; {memory}.")
    for gpu in hardware.gpus:
        size = f"{size_text(gpu.total)}, {size_text(gpu.free)} free" if gpu.total else "memory not known"
        if gpu.free < gpu.total / 2 and not gpu.unified:
            yield Finding("warning", f"{gpu.name}: {size}. Close the programs that hold the rest, for a better model.")
        else:
            yield Finding("ok", f"{gpu.name}: {size}{', shared with the CPU' * gpu.unified}.")
    if not any(gpu.vendor == "nvidia" for gpu in hardware.gpus) and shutil.which("nvidia-smi"):
        if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
            yield Finding("warning", f"CUDA_VISIBLE_DEVICES is {chosen!r}, which names no GPU. Unset it.")
        else:
            yield Finding("warning", "nvidia-smi lists no GPU. Restart the machine, or install NVIDIA's driver again.")
    elif not hardware.gpus:
        yield Finding(
            "note",
            "No GPU was found, so models run on the CPU, slowly. "
            "If there is one, install its driver; in Docker, add `--gpus all`.",
        )


def models(settings: Settings, hardware: Hardware) -> Iterator[Finding]:
    library = Library(settings.data_folder)
    existing = next(filter(os.path.exists, (library.folder, *library.folder.parents)), None)  # A drive may be absent.
    free = shutil.disk_usage(existing).free if existing else 0
    if existing and existing.is_dir() and os.access(existing, os.W_OK):
        yield Finding("ok", f"The model folder is {library.folder}, with {size_text(free)} free.")
    else:
        yield Finding("warning", f"{library.folder} cannot be written. To download models, set --data_dir elsewhere.")
    stored = library.stored()
    for model in stored:
        about = f"{model.name}, {size_text(model.size)}"
        if fault := damage(model):
            yield Finding("problem", f"{fault} `sakura models remove {model.name}` deletes it.")
        elif model.complete:
            yield Finding("ok", about + ("." if model.ours else ", in Hugging Face's cache."))
        else:
            yield Finding("warning", f"{about}, is unfinished. Go on with `sakura models pull`, or remove it.")
    release, reason = advise(hardware, settings.reserve_vram)
    if release is None:
        yield Finding("warning", reason)
    elif any(model.release == release and model.complete for model in stored):
        yield Finding("ok", f"{release.name} is advised. {reason}")
    elif existing and release.size > free:
        yield Finding("warning", f"{release.name} is advised, and needs {size_text(release.size)}. Free some space.")
    else:
        yield Finding("note", f"{release.name} is advised. {reason} `sakura models pull` downloads it.")


def port(settings: Settings) -> Iterator[Finding]:
    from sakura.api.waitress.server import listen

    host, number = settings.address
    try:
        listen(host, number).close()
    except SetupError as error:
        if holder := _holder(number):
            yield Finding("warning", f"{error} It is held by {holder}; if that is this server, all is well.")
        else:
            yield Finding("problem", str(error))
    else:
        yield Finding("ok", f"{host}:{number} is free.")


def proxy(settings: Settings) -> Iterator[Finding]:
    """Downloads go through a proxy as they should; client tools that follow the same setting may lose their way."""
    proxies = {scheme: url for scheme, url in urllib.request.getproxies().items() if scheme in ("http", "https", "all")}
    for scheme, url in proxies.items():
        shown = url.rpartition("@")[2]
        if url.lower().startswith("socks") and find_spec("socksio") is None:
            fix = "Give its HTTP port instead, or `pip install socksio`."
            yield Finding("warning", f"The {scheme} proxy, {shown}, is SOCKS, so downloads fail. {fix}")
        else:
            yield Finding("ok", f"The {scheme} proxy is {shown}.")
    if not proxies:
        yield Finding("ok", "No proxy is set.")
    elif proxies.keys() & {"http", "all"} and not all(map(urllib.request.proxy_bypass, ("127.0.0.1", "localhost"))):
        yield Finding(
            "warning",
            "Client tools may send their requests for this server to the proxy, and get a 502. "
            "Set NO_PROXY=127.0.0.1,localhost, or add both to the proxy's exceptions.",
        )
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "yes", "true"):
        yield Finding("note", "HF_HUB_OFFLINE is set, so no model can be downloaded.")
    else:
        yield Finding("ok", f"Models are downloaded from {HubModel('').via(settings).host}.")
    if settings.in_china:
        yield Finding("ok", f"The mirrors for mainland China are chosen: {describe_mirrors()}.")
    else:
        yield Finding("note", "In mainland China, --mainland_china chooses mirrors for every download, for good.")


def _holder(number: int) -> str:
    import psutil

    with suppress(psutil.Error):
        for connection in psutil.net_connections("tcp"):
            if connection.status == psutil.CONN_LISTEN and connection.pid and connection.laddr[1:] == (number,):
                return f"{psutil.Process(connection.pid).name()} (process {connection.pid})"
    return ""
