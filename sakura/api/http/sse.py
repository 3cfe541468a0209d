"""Answer with server-sent events."""

import json
import logging
import re
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from json.encoder import encode_basestring
from typing import Any

from flask import Response

from sakura.api.errors import describe
from sakura.api.http.audience import localized
from sakura.errors import Cancelled

log = logging.getLogger(__name__)

Event = dict[str, Any] | bytes | None
"""A JSON object, events that are already framed, or None for a tick while there is nothing to send."""

Events = Generator[Event, None, None]

DONE = b"data: [DONE]\n\n"

_KEEP_ALIVE = 5.0
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_OTHER_LINE_ENDS = re.compile("[\x85\u2028\u2029]")
"""Some readers split lines as str.splitlines does, which JSON does not guard against."""


def event_stream(events: Events) -> Response:
    """Send the headers with the first event, so that a refusal until then is raised here and gets its own status.

    A later failure is a last event with an `error`. The events are closed however the response ends.
    """
    deadline = time.monotonic() + _KEEP_ALIVE
    first = None
    for first in events:
        if first is not None or time.monotonic() > deadline:
            break
    response = Response(
        _frames(first, events),
        content_type="text/event-stream; charset=utf-8",
        headers={"Cache-Control": "no-cache", "X-Accel-Buffering": "no"},
    )
    response.call_on_close(events.close)
    return response


def _frames(first: Event, rest: Events) -> Iterator[bytes]:
    last_sent = float("-inf")
    try:
        with closing(rest):
            for event in chain([first], rest):
                if event is not None:
                    yield event if isinstance(event, bytes) else frame(event)
                elif time.monotonic() - last_sent > _KEEP_ALIVE:
                    yield b": keep-alive\n\n"
                else:
                    continue
                last_sent = time.monotonic()
    except Cancelled:
        pass
    except Exception as error:
        status, body = describe(error)
        log.info("A stream ended in error %d, %s", status, body["error"]["code"], extra={"fields": {"status": status}})
        yield frame(body)


def frame(event: dict[str, Any]) -> bytes:
    return token_frame(localized(event))


def token_frame(event: dict[str, Any]) -> bytes:
    """For the events that come with every token. They hold no message, so none is looked for."""
    return b"data: %b\n\n" % encode(event)


def encode(value: Any) -> bytes:
    data = encode_basestring(value) if type(value) is str else _encode(value)
    if _OTHER_LINE_ENDS.search(data):
        data = _OTHER_LINE_ENDS.sub(lambda end: f"\\u{ord(end[0]):04x}", data)
    return data.encode()
