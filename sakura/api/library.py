"""Routes that show the machine and its models, and download and switch them."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import Field, StrictBool

from sakura.api.http.bodies import Strict, json_body
from sakura.api.openapi import JSON, answers
from sakura.errors import SetupError
from sakura.infers.child.comparisons import Comparison
from sakura.infers.child.environment import Environment, is_available
from sakura.infers.child.install import DISK_SIZE, DOWNLOAD_SIZE, source_hosts
from sakura.infers.llamacpp.program import find_program
from sakura.infers.llamacpp.releases import release_origin
from sakura.infers.supervisor import State
from sakura.models.choice import is_remote
from sakura.models.downloads.hub import HubModel
from sakura.models.library import Stored, damage
from sakura.models.releases import Release, releases
from sakura.models.sizing.advice import advise, place
from sakura.settings import Settings
from sakura.switcher import Switcher
from sakura.switcher.gpu import GpuEngine
from sakura.switcher.tasks import Task
from sakura.utils.hardware import Hardware
from sakura.utils.mirrors import host_of, hosts


class NamedModel(Strict):
    name: str = Field(max_length=1000, description="A `name` from the `models` of GET /v1/library.")


class DownloadRequest(NamedModel):
    mirror: StrictBool = Field(False, description="Download from hf-mirror.com, for where the hub cannot be reached.")


class MirrorsRequest(Strict):
    mainland_china: StrictBool = Field(description="Download through the mirrors that GET /v1/library names.")


class LoadRequest(DownloadRequest):
    download: StrictBool = Field(False, description="Agree to download the model, and llama.cpp, if they are missing.")
    unverified: StrictBool = Field(False, description="Agree to run llama.cpp even if no digest can be had for it.")


def routes(switcher: Switcher) -> Blueprint:
    blueprint = Blueprint("library", __name__, url_prefix="/v1/library")
    gpu = GpuEngine(switcher)

    @blueprint.get("")
    def overview() -> ResponseReturnValue:
        """Report the hardware, the engine, the models on disk and released, the advised one, and the present task."""
        task = _task(switcher.task)  # First, so that a task that is done never comes with the state before it.
        settings, hardware = switcher.settings, switcher.hardware
        release, reason = advise(hardware, settings.reserve_vram)
        return {
            "hardware": asdict(hardware),
            "engine": _engine(switcher),
            "can_switch": not is_remote(settings),
            "llamacpp_installed": settings.llama_server is not None or find_program(settings) is not None,
            "gpu_engine": _gpu_engine(gpu, settings),
            "downloads": _downloads(settings),
            "folder": str(switcher.library.folder),
            "models": _models(switcher, hardware),
            "advice": {"name": release and release.name, "reason": reason},
            "task": task,
        }

    @blueprint.post("/load")
    @answers(202, JSON)
    @json_body(LoadRequest)
    def load(body: LoadRequest) -> ResponseReturnValue:
        """Start switching to a model. The present one serves until the new one is on disk and has passed its checks."""
        return {"task": _task(switcher.load(body.name, body.download, body.mirror, body.unverified))}, 202

    @blueprint.post("/download")
    @answers(202, JSON)
    @json_body(DownloadRequest)
    def download(body: DownloadRequest) -> ResponseReturnValue:
        """Start or resume downloading a released model, without loading it."""
        return {"task": _task(switcher.download(body.name, body.mirror))}, 202

    @blueprint.post("/install")
    @answers(202, JSON)
    def install() -> ResponseReturnValue:
        """Start installing the llama.cpp build that suits this machine. To agree to one unverified, use /load."""
        return {"task": _task(switcher.install())}, 202

    @blueprint.post("/gpu-engine/install")
    @answers(202, JSON)
    def install_gpu_engine() -> ResponseReturnValue:
        """Start installing the GPU engine, and then compare it with llama.cpp on the present model."""
        return {"task": _task(gpu.install())}, 202

    @blueprint.post("/gpu-engine/compare")
    @answers(202, JSON)
    def compare_engines() -> ResponseReturnValue:
        """Start timing both engines on the present model, which is away meanwhile and comes back on the faster."""
        return {"task": _task(gpu.compare())}, 202

    @blueprint.post("/gpu-engine/remove")
    @answers(202, JSON)
    def remove_gpu_engine() -> ResponseReturnValue:
        """Start deleting the GPU engine. A model that runs on it goes back to llama.cpp."""
        return {"task": _task(gpu.remove())}, 202

    @blueprint.post("/mirrors")
    @answers(204)
    @json_body(MirrorsRequest)
    def choose_mirrors(body: MirrorsRequest) -> ResponseReturnValue:
        """Choose whether models, engines and packages come from the mirrors for mainland China. It is remembered."""
        switcher.choose_mirrors(body.mainland_china)
        return "", 204

    @blueprint.post("/cancel")
    @answers(202, JSON)
    def cancel() -> ResponseReturnValue:
        """Stop the present download or comparison. What has arrived is kept, and the next download goes on from it."""
        switcher.cancel()
        return {"task": _task(switcher.task)}, 202

    @blueprint.post("/remove")
    @answers(204)
    @json_body(NamedModel)
    def remove(body: NamedModel) -> ResponseReturnValue:
        """Delete a model, or an unfinished download, from the model folder."""
        switcher.remove(body.name)
        return "", 204

    return blueprint


def _task(task: Task | None) -> dict[str, Any] | None:
    keys = ("state", "name", "step", "done", "total", "error", "reason")
    return {key: getattr(task, key) for key in keys} if task else None


def _downloads(settings: Settings) -> dict[str, Any]:
    hub = None
    with suppress(SetupError):  # A download reports a bad HF_ENDPOINT.
        hub = HubModel("").via(settings).host
    return {
        "mainland_china": settings.in_china,
        "hosts": {"hub": hub, "github": host_of(release_origin(settings, []).url)},
        "mirrors": {kind: host_of(url) for kind, url in hosts(True)._asdict().items()},
    }


def _gpu_engine(gpu: GpuEngine, settings: Settings) -> dict[str, Any]:
    comparison = gpu.comparison
    return {
        "suits_model": gpu.suits_model,
        "available": is_available(settings),
        "removable": Environment(settings).folder.exists(),
        "download_size": DOWNLOAD_SIZE,
        "disk_size": DISK_SIZE,
        "hosts": source_hosts(settings, gpu.build) if gpu.build else [],
        "comparison": comparison and _comparison(comparison),
    }


def _comparison(comparison: Comparison) -> dict[str, Any]:
    return {
        "timings": {engine: timing.model_dump() for engine, timing in comparison.timings.items()},
        "failures": {engine: comparison.failure(engine) for engine in comparison.failures},
        "faster": comparison.faster,
    }


def _engine(switcher: Switcher) -> dict[str, Any]:
    engine = switcher.engine
    plan, state = engine.plan, engine.state
    return {
        "state": state,
        "detail": engine.detail,
        "backend": plan and plan.engine,
        "model": plan and plan.model.id,
        "slots": engine.admission.slots if state is State.READY else 0,
    }


def _models(switcher: Switcher, hardware: Hardware) -> list[dict[str, Any]]:
    stored = {model.name: model for model in switcher.loadable()}
    plan, state = switcher.engine.plan, switcher.engine.state
    loaded = (plan.model.path or Path(plan.model.source)) if plan and state in (State.READY, State.RESTARTING) else None

    def entry(name: str, release: Release | None, model: Stored | None) -> dict[str, Any]:
        runs, fit = place(release, hardware, switcher.settings.reserve_vram) if release else (None, None)
        damaged = bool(model and damage(model))
        return {
            "name": name,
            "size": release.size if release and (damaged or not (model and model.complete)) else model and model.size,
            "on_disk": bool(model and model.complete),
            "damaged": damaged,
            "downloaded": model.size if model else 0,
            "removable": bool(model and model.ours),
            "loaded": bool(model and model.path == loaded),
            "repository": release and release.repository,
            "purpose": release and release.purpose,
            "licence": release and release.licence,
            "runs": runs,
            "slots": fit and fit.slots,
        }

    released = [entry(release.name, release, stored.pop(release.name, None)) for release in releases()]
    return released + [entry(name, model.release, model) for name, model in stored.items()]
