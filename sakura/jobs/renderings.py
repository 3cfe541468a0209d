"""Have the model render proposed names."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sakura.i18n import Text
from sakura.infers.supervisor import Supervisor
from sakura.jobs.parts.memory import Memory, model_key
from sakura.jobs.recipe import Recipe
from sakura.names.full_names import rendered_alike
from sakura.names.proposal import Proposal
from sakura.translate import Fault, Translator
from sakura.translate.parallel import BatchRunner
from sakura.translate.task import Task


def rendered(
    memory: Memory,
    project: str,
    engine: Supervisor,
    base: Translator,
    recipe: Recipe,
    proposals: Sequence[Proposal],
    cancelled: Callable[[], bool] = lambda: False,
) -> list[Proposal]:
    """Through memory, so each is spelt as the speaker of that name was or will be. A doubtful one gets no target."""
    model, sources = model_key(engine.model), [proposal.source for proposal in proposals]
    known = memory.lookup(project, recipe, model, sources)
    new = [source for source, text in zip(sources, known, strict=True) if text is None]
    names = replace(Task.of(recipe.translator(base), new), positions=[()] * len(new))
    failures: dict[str, Text] = {}
    for lines, answered_by in BatchRunner(engine, names, cancelled).in_background():
        memory.remember(project, recipe, model_key(answered_by), list(lines.values()))
        doubts = ((line.source, doubt) for line in lines.values() for doubt in line.warnings)
        failures |= {source: doubt.message for source, doubt in doubts if doubt.kind == Fault.FAILED}
    named = [
        replace(proposal, target=(text or "").strip("。 "), failure=failures.get(proposal.source, Text()))
        for proposal, text in zip(proposals, memory.lookup(project, recipe, model, sources), strict=True)
    ]
    return rendered_alike(named, recipe.glossary.terms)
