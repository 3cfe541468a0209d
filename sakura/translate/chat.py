"""Answer a chat."""

from collections.abc import Generator, Sequence

from sakura.infers.session import Session
from sakura.translate.results import Doubt, Tally
from sakura.types import Chunk, Message, Sampling


class ChatReply:
    def __init__(
        self,
        session: Session,
        messages: Sequence[Message],
        sampling: Sampling,
        *,
        streamed: bool = False,
        guard: bool = True,
        strict: bool = False,
        tally: Tally | None = None,
    ) -> None:
        self.warnings: list[Doubt] = []
        self._session, self._messages, self._sampling = session, messages, sampling

    def chunks(self) -> Generator[Chunk, None, None]:
        yield from self._session.stream(self._session.model.profile.chat.render(self._messages), self._sampling)
