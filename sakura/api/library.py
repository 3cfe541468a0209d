"""Routes that show the machine and its models, and download and switch them."""

from dataclasses import asdict
from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import Field, StrictBool

from sakura.api.bodies import Strict, json_body
from sakura.api.openapi import JSON, answers
from sakura.infers.llamacpp.program import find_program
from sakura.infers.supervisor import State
from sakura.models.advice import advise, place
from sakura.models.choice import is_remote
from sakura.models.library import Stored
from sakura.models.releases import Release, releases
from sakura.switcher import Switcher, Task
from sakura.utils.hardware import Hardware


class NamedModel(Strict):
    name: str = Field(max_length=1000, description="A `name` from the `models` of GET /v1/library.")


class DownloadRequest(NamedModel):
    mirror: StrictBool = Field(False, description="Download from hf-mirror.com, for where the hub cannot be reached.")


class LoadRequest(DownloadRequest):
    download: StrictBool = Field(False, description="Agree to download the model, and llama.cpp, if they are missing.")


def routes(switcher: Switcher) -> Blueprint:
    blueprint = Blueprint("library", __name__, url_prefix="/v1/library")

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
        return {"task": _task(switcher.load(body.name, body.download, body.mirror))}, 202

    @blueprint.post("/download")
    @answers(202, JSON)
    @json_body(DownloadRequest)
    def download(body: DownloadRequest) -> ResponseReturnValue:
        """Start or resume downloading a released model, without loading it."""
        return {"task": _task(switcher.download(body.name, body.mirror))}, 202

    @blueprint.post("/install")
    @answers(202, JSON)
    def install() -> ResponseReturnValue:
        """Start installing the llama.cpp build that suits this machine."""
        return {"task": _task(switcher.install())}, 202

    @blueprint.post("/cancel")
    @answers(202, JSON)
    def cancel() -> ResponseReturnValue:
        """Stop the present download. What has arrived of a model is kept, and the next download goes on from it."""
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
    return {key: getattr(task, key) for key in ("state", "name", "step", "done", "total", "error")} if task else None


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
    loaded = plan.model.path if plan and state in (State.READY, State.RESTARTING) else None

    def entry(name: str, release: Release | None, model: Stored | None) -> dict[str, Any]:
        runs, fit = place(release, hardware, switcher.settings.reserve_vram) if release else (None, None)
        return {
            "name": name,
            "size": release.size if release and not (model and model.complete) else model and model.size,
            "on_disk": bool(model and model.complete),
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
