"""Settings of the HTTP server."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from sakura.settings.base import Flag, Options


def _split_address(listen: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{listen}")
        if parts.port is not None and not parts.path:
            return parts.hostname or "0.0.0.0", parts.port
    except ValueError:
        pass
    raise ValueError("it must be HOST:PORT, such as 127.0.0.1:5000")


class ServerOptions(Options):
    """Server"""

    listen: Annotated[str, Flag("HOST:PORT")] = Field("127.0.0.1:5000", description="The address to listen on.")
    host: str | None = Field(None, description="Replaces the host of --listen.")
    port: int | None = Field(None, ge=0, le=65535, description="Replaces the port of --listen.")
    auth: Annotated[SecretStr | None, Flag("USER:PASS")] = Field(
        None, description="Require this Basic login. Default: none on loopback, and a generated one elsewhere."
    )
    api_key: Annotated[SecretStr | None, Flag("KEY")] = Field(None, description="Require this bearer key.")
    no_auth: bool = Field(False, description="Require no credentials, on any address.")
    max_queue: Annotated[int, Flag("N")] = Field(
        256, ge=0, le=4096, description="Requests that may wait for a slot. The next one gets a 429."
    )

    @field_validator("listen")
    @classmethod
    def _check_listen(cls, listen: str) -> str:
        _split_address(listen)
        return listen

    @field_validator("auth")
    @classmethod
    def _check_auth(cls, auth: SecretStr | None) -> SecretStr | None:
        if auth is not None and ":" not in auth.get_secret_value():
            raise ValueError("it must be USER:PASS")
        return auth

    @property
    def address(self) -> tuple[str, int]:
        host, port = _split_address(self.listen)
        return self.host or host, port if self.port is None else self.port
