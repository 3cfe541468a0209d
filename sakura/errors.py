"""The one error tree. A message says what happened and what to do; HTTP and the CLI each render it in one place."""

from typing import TYPE_CHECKING

from sakura.i18n import Text, join, msg, recognized, sentences


class SakuraError(Exception):
    """A failure that the user can read and act on."""

    status = 500
    code = "server_error"

    if TYPE_CHECKING:
        # A program may raise one with any arguments. Ours must give a message that can be translated.
        def __init__(self, *messages: Text) -> None: ...

    @property
    def message(self) -> Text:
        return recognized(self)

    @property
    def details(self) -> dict[str, object]:
        """What a program needs beside the message. It joins the `error` object of an HTTP reply."""
        return {}


class SetupError(SakuraError):
    """The settings, the model and the machine do not go together. Each argument is one problem with its fix."""

    code = "setup_error"

    def __str__(self) -> str:
        return join("\n", self.args)


class Problems(list[Text]):
    """Gathers the problems of independent checks, each run in a `with` block, so that all are reported at once."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, SetupError):
            self.extend(error.args)
        return isinstance(error, SetupError)

    def raise_any(self) -> None:
        if self:
            raise SetupError(*self)


class BadRequest(SakuraError):
    """The request is at fault, so sending it again cannot help."""

    status = 400
    code = "invalid_request"

    def __init__(self, message: Text, param: str | None = None) -> None:
        super().__init__(message)
        self.param = param

    @property
    def details(self) -> dict[str, object]:
        return {"param": self.param}


class Unsupported(BadRequest):
    """The request sets an option that the loaded backend cannot honour."""

    code = "unsupported_option"


class TooLong(BadRequest):
    """The prompt leaves no room for a reply."""

    code = "context_length_exceeded"

    @classmethod
    def counted(cls, tokens: int, context: int) -> "TooLong":
        return cls(
            sentences(
                msg(
                    "The prompt is {tokens} tokens, but the model's context holds {context}, reply included.",
                    tokens=tokens,
                    context=context,
                ),
                msg("Send less text at a time, or start the server with a larger --max_model_len.").on_page(
                    msg("Split the text into shorter lines.")
                ),
            )
        )


class FileError(SakuraError):
    """A user's file cannot be read or written. `reason` names the cause for programs that word it themselves."""

    status = 422
    code = "bad_file"

    def __init__(self, message: Text, *, reason: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.line = line

    @property
    def details(self) -> dict[str, object]:
        return {"reason": self.reason, "line": self.line}


class Conflict(SakuraError):
    """It cannot be done as things now stand. If what the caller saw has changed, `present` holds what is there."""

    status = 409
    code = "conflict"

    def __init__(self, message: Text, **present: object) -> None:
        super().__init__(message)
        self.present = present


class Busy(SakuraError):
    """Every slot is taken and the queue is full, here or at an upstream server."""

    status = 429
    code = "server_busy"

    def __init__(self, message: Text, retry_after: float = 1.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Cancelled(SakuraError):
    """Whoever asked for the reply no longer wants it."""

    status = 499
    code = "cancelled"


class Preempted(Cancelled):
    """The request gave its slot to a more urgent one, after `tokens`. Its session is waiting for another turn."""

    def __init__(self, tokens: int) -> None:
        super().__init__(msg("The request gave way to a more urgent one."))
        self.tokens = tokens


class GenerationFailed(SakuraError):
    """The engine failed one request and lives on, so another try may succeed."""

    status = 502
    code = "generation_failed"


class EngineDown(SakuraError):
    """No engine can answer now: it is not loaded yet, has died or cannot be reached."""

    status = 503
    code = "engine_unavailable"


class EngineLost(EngineDown):
    """The engine failed with this request in it, so the request may be the cause. `alone` says that no other was."""

    def __init__(self, message: Text, *, alone: bool) -> None:
        super().__init__(message)
        self.alone = alone
