"""Put together what a model says of itself and what the user says of it, and note where they disagree."""

import logging
from collections.abc import Callable

from sakura.i18n import Text, listed, msg, sentences
from sakura.models import catalog
from sakura.models.catalog import Profile
from sakura.models.fixes import about_flags
from sakura.models.prompts import ChatFormat

log = logging.getLogger(__name__)


def choose_profile(
    name: str,
    stated: str | None,
    requested: str | None,
    problems: list[Text],
    own_format: Callable[[], ChatFormat | None] = lambda: None,
) -> tuple[str | None, Profile]:
    """The model's catalog version and profile, from the version that it `stated` and --model_version.

    A model outside the catalog gets `own_format()`. What is wrong is added to `problems`, and the result then
    only lets the other checks go on.
    """
    versions = catalog.versions()
    version = stated
    if requested is not None:
        wanted = catalog.parse_version(requested, f"{name} {stated}")
        if wanted not in versions:
            problem = msg(
                "--model_version {requested} is not a Sakura version. Use one of {versions}.",
                requested=requested,
                versions=listed(versions),
            )
            problems.append(about_flags(problem))
        elif stated in versions and stated != wanted:
            problem = msg(
                "--model_version is {requested}, but {name} is version {stated}. "
                "Use --model_version {stated}, or leave it out.",
                requested=requested,
                name=name,
                stated=stated,
            )
            problems.append(about_flags(problem))
        else:
            version = wanted
    if version in versions:
        if requested is None:
            log.info("%s is Sakura version %s", name, version)
        return version, versions[version]
    chat = own_format()
    if chat is not None:
        log.warning(
            msg(
                "{name} is not a Sakura model that this release knows, so its own chat template is used. "
                "If it is one, set --model_version.",
                name=name,
            )
        )
    elif requested is None:
        cause = msg("Cannot tell which Sakura version {name} is, and so how to prompt it.", name=name)
        fix = msg("Set --model_version to one of {versions}.", versions=listed(versions)).on_page(
            msg(
                "If it is a Sakura model, give its file back the name that it was released under. "
                "Otherwise choose another under Models."
            )
        )
        problems.append(sentences(cause, fix))
    return None, catalog.generic_profile(chat)
