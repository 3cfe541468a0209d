"""Find Ollama, and ask it about a model."""

import os
import re
from typing import Any

import httpx

from sakura.errors import SetupError
from sakura.i18n import Text, listed, msg, sentences
from sakura.infers.upstream.discovery import Endpoint
from sakura.models.fixes import about_flags
from sakura.models.gguf.identify import shape, stated_identity
from sakura.models.identify import choose_profile
from sakura.models.identity import Model
from sakura.settings import Settings
from sakura.utils.network import reachable, words_of

_PORT = 11434
_OLDEST = (0, 12, 11)
"""Earlier releases cut a long prompt without a word, or give no log probabilities."""


def find_endpoint() -> Endpoint:
    """OLLAMA_HOST as Ollama's own client reads it. It is often the address to listen on, such as 0.0.0.0."""
    text = os.environ.get("OLLAMA_HOST", "").strip().strip("\"'")
    scheme, _, rest = text.rpartition("://")
    if rest.count(":") > 1 and not {"[", "@"} & set(rest):
        rest = f"[{rest}]"
    try:
        url = httpx.URL(f"{scheme or 'http'}://{rest}")
        if url.scheme not in ("http", "https"):
            raise httpx.InvalidURL(scheme)
        port = url.port if scheme or rest.endswith(":80") else url.port or _PORT
        root = url.copy_with(host=reachable(url.host), port=port, userinfo=b"")
    except httpx.InvalidURL:
        raise SetupError(
            msg("OLLAMA_HOST is not an address. Write it like 127.0.0.1:{port}, or unset it.", port=_PORT)
        ) from None
    return Endpoint(str(root).rstrip("/"), login=(url.username, url.password) if url.userinfo else None)


def unreachable(endpoint: Endpoint, why: Text) -> Text:
    return sentences(
        msg("Cannot reach Ollama at {url} ({cause}).", url=endpoint.url, cause=why),
        msg("Start it with `ollama serve`, or correct OLLAMA_HOST.").on_page(msg("Start Ollama.")),
    )


def entry_of(client: httpx.Client, path: str, tag: str) -> dict[str, Any]:
    """The tag's entry in /api/tags or /api/ps, or an empty one."""
    names = (tag.lower(), f"{tag.lower()}:latest")
    entries = client.get(path).raise_for_status().json()["models"] or ()
    return next((entry for entry in entries if entry["name"].lower() in names), {})


def identify(settings: Settings, problems: list[Text]) -> Model:
    endpoint, tag = find_endpoint(), settings.model_name_or_path or ""
    try:
        with endpoint.client() as client:
            _check_release(client, problems)
            shown = _show(client, tag)
        values = shown.get("model_info") or {}
        config = shape(values)
        tensors = {tensor["name"]: tensor["shape"] for tensor in shown.get("tensors") or ()}
        quant = shown["details"].get("quantization_level") or "gguf"
    except httpx.TransportError as error:
        raise SetupError(unreachable(endpoint, words_of(error))) from error
    except (httpx.HTTPError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise SetupError(
            msg("{url} does not answer as Ollama does ({cause}). Correct OLLAMA_HOST.", url=endpoint.url, cause=error)
        ) from error
    if "token_embd.weight" in tensors:
        config["vocab_size"] = tensors["token_embd.weight"][-1]
        config["tie_word_embeddings"] = "output.weight" not in tensors
    if (settings.max_model_len or 0) > (longest := config.get("max_position_embeddings", float("inf"))):
        problem = msg(
            "--max_model_len is {length}, but Ollama gives {tag} at most {longest}.",
            length=settings.max_model_len,
            tag=tag,
            longest=longest,
        )
        problems.append(about_flags(problem))
    name, stated = stated_identity(tag.removesuffix(":latest").rpartition("/")[2].replace(":", "-"), values)
    version, profile = choose_profile(name, stated, settings.model_version, problems)
    return Model(tag, name, version, quant, profile, config=config)


def _check_release(client: httpx.Client, problems: list[Text]) -> None:
    release = client.get("/api/version").raise_for_status().json()["version"]
    # A build from source calls itself 0.0.0.
    if (0, 0, 0) < tuple(map(int, re.findall(r"\d+", release)[:3])) < _OLDEST:
        problems.append(
            msg(
                "Ollama is {release}, and {oldest} or later is needed. Update it.",
                release=release,
                oldest=".".join(map(str, _OLDEST)),
            )
        )


def _show(client: httpx.Client, tag: str) -> Any:
    if tag and (response := client.post("/api/show", json={"model": tag}, timeout=30)).status_code not in (400, 404):
        return response.raise_for_status().json()
    tags = listed(entry["name"] for entry in client.get("/api/tags").json()["models"] or ()) or msg("none")
    if not tag:
        raise SetupError(msg("--ollama needs a tag as --model_name_or_path. Ollama has these: {tags}.", tags=tags))
    if tag.lower().endswith(".gguf"):
        fix = msg("Leave out --ollama to run the file, or name one of those that it has: {tags}.", tags=tags)
    else:
        fix = msg("Run `ollama pull {tag}`, or name one of those that it has: {tags}.", tag=tag, tags=tags)
    raise SetupError(sentences(msg("Ollama has no model {tag}.", tag=tag), fix))
