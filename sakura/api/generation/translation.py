"""One HTTP request's translation, for the routes on which the server builds the prompt."""

import logging
import re
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Annotated

from pydantic import Field

from sakura.api.generation.languages import is_traditional
from sakura.api.generation.replies import Service, Usage, client_gone
from sakura.errors import BadRequest
from sakura.formats.traditional import to_traditional
from sakura.i18n import msg
from sakura.translate import Draft, Line, Translator
from sakura.translate.parallel import BatchRunner, Finished
from sakura.translate.task import Task
from sakura.types import Chunk, Sampling

log = logging.getLogger(__name__)

MAX_LINES = 500_000

Texts = Annotated[list[str], Field(max_length=MAX_LINES, fail_fast=True)]
Work = Generator[dict[int, Line] | Draft | Chunk, None, None]

_LINE_END = re.compile(r"(\r\n|\n|\r)")


def is_source(line: Line) -> bool:
    """Whether no part of it was translated, so that nothing may be done to its text."""
    return line.untranslated and line.text == line.source


class Translation:
    """A text is translated line by line, and a list item by item."""

    def __init__(
        self,
        service: Service,
        text: str | Sequence[str],
        target: str | None = None,
        *,
        translator: Translator | None = None,
        context: Sequence[str] = (),
        sampling: Sampling | None = None,
    ) -> None:
        self._sampling = sampling
        self.translator = translator or service.translator
        self.usage = Usage()
        self._is_list = not isinstance(text, str)
        parts = _LINE_END.split(text, MAX_LINES) if isinstance(text, str) else []
        self.sources: Sequence[str] = parts[::2] or text
        if sum(max(source.count("\n"), source.count("\r")) + 1 for source in self.sources) > MAX_LINES:
            raise BadRequest(
                msg(
                    "The text has more than {most} lines. Send less at a time, or use a job.", most=f"{MAX_LINES:,}"
                ).on_page(
                    msg(
                        "The text has more than {most} lines. Save it as a file, and add that in the Library.",
                        most=f"{MAX_LINES:,}",
                    )
                ),
                "text",
            )
        self._line_ends = [*parts[1::2], ""]
        self._engine, self._context, self._traditional = service.engine, context, is_traditional(target)
        self._cancelled = client_gone()

    @property
    def model_name(self) -> str:
        return (self._sampling and self._sampling.adapter) or self._engine.model.id

    def steps(self, *, drafts: bool = False) -> Generator[tuple[int, Line] | Draft | None, None, None]:
        """Lines with their indexes, in any order, among drafts and ticks. The first tick says that it is admitted."""
        started = time.perf_counter()
        with closing(self._work(drafts)) as steps:
            for step in steps:
                if isinstance(step, Chunk):
                    self.usage.prompt_tokens += step.prompt_tokens
                    self.usage.completion_tokens += step.tokens
                    yield None
                elif isinstance(step, Draft):
                    yield step._replace(text=self._in_script(step.text))
                else:
                    for index, line in step.items():
                        log.debug("Source %r, translation %r", line.source, line.text)
                        yield index, line if is_source(line) else line._replace(text=self._in_script(line.text))
        self.usage.report(self._engine, started)

    def lines(self) -> list[Line]:
        finished = dict(step for step in self.steps() if step and not isinstance(step, Draft))
        return [finished[index] for index in range(len(self.sources))]

    def joined(self, lines: Sequence[Line]) -> str | list[str]:
        """The translation in the form of its source: a list, or a text with the same line ends."""
        if self._is_list:
            return [line.text for line in lines]
        return "".join(line.text + end for line, end in zip(lines, self._line_ends, strict=True))

    def _work(self, drafts: bool) -> Work:
        task = Task.of(self.translator, self.sources, opening=self._context, sampling=self._sampling, drafts=drafts)
        with closing(BatchRunner(self._engine, task, self._cancelled).as_request()) as steps:
            yield from (step.lines if isinstance(step, Finished) else step for step in steps)

    def _in_script(self, text: str) -> str:
        return to_traditional([text], self.translator.rules.protect)[0] or "" if self._traditional else text
