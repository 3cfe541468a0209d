"""Ask a running server what it serves."""

from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any, Self

import httpx

from sakura.errors import SetupError
from sakura.i18n import Text, listed, msg, sentences
from sakura.infers.upstream.wire import SET_KEY
from sakura.models import catalog
from sakura.models.fixes import about_flags
from sakura.models.identify import choose_profile
from sakura.models.identity import Model, quant_in_name
from sakura.settings import Settings
from sakura.utils.network import is_loopback, words_of

_DEFAULT_SLOTS = 16
_TIMEOUT = 3.0


@dataclass(frozen=True)
class Endpoint:
    url: str
    """The server's root, with no /v1 and no credentials, so that it may be shown."""
    key: str | None = field(default=None, repr=False)
    login: tuple[str, str] | None = field(default=None, repr=False)
    wanted: str | None = None
    """Which of its models to use, if it has several."""

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        """Accept the address in any of the forms that client tools ask for."""
        text = (settings.upstream or "").strip()
        try:
            url = httpx.URL(text if "://" in text else f"http://{text}")
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host or url.query:
            raise SetupError(msg("--upstream is not a server's address. Write it like http://127.0.0.1:8080."))
        root = str(url.copy_with(userinfo=b"")).rstrip("/")
        for suffix in ("/completions", "/chat", "/v1"):
            root = root.removesuffix(suffix)
        key = settings.upstream_key.get_secret_value() if settings.upstream_key else None
        if key and not (key.isascii() and key.isprintable() and key == key.strip()):
            raise SetupError(
                msg("--upstream_key holds a character that cannot be sent in a header. Copy the key again.")
            )
        return cls(root, key, (url.username, url.password) if url.userinfo else None, settings.model_name_or_path)

    def client_options(self) -> dict[str, Any]:
        return {
            "base_url": self.url,
            "headers": {"Authorization": f"Bearer {self.key}"} if self.key else {},
            "auth": self.login,
            # A system proxy, which many users have, cannot reach this machine's loopback.
            "trust_env": not is_loopback(httpx.URL(self.url).host),
            "timeout": _TIMEOUT,
        }

    def client(self, **options: Any) -> httpx.Client:
        try:
            return httpx.Client(**self.client_options(), **options)
        except (ImportError, ValueError, httpx.InvalidURL) as error:  # Its words may quote the proxy's password.
            raise SetupError(
                msg(
                    "The proxy in ALL_PROXY, HTTP_PROXY or HTTPS_PROXY cannot be used to reach {url}. "
                    "Give the proxy's HTTP address there, and not its SOCKS one, or unset those variables.",
                    url=self.url,
                )
            ) from error


def listed_model(client: httpx.Client, endpoint: Endpoint) -> dict[str, Any]:
    """The model's entry in /v1/models."""
    try:
        response = client.get("/v1/models")
    except httpx.HTTPError as error:
        cause = msg("Cannot reach {url} ({cause}).", url=endpoint.url, cause=words_of(error))
        fix = msg("Start that server, or correct --upstream.").on_page(msg("Start that server."))
        raise SetupError(sentences(cause, fix)) from error
    if response.status_code in (401, 403):
        cause = msg("{url} refused our credentials ({status}).", url=endpoint.url, status=response.status_code)
        raise SetupError(sentences(cause, SET_KEY))
    if response.status_code == 503:
        raise SetupError(msg("{url} has no model ready yet (503). Try again when it has loaded one.", url=endpoint.url))
    try:
        entries: dict[str, dict[str, Any]] = {str(entry["id"]): entry for entry in response.json()["data"]}
        first = next(iter(entries.values()))
    except (ValueError, LookupError, TypeError, StopIteration):
        cause = msg("{url}/v1/models lists no model (status {status}).", url=endpoint.url, status=response.status_code)
        fix = msg("--upstream needs an OpenAI-style server, such as llama-server or vLLM.").on_page(
            msg("Load a model in that program.")
        )
        raise SetupError(sentences(cause, fix)) from None
    if endpoint.wanted is None:
        return next((entry for name, entry in entries.items() if catalog.version_in_name(name)), first)
    if endpoint.wanted not in entries:
        problem = msg(
            "--model_name_or_path is {wanted}, but {url} serves {names}. Name one of those, or leave it out.",
            wanted=endpoint.wanted,
            url=endpoint.url,
            names=listed(entries),
        )
        raise SetupError(about_flags(problem))
    return entries[endpoint.wanted]


def count_slots(client: httpx.Client) -> int:
    try:
        slots = client.get("/slots").raise_for_status().json()
    except (httpx.HTTPError, ValueError):
        return _DEFAULT_SLOTS
    return len(slots) if isinstance(slots, list) and slots else _DEFAULT_SLOTS


def identify(settings: Settings, problems: list[Text]) -> Model:
    endpoint = Endpoint.from_settings(settings)
    with endpoint.client() as client:
        entry = listed_model(client, endpoint)
    name = PureWindowsPath(entry["id"]).name.removesuffix(".gguf")  # It may be a path, from any system.
    stated = catalog.parse_version(str(entry.get("model_version") or "")) or catalog.version_in_name(name)
    version, profile = choose_profile(name, stated, settings.model_version, problems)
    quant = entry.get("model_quant") or quant_in_name(name)
    return Model(endpoint.url, name, version, quant, profile, meta=entry.get("meta"))
