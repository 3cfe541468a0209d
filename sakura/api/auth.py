"""Who may use the server."""

import csv
import hmac
import secrets
from collections.abc import Callable, Collection, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from typing import Any, Self, TypeVar

from flask import current_app, request
from werkzeug import Request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from sakura.errors import SakuraError, SetupError
from sakura.i18n import Text, msg, sentences
from sakura.settings import Settings
from sakura.utils.network import is_loopback

View = TypeVar("View", bound=Callable[..., Any])

PROTOCOLS = ("openai", "translate", "plain", "sakurallm", "llamacpp", "status")
"""The blueprints that client tools use. None reaches the owner's books, glossaries or model files."""

_GENERATED_USER = "sakura"

is_owner: ContextVar[bool] = ContextVar("is_owner", default=True)
"""Whether this thread's request has full rights, and so may be told about the machine. It outlasts Flask's context."""


class Access(Enum):
    NONE = auto()
    TRANSLATE = auto()
    FULL = auto()

    def reaches(self, endpoint: str) -> bool:
        translating = endpoint.partition(".")[0] in (*PROTOCOLS, "openapi")
        return self is Access.FULL or (self is Access.TRANSLATE and translating)


class TranslateOnly(SakuraError):
    status = 403
    code = "forbidden"

    @property
    def details(self) -> dict[str, object]:
        return {"reason": "translate_only"}


def public(view: View) -> View:
    """Mark a route that needs no credentials."""
    view.__dict__["public"] = True
    return view


def key_in_query(view: View) -> View:
    """Mark a route that takes the key as `?token=` too, because its clients can set only an address."""
    view.__dict__["key_in_query"] = True
    return view


def marked(mark: str) -> bool:
    """Whether the current request's route has one of the marks above."""
    return getattr(current_app.view_functions.get(request.endpoint or ""), mark, False)


@dataclass(frozen=True)
class Credentials:
    """A login, a key, both or neither. Most tools can send only one kind, so each secret works in both headers."""

    login: str | None = field(default=None, repr=False)
    key: str | None = field(default=None, repr=False)
    translate_key: str | None = field(default=None, repr=False)
    generated: bool = False

    @classmethod
    def choose(cls, settings: Settings) -> Self:
        secrets_given = (settings.auth, settings.api_key, settings.translate_key)
        login, key, translate_key = (secret.get_secret_value() if secret else None for secret in secrets_given)
        if settings.no_auth or login == ":":
            given = {"--api_key": key, "--translate_key": translate_key, "--auth": login not in (None, ":")}
            if flag := next(filter(given.get, given), None):
                off = "--no-auth" if settings.no_auth else "--auth :"
                raise SetupError(
                    msg("{off} turns credentials off, but {flag} sets some. Keep one.", off=off, flag=flag)
                )
            return cls()
        # Even on loopback: a shared key is for a tunnel, whose visitors would otherwise need none.
        if login or key or (is_loopback(settings.address[0]) and not translate_key):
            return cls(login, key, translate_key)
        return cls(f"{_GENERATED_USER}:{secrets.token_hex(16)}", translate_key=translate_key, generated=True)

    @property
    def required(self) -> bool:
        return bool(self.login or self.key)

    def announcement(self) -> Text:
        """Printed once, and not logged."""
        return msg(
            "Others can reach this server, so its owner needs credentials. These last until the server stops:\n"
            "  user: {user}\n  password, or API key: {password}\n"
            "Set --auth or --api_key to choose your own, or --no-auth to need none.",
            user=_GENERATED_USER,
            password=self._password,
        )

    def access(self, asking: Request, token: str = "") -> Access:
        """What a request may do, by its headers or else by the `token` from its address."""
        if not self.required:
            return Access.FULL
        basic = asking.authorization
        user, password = (basic.username, basic.password) if basic and basic.type == "basic" else (None, None)
        bearers = [*_tokens(asking), token]
        if (
            (user is not None and _among([f"{user}:{password}"], [self.login]))
            or _among([password, *bearers], _keys(self.key))
            or _among(bearers, [self._password])
        ):
            return Access.FULL
        return Access.TRANSLATE if _among([password, *bearers], _keys(self.translate_key)) else Access.NONE

    def require(self) -> None:
        """Refuse the current request unless it may go on."""
        token = request.args.get("token", "") if self.required and marked("key_in_query") else ""
        access = self.access(request, token)
        is_owner.set(access is Access.FULL)
        if access is Access.FULL or marked("public"):
            return
        if access is Access.NONE:
            tried = token or any(_tokens(request))
            cause = msg("The credentials are wrong.") if tried else msg("This server needs credentials.")
            fix = msg("Send its API key as a bearer token, or its user and password as a Basic login.").on_page(
                msg("Sign in with its key or password.")
            )
            raise Unauthorized(sentences(cause, fix), www_authenticate=WWWAuthenticate("basic", {"realm": "sakura"}))
        if request.endpoint and not access.reaches(request.endpoint):
            raise TranslateOnly(
                msg("This key can only translate. For anything else, ask the server's owner for theirs.")
            )

    @property
    def _password(self) -> str | None:
        return self.login.partition(":")[2] if self.login else None


@cache
def _keys(setting: str | None) -> list[str]:
    """As for llama-server, a key may be a list with commas. It also counts whole."""
    rows = csv.reader((setting or "").splitlines(), skipinitialspace=True)
    return [setting or "", *(key.strip() for row in rows for key in row)]


def _tokens(asking: Request) -> list[str]:
    """The keys in the headers: after `Bearer` or `DeepL-Auth-Key`, or in llama-server's own."""
    headers = [asking.headers.get("Authorization", "").partition(" ")[2], asking.headers.get("X-Api-Key", "")]
    return [header.strip(" ").encode("latin-1", "replace").decode(errors="replace") for header in headers]


def _among(offered: Iterable[str | None], known: Collection[str | None]) -> bool:
    return any(
        given and secret and hmac.compare_digest(given.encode(), secret.encode())
        for given in offered
        for secret in known
    )
