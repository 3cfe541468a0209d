"""Files as segments to translate, and back. This layer knows nothing of models."""

from sakura.formats.base import Document, Kind, SourceSegment
from sakura.formats.limits import MAX_FILE_BYTES
from sakura.formats.registry import SUFFIXES, is_supported, open_document, read_source

__all__ = [
    "MAX_FILE_BYTES",
    "SUFFIXES",
    "Document",
    "Kind",
    "SourceSegment",
    "is_supported",
    "open_document",
    "read_source",
]
