"""What the user's `keep`, `translate` and `plugin` rules say about a game's text."""

from collections.abc import Iterable

from sakura.i18n import Text, msg
from sakura.utils import patterns


def foreign_values(name: str, count: int) -> Text:
    """The notice that names the rule `translate keys`."""
    return msg(
        "{name} has {count} entries that are translated into another language, and so are kept. "
        "To translate them from the Japanese instead, add --from_keys.",
        name=name,
        count=f"{count:,}",
    ).on_page(
        msg(
            "{name} has {count} entries that are translated into another language, and so are kept. "
            "To translate them from the Japanese instead, add the line “translate keys” to the project's rules.",
            name=name,
            count=f"{count:,}",
        )
    )


class Choices:
    def __init__(self, rules: Iterable[tuple[str, str]] = ()) -> None:
        self._rules = list(rules)
        self.keep_speakers = ("keep", "speakers") in self._rules
        self.from_keys = ("translate", "keys") in self._rules

    def keeps(self, text: str) -> bool:
        return self._names("keep", text)

    def translates(self, text: str) -> bool:
        return self._names("translate", text)

    def shows(self, plugin_name: str) -> bool:
        """Whether this command, argument or tag of a plugin is said to hold text for the player."""
        return self._names("plugin", plugin_name)

    def _names(self, verb: str, text: str) -> bool:
        """A rule is one line, so a text also goes by the spelling of the report, with a space for each break."""
        return bool(self._rules) and any(
            patterns.search(rf"\A(?:{pattern})\Z", spelling)
            for kind, pattern in self._rules
            if kind == verb
            for spelling in {text.strip(), " ".join(text.split())}
        )
