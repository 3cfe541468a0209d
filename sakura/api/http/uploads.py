"""Files that come in a form, and files that go out as downloads."""

import io
import re
import zipfile
from collections.abc import Callable
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from flask import Response, request, send_file
from werkzeug.exceptions import RequestEntityTooLarge

from sakura.api.http.bodies import Strict, View, passing
from sakura.api.http.json_limits import TooLarge
from sakura.errors import BadRequest
from sakura.i18n import msg

FILE = "application/octet-stream"

_FORM_ALLOWANCE = 1 << 20
"""Bytes of an upload beyond its file."""
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class Upload(NamedTuple):
    name: str
    read: Callable[[], bytes]
    """Until it is called, a large file takes no memory."""


def upload_body(kind: type[Strict], max_file_bytes: int) -> Callable[[View], View]:
    """Pass the view its form's one file as `file`, and the other fields as `form`."""

    def read() -> dict[str, Any]:
        try:
            files = request.files.getlist("file")
        except RequestEntityTooLarge:
            raise TooLarge(msg("The form has too many fields, or too long a one. Send the text as a file.")) from None
        if len(files) != 1 or len(request.files) != 1 or not files[0].filename:
            raise BadRequest(
                msg("Send one file a request, as the `file` field of a multipart/form-data body.").on_page(
                    msg("No file has arrived. Choose the file again.")
                ),
                "file",
            )
        return {
            "file": Upload(_plain_name(PureWindowsPath(files[0].filename).name), files[0].read),
            "form": kind.model_validate({name: value for name, value in request.form.items() if value}),
        }

    return passing(read, form=kind, max_bytes=max_file_bytes + _FORM_ALLOWANCE)


def attachment(name: str, data: bytes) -> Response:
    """Always to be saved, never shown: the bytes are a user's, and may look like a page."""
    name = re.sub(r"[/\\]", "_", _plain_name(name))
    return send_file(io.BytesIO(data), FILE, as_attachment=True, download_name=name)


def zipped(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def _plain_name(name: str) -> str:
    return _CONTROLS.sub(" ", name).strip()
