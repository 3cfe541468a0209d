"""What `sakura doctor` looks at without loading a model. None of it uses the network."""

import os
import shutil
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import Literal, NamedTuple

from sakura.cli.models import advice_text
from sakura.errors import SetupError
from sakura.i18n import Text, msg, plural, sentences
from sakura.models.downloads.hub import HubModel
from sakura.models.library import Library, damage
from sakura.models.sizing.advice import advise
from sakura.settings import Settings
from sakura.utils.hardware import Gpu, Hardware, size_text
from sakura.utils.hardware_gpus import nvidia_smi
from sakura.utils.network import describe_mirrors


class Finding(NamedTuple):
    level: Literal["ok", "note", "warning", "problem"]
    text: Text
    """With the fix, for a warning or a problem."""


def machine(hardware: Hardware) -> Iterator[Finding]:
    yield Finding(
        "ok",
        plural(
            "{count} CPU core; {total} of RAM, {free} free.",
            "{count} CPU cores; {total} of RAM, {free} free.",
            hardware.cores,
            total=size_text(hardware.ram_total),
            free=size_text(hardware.ram_free),
        ),
    )
    yield from map(_card, hardware.gpus)
    if not any(gpu.vendor == "nvidia" for gpu in hardware.gpus) and nvidia_smi():
        if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
            yield Finding(
                "warning", msg("CUDA_VISIBLE_DEVICES is {value}, which names no GPU. Unset it.", value=repr(chosen))
            )
        else:
            yield Finding(
                "warning", msg("nvidia-smi lists no GPU. Restart the machine, or install NVIDIA's driver again.")
            )
    elif not hardware.gpus:
        yield Finding(
            "note",
            msg(
                "No GPU was found, so models run on the CPU, slowly. "
                "If there is one, install its driver; in Docker, add `--gpus all`."
            ),
        )


def _card(gpu: Gpu) -> Finding:
    memory = (
        msg("{total}, {free} free", total=size_text(gpu.total), free=size_text(gpu.free))
        if gpu.total
        else msg("memory not known")
    )
    if gpu.unified:
        return Finding("ok", msg("{gpu}: {memory}, shared with the CPU.", gpu=gpu.name, memory=memory))
    about = msg("{gpu}: {memory}.", gpu=gpu.name, memory=memory)
    if gpu.free < gpu.total / 2:
        return Finding("warning", sentences(about, msg("Close the programs that hold the rest, for a better model.")))
    return Finding("ok", about)


def models(settings: Settings, hardware: Hardware) -> Iterator[Finding]:
    library = Library(settings.data_folder)
    existing = next(filter(os.path.exists, (library.folder, *library.folder.parents)), None)  # A drive may be absent.
    free = shutil.disk_usage(existing).free if existing else 0
    if existing and existing.is_dir() and os.access(existing, os.W_OK):
        yield Finding(
            "ok", msg("The model folder is {folder}, with {size} free.", folder=library.folder, size=size_text(free))
        )
    else:
        yield Finding(
            "warning",
            msg("{folder} cannot be written. To download models, set --data_dir elsewhere.", folder=library.folder),
        )
    stored = library.stored()
    for model in stored:
        about = {"model": model.name, "size": size_text(model.size)}
        if fault := damage(model):
            yield Finding(
                "problem", sentences(fault, msg("`sakura models remove {model}` deletes it.", model=model.name))
            )
        elif model.complete and model.ours:
            yield Finding("ok", msg("{model}, {size}.", **about))
        elif model.complete:
            yield Finding("ok", msg("{model}, {size}, in Hugging Face's cache.", **about))
        else:
            yield Finding(
                "warning",
                msg("{model}, {size}, is unfinished. Go on with `sakura models pull`, or remove it.", **about),
            )
    release, reason = advise(hardware, settings.reserve_vram)
    if release is None:
        yield Finding("warning", reason)
    elif any(model.release == release and model.complete for model in stored):
        yield Finding("ok", advice_text(release.name, reason))
    elif existing and release.size > free:
        yield Finding(
            "warning",
            msg(
                "{model} is advised, and needs {size}. Free some space.",
                model=release.name,
                size=size_text(release.size),
            ),
        )
    else:
        yield Finding("note", sentences(advice_text(release.name, reason), msg("`sakura models pull` downloads it.")))


def port(settings: Settings) -> Iterator[Finding]:
    from sakura.api.waitress.server import listen

    host, number = settings.address
    try:
        listen(host, number).close()
    except SetupError as error:
        if holder := _holder(number):
            held = msg(
                "It is held by {program} (process {pid}); if that is this server, all is well.",
                program=holder[0],
                pid=holder[1],
            )
            yield Finding("warning", sentences(error.message, held))
        else:
            yield Finding("problem", error.message)
    else:
        yield Finding("ok", msg("{address} is free.", address=f"{host}:{number}"))


def proxy(settings: Settings) -> Iterator[Finding]:
    """Downloads go through a proxy as they should; client tools that follow the same setting may lose their way."""
    proxies = {scheme: url for scheme, url in urllib.request.getproxies().items() if scheme in ("http", "https", "all")}
    for scheme, url in proxies.items():
        shown = url.rpartition("@")[2]
        if url.lower().startswith("socks") and find_spec("socksio") is None:
            cause = msg("The {scheme} proxy, {address}, is SOCKS, so downloads fail.", scheme=scheme, address=shown)
            yield Finding("warning", sentences(cause, msg("Give its HTTP port instead, or `pip install socksio`.")))
        else:
            yield Finding("ok", msg("The {scheme} proxy is {address}.", scheme=scheme, address=shown))
    if not proxies:
        yield Finding("ok", msg("No proxy is set."))
    elif proxies.keys() & {"http", "all"} and not all(map(urllib.request.proxy_bypass, ("127.0.0.1", "localhost"))):
        yield Finding(
            "warning",
            msg(
                "Client tools may send their requests for this server to the proxy, and get a 502. "
                "Set NO_PROXY=127.0.0.1,localhost, or add both to the proxy's exceptions."
            ),
        )
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "yes", "true"):
        yield Finding("note", msg("HF_HUB_OFFLINE is set, so no model can be downloaded."))
    else:
        yield Finding("ok", msg("Models are downloaded from {host}.", host=HubModel("").via(settings).host))
    if settings.in_china:
        yield Finding("ok", msg("The mirrors for mainland China are chosen: {mirrors}.", mirrors=describe_mirrors()))
    else:
        yield Finding("note", msg("In mainland China, --mainland_china chooses mirrors for every download, for good."))


def _holder(number: int) -> tuple[str, int] | None:
    """The name and the id of the process that listens on that port."""
    import psutil

    with suppress(psutil.Error):
        for connection in psutil.net_connections("tcp"):
            if connection.status == psutil.CONN_LISTEN and connection.pid and connection.laddr[1:] == (number,):
                return psutil.Process(connection.pid).name(), connection.pid
    return None
