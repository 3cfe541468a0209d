"""pydantic's account of a bad value, as a message."""

from pydantic_core import ErrorDetails

from sakura.i18n.text import Text, recognized


def reason(detail: ErrorDetails) -> Text:
    """What a validator of ours raised, or else pydantic's own words."""
    return recognized(detail["ctx"]["error"] if detail["type"] == "value_error" else detail["msg"])
