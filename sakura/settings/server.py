"""Settings of the HTTP server."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from sakura.i18n import msg
from sakura.settings.base import Flag, Options


def _split_address(listen: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{listen}")
        if parts.port is not None and not parts.path:
            return parts.hostname or "0.0.0.0", parts.port
    except ValueError:
        pass
    raise ValueError(msg("it must be HOST:PORT, such as 127.0.0.1:5000"))


def _items(values: tuple[str, ...]) -> list[str]:
    return [item for value in values for item in value.lower().replace(",", " ").split()]


def _origin(address: str) -> str:
    """A page's address as a browser states it: with no path, and no port that goes without saying."""
    if address in ("*", "null"):
        return address
    parts = urlsplit(address)
    if not (parts.scheme and parts.hostname):
        raise ValueError(msg("it must be a site's address, such as https://example.com, or *"))
    usual_port = {"http": ":80", "https": ":443"}.get(parts.scheme, "")
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}"


def _host(address: str) -> str:
    name = urlsplit(address if "://" in address else f"//{address}").hostname
    if not name:
        raise ValueError(msg("it must be a host's name, such as example.com"))
    return name


class ServerOptions(Options):
    heading = msg("Server")

    listen: Annotated[str, Flag("HOST:PORT")] = Field("127.0.0.1:5000", description=msg("The address to listen on."))
    host: str | None = Field(None, description=msg("Replaces the host of --listen."))
    port: int | None = Field(None, ge=0, le=65535, description=msg("Replaces the port of --listen."))
    auth: Annotated[SecretStr | None, Flag("USER:PASS")] = Field(
        None, description=msg("Require this Basic login. Default: none on loopback, and a generated one elsewhere.")
    )
    api_key: Annotated[SecretStr | None, Flag("KEY")] = Field(
        None, description=msg("Require this bearer key, or one of a comma-separated list.")
    )
    translate_key: Annotated[SecretStr | None, Flag("KEY")] = Field(
        None,
        description=msg(
            "A key to share, or a comma-separated list. It can translate, and cannot reach books, glossaries "
            "or model files."
        ),
    )
    no_auth: bool = Field(False, description=msg("Require no credentials, on any address."))
    max_queue: Annotated[int, Flag("N")] = Field(
        256, ge=0, le=4096, description=msg("Requests that may wait for a slot. The next one gets a 429.")
    )
    cors_origin: Annotated[tuple[str, ...], Flag("URL")] = Field(
        (), description=msg("A website that may call the server from a browser, or * for any. Repeat it for more.")
    )
    allowed_host: Annotated[tuple[str, ...], Flag("NAME")] = Field(
        (),
        description=msg(
            "A tunnel's or proxy's name for a loopback server with no credentials, such as "
            "*.trycloudflare.com. Repeat it for more."
        ),
    )

    @field_validator("cors_origin")
    @classmethod
    def _check_origins(cls, origins: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(_origin, _items(origins)))

    @field_validator("allowed_host")
    @classmethod
    def _check_hosts(cls, hosts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(_host, _items(hosts)))

    @field_validator("listen")
    @classmethod
    def _check_listen(cls, listen: str) -> str:
        _split_address(listen)
        return listen

    @field_validator("auth")
    @classmethod
    def _check_auth(cls, auth: SecretStr | None) -> SecretStr | None:
        if auth is not None and ":" not in auth.get_secret_value():
            raise ValueError(msg("it must be USER:PASS"))
        return auth

    @property
    def address(self) -> tuple[str, int]:
        host, port = _split_address(self.listen)
        return self.host or host, port if self.port is None else self.port
