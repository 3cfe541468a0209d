"""Translate a list of texts."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace

from sakura.infers.session import Session
from sakura.translate.glossary import Glossary
from sakura.translate.results import Doubt, Fault, Line, Tally
from sakura.translate.rules import Rules
from sakura.types import Chunk, Sampling


@dataclass(frozen=True)
class Translator:
    """How to translate. It holds no state but its tally, so threads may share one; `dataclasses.replace` varies it."""

    glossary: Glossary = field(default_factory=Glossary)
    rules: Rules = field(default_factory=Rules)
    text_length: int = 512
    guard: bool = True
    tally: Tally = field(default_factory=Tally)

    def translate(
        self,
        session: Session,
        texts: Sequence[str],
        *,
        context: Sequence[str] = (),
        speakers: Sequence[str] = (),
        sampling: Sampling | None = None,
    ) -> list[Line]:
        steps = self.stream(session, texts, context=context, speakers=speakers, sampling=sampling)
        return [step for step in steps if isinstance(step, Line)]

    def stream(
        self,
        session: Session,
        texts: Sequence[str],
        *,
        context: Sequence[str] = (),
        speakers: Sequence[str] = (),
        sampling: Sampling | None = None,
    ) -> Generator[Line | Chunk, None, None]:
        profile = session.model.profile
        for text in texts:
            terms = self.glossary.matches(text) if profile.prompt.glossary else []
            prompt = profile.chat.render(profile.prompt.messages(text, terms, "\n".join(context)))
            reply = session.complete(prompt, replace(sampling or profile.sampling, max_tokens=100 + 2 * len(text)))
            yield Chunk(tokens=reply.tokens, prompt_tokens=reply.prompt_tokens)
            if reply.text.strip():
                yield Line(text, reply.text.strip())
            else:
                yield Line(text, text, (Doubt(Fault.EMPTY, "The model returned nothing."),), untranslated=True)
