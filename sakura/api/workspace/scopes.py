"""What the routes of stored work share: who asks, and whether about a job or a whole project."""

from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any
from urllib.parse import unquote

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from pydantic import Field

from sakura.api.http.bodies import View
from sakura.jobs.store.records import Scope

Number = Annotated[int, Field(ge=0, lt=1 << 53)]
"""An id, a revision or a count."""

_LONGEST_NAME = 100


def author() -> str:
    """The name in the request's `Sakura-Author` header, which is percent-encoded UTF-8."""
    name = unquote(request.headers.get("Sakura-Author", "").encode("latin-1", "replace"))
    return "".join(filter(str.isprintable, " ".join(name.split())))[:_LONGEST_NAME]


def scoped(blueprint: Blueprint, method: str, path: str) -> Callable[[View], View]:
    """Serve a view under both /jobs/<job> and /projects/<project>, and pass it that as `scope`."""

    def register(view: View) -> View:
        @wraps(view)
        def within(job: str | None = None, project: str | None = None, **arguments: Any) -> ResponseReturnValue:
            return view(scope=Scope(job, project), **arguments)

        for prefix in ("/jobs/<job>", "/projects/<project>"):
            blueprint.add_url_rule(prefix + path, view_func=within, methods=[method])
        return within

    return register
