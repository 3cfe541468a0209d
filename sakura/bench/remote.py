"""Ask any OpenAI-style server. It uses http.client, which costs a fraction of what httpx does for each event."""

import base64
import json
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import unquote, urlsplit

from sakura.bench.load import Sample, token_limit
from sakura.errors import GenerationFailed, SakuraError, SetupError
from sakura.i18n import listed, msg, sentences, verbatim
from sakura.models import catalog

_TIMEOUT = 600
_TEXT = re.compile(rb'"content":\s*"[^"]')
_UNKNOWN_SLOTS = 16


class RemoteModel:
    """A server's model, asked in the prompt of the version that its name states."""

    def __init__(self, url: str, key: str | None = None, name: str | None = None, version: str | None = None) -> None:
        try:
            parts = urlsplit(url if "://" in url else f"http://{url}")
            self._connect = {"http": HTTPConnection, "https": HTTPSConnection}[parts.scheme]
            self._host, self._port = parts.hostname or "", parts.port
        except (ValueError, KeyError):
            raise SetupError(msg("That is not a server's address. Write it like http://127.0.0.1:8080.")) from None
        self._root = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/v1")
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{self._root}"
        self._headers = {"Content-Type": "application/json"}
        if parts.username and key:
            raise SetupError(msg("The address has a login, and --key is set too. Keep one of them."))
        if parts.username:
            login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
            self._headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        elif key:
            if not (key.isascii() and key.isprintable()):
                raise SetupError(msg("--key holds a character that cannot be sent in a header. Copy the key again."))
            self._headers["Authorization"] = f"Bearer {key}"
        self.name = name or self._first_model()
        known = catalog.parse_version(version, self.name) if version else catalog.version_in_name(self.name)
        if version and known not in catalog.versions():
            raise SetupError(
                msg(
                    "--model_version {version} is not known. Use one of {versions}.",
                    version=version,
                    versions=listed(catalog.versions()),
                )
            )
        self.profile = catalog.versions().get(known or "") or catalog.generic_profile(None)
        self.options: dict[str, Any] = {
            "temperature": self.profile.sampling.temperature,
            "top_p": self.profile.sampling.top_p,
        }

    def slots(self) -> int:
        try:
            with self._request("/slots") as response:
                slots = json.load(response)
        except SakuraError:
            return _UNKNOWN_SLOTS
        return len(slots) if isinstance(slots, list) and slots else _UNKNOWN_SLOTS

    def ask(self, text: str) -> Sample:
        body = {
            "model": self.name,
            "messages": [message._asdict() for message in self.profile.prompt.messages(text)],
            "max_tokens": token_limit(text),
            "stream": True,
            "stream_options": {"include_usage": True},
            **self.options,
        }
        started = time.perf_counter()
        with self._request("/v1/chat/completions", body) as response:
            data = b""
            while not _TEXT.search(data) and (more := response.read1()):
                data += more
            first_token = time.perf_counter() - started
            data += response.read()
            # Only the last few events are parsed, so that the measuring takes little from what is measured.
            lines = [
                line[5:].strip() for line in data.rsplit(b"\n", 12)[-12:] if line.startswith((b"data:", b"error:"))
            ]
            ending = [json.loads(line.removeprefix(b":")) for line in lines if line != b"[DONE]"]
            finishes = [choice.get("finish_reason") for event in ending for choice in event.get("choices") or ()]
        if not any(finishes):
            words = data[-300:].decode(errors="replace").strip()
            raise GenerationFailed(
                msg("{url} did not finish a streamed reply. It ended with: {words}", url=self.url, words=words)
            )
        events = len(_TEXT.findall(data))
        usage: dict[str, int] = next((event["usage"] for event in reversed(ending) if event.get("usage")), {})
        return Sample(len(text), usage.get("completion_tokens", events), first_token, events, "length" in finishes)

    def _first_model(self) -> str:
        with self._request("/v1/models") as response:
            names = [str(entry["id"]) for entry in json.load(response)["data"]]
            return next((name for name in names if catalog.version_in_name(name)), names[0])

    @contextmanager
    def _request(self, path: str, body: dict[str, Any] | None = None) -> Iterator[HTTPResponse]:
        try:
            with closing(self._connect(self._host, self._port, timeout=_TIMEOUT)) as connection:
                data = json.dumps(body, ensure_ascii=False).encode() if body else None
                connection.request("POST" if body else "GET", self._root + path, data, self._headers)
                with connection.getresponse() as response:
                    if response.status != 200:
                        raise self._refusal(path, response)
                    yield response
        except (OSError, HTTPException) as error:
            raise SakuraError(
                msg("Cannot reach {url} ({cause}). Check the address and the server.", url=self.url, cause=error)
            ) from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise SakuraError(
                msg("{url} does not answer as an OpenAI-style server does.", url=self.url + path)
            ) from error

    def _refusal(self, path: str, response: HTTPResponse) -> SakuraError:
        advice = {401: msg("Pass --key, or put USER:PASS@ in the address."), 429: msg("Lower --streams.")}.get(
            response.status
        )
        words = advice or verbatim(response.read(500).decode(errors="replace"))
        return SakuraError(
            sentences(msg("{url} answered {status}.", url=self.url + path, status=response.status), words)
        )
