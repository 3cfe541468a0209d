"""Batching, glossary matching, checks and repair. This layer knows nothing of HTTP or files."""

from sakura.translate.batching import batches
from sakura.translate.chat.reply import ChatReply
from sakura.translate.glossary import Glossary
from sakura.translate.results import Draft, Fault, GuardWarning, Line, Tally
from sakura.translate.rules import Rules
from sakura.translate.translator import Translator

__all__ = ["ChatReply", "Draft", "Fault", "Glossary", "GuardWarning", "Line", "Rules", "Tally", "Translator", "batches"]
