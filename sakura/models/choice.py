"""Turn what the user named, which may be a short name or nothing, into a model on disk or one to download."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sakura.errors import SetupError
from sakura.i18n import Text, join, listed, msg, sentences
from sakura.models.downloads.hub import HubModel
from sakura.models.library import Library, Stored
from sakura.models.releases import find_releases, release_of_file, releases
from sakura.models.sizing.advice import advise, best_of
from sakura.models.sizing.fit import DoesNotFit
from sakura.settings import Settings
from sakura.settings.sources import suggestion
from sakura.utils.hardware import detect
from sakura.utils.paths import with_home


@dataclass(frozen=True)
class Choice:
    settings: Settings
    """With the path where the model is, or will be once `download` is pulled."""
    download: HubModel | None = None
    reason: Text | Literal[""] = ""
    """Why this one, where the user did not say."""

    @property
    def name(self) -> str:
        if self.download:
            return self.download.name
        file = Path(self.settings.model_name_or_path or "").name
        return release.name if (release := release_of_file(file)) else file


def is_remote(settings: Settings) -> bool:
    """Whether another program holds the models."""
    return bool(settings.upstream or settings.ollama)


def choose(settings: Settings, library: Library) -> Choice:
    """A name that is none of ours is left as it is, for the start-up checks to judge."""
    name = settings.model_name_or_path
    if is_remote(settings) or (name and os.path.exists(with_home(name))):  # noqa: PTH110
        return Choice(settings)
    if not name:
        return Choice(settings) if settings.vllm else _unnamed(settings, library)
    if not settings.revision and (stored := library.find(name)) and stored.complete:
        # An engine finds a checkpoint in the hub's cache by itself, and fetches any file that it lacks.
        return Choice(_at(settings, stored.path) if stored.ours or stored.path.is_file() else settings)
    source = find_source(name, settings.revision, settings, library)
    if source is None or Path(name.partition("/")[0]).is_dir():
        if hint := "/" not in name and not name.lower().endswith(".gguf") and similar_names(name, library):
            raise SetupError(
                sentences(msg("There is no model {name}.", name=name), hint, msg("See `sakura models list`."))
            )
        return Choice(settings)
    path = library.path_of(source)
    if source.release and not source.revision and (stored := library.find(source.name)) and stored.complete:
        path = stored.path
    if source.file is None:
        if (path / "config.json").is_file():
            return Choice(_at(settings, path))
        # An engine fetches a checkpoint by itself, but knows nothing of our choice of mirror.
        return Choice(_at(settings, path), source) if source.mirror else Choice(settings)
    if settings.vllm:
        raise SetupError(msg("{name} is a GGUF file, which llama.cpp runs. Leave out --vllm.", name=source.name))
    return Choice(_at(settings, path), None if path.is_file() else source)


def find_source(name: str, revision: str | None, settings: Settings, library: Library) -> HubModel | None:
    """Of a name for several files, the one on disk is meant, or else the one that suits this machine."""
    found = find_releases(name)
    if len(found) > 1:
        here = {model.release for model in library.stored() if model.complete}
        found = [best_of([release for release in found if release in here] or found, detect(), settings.reserve_vram)]
    source = HubModel.of(found[0], revision) if found else HubModel.parse(name.strip(), revision)
    return source and source.via(settings)


def similar_names(name: str, library: Library, released: bool = True) -> Text | Literal[""]:
    """A sentence with the names that may have been meant, or an empty string."""
    names = [model.name for model in library.stored()]
    names += [release.name for release in releases() if released and release.name not in names]
    if longer := [known for known in names if known.lower().startswith(f"{name.lower()}-")]:
        return msg("Did you mean {names}?", names=join(msg(" or "), longer[:5]))
    return suggestion(name.lower(), names, "{}")


def _unnamed(settings: Settings, library: Library) -> Choice:
    if settings.revision:
        raise SetupError(msg("--revision is for a named model. Set --model_name_or_path too, or leave it out."))
    models = [model for model in library.stored() if model.complete]
    if found := _best_stored(models, library.last_used, settings):
        model, why = found
        others = listed(other.name for other in models if other is not model)
        listing = msg("Also on disk, for --model_name_or_path: {names}.", names=others) if others else None
        reason = msg("No model is named, so {name} is used: {why}.", name=model.name, why=why)
        return Choice(_at(settings, model.path), reason=sentences(reason, listing))
    release, reason = advise(detect(), settings.reserve_vram)
    if release is None:
        raise DoesNotFit(reason)
    source = HubModel.of(release).via(settings)
    names = listed(model.name for model in models)
    listing = msg("On disk, for --model_name_or_path: {names}.", names=names) if names else None
    reason = sentences(msg("No model is named, and {name} is advised.", name=release.name), reason, listing)
    return Choice(_at(settings, library.path_of(source)), source, reason)


def _best_stored(models: list[Stored], last_used: str, settings: Settings) -> tuple[Stored, Text] | None:
    """What another program left in the hub's cache is taken unasked only if it is a release."""
    models = [model for model in models if model.ours or model.release]
    if last := next((model for model in models if model.name == last_used), None):
        return last, msg("it was used last")
    if released := [model.release for model in models if model.release]:
        best = best_of(released, detect(), settings.reserve_vram)
        return next(model for model in models if model.release == best), msg(
            "of those on disk, it suits this machine best"
        )
    if models:
        newest = max(models, key=lambda model: (model.path.is_file(), model.path.stat().st_mtime))
        return newest, msg("it is the newest in the model folder")
    return None


def _at(settings: Settings, path: Path) -> Settings:
    return settings.model_copy(update={"model_name_or_path": str(path), "revision": None})
