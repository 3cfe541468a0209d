"""Who may use the server."""

import csv
import hmac
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar

from flask import current_app, request
from werkzeug import Request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from sakura.errors import SetupError
from sakura.settings import Settings
from sakura.utils.network import is_loopback

View = TypeVar("View", bound=Callable[..., Any])

_GENERATED_USER = "sakura"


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
    generated: bool = False

    @classmethod
    def choose(cls, settings: Settings) -> Self:
        login = settings.auth.get_secret_value() if settings.auth else None
        key = settings.api_key.get_secret_value() if settings.api_key else None
        if settings.no_auth or login == ":":
            if key or login not in (None, ":"):
                off = "--no-auth" if settings.no_auth else "--auth :"
                raise SetupError(
                    f"{off} turns credentials off, but {'--api_key' if key else '--auth'} sets some. Keep one."
                )
            return cls()
        if login or key or is_loopback(settings.address[0]):
            return cls(login, key)
        return cls(f"{_GENERATED_USER}:{secrets.token_hex(16)}", generated=True)

    @property
    def required(self) -> bool:
        return bool(self.login or self.key)

    def announcement(self) -> str:
        """Printed once, and not logged."""
        return (
            "Other machines can reach this address, so it needs credentials. These last until the server stops:\n"
            f"  user: {_GENERATED_USER}\n  password, or API key: {self._password}\n"
            "Set --auth or --api_key to choose your own, or --no-auth to need none."
        )

    def admit(self, asking: Request, token: str = "") -> bool:
        """Whether a request's headers hold what is needed, or else the `token` from its address does."""
        if not self.required:
            return True
        basic = asking.authorization
        user, password = (basic.username, basic.password) if basic and basic.type == "basic" else (None, None)
        if user is not None and (_among(f"{user}:{password}", [self.login]) or _among(password, self._keys)):
            return True
        return any(_among(offered, [*self._keys, self._password]) for offered in (*_tokens(asking), token))

    def require(self) -> None:
        """Refuse the current request unless it may go on."""
        if not self.required or marked("public"):
            return
        token = request.args.get("token", "") if marked("key_in_query") else ""
        if not self.admit(request, token):
            message = (
                "The credentials are wrong." if token or any(_tokens(request)) else "This server needs credentials."
            )
            raise Unauthorized(
                f"{message} Send its API key as a bearer token, or its user and password as a Basic login.",
                www_authenticate=WWWAuthenticate("basic", {"realm": "sakura"}),
            )

    @property
    def _password(self) -> str | None:
        return self.login.partition(":")[2] if self.login else None

    @cached_property
    def _keys(self) -> list[str]:
        """As for llama-server, the key may be a list with commas. It also counts whole."""
        rows = csv.reader((self.key or "").splitlines(), skipinitialspace=True)
        return [self.key or "", *(key.strip() for row in rows for key in row)]


def _tokens(asking: Request) -> list[str]:
    """The keys in the headers: after `Bearer` or `DeepL-Auth-Key`, or in llama-server's own."""
    headers = [asking.headers.get("Authorization", "").partition(" ")[2], asking.headers.get("X-Api-Key", "")]
    return [header.strip(" ").encode("latin-1", "replace").decode(errors="replace") for header in headers]


def _among(given: str | None, known: Iterable[str | None]) -> bool:
    return any(given and secret and hmac.compare_digest(given.encode(), secret.encode()) for secret in known)
