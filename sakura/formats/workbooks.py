"""Open an Excel workbook within limits, and what else holds for all spreadsheets."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from sakura.errors import FileError, SakuraError
from sakura.formats.archive import Archive
from sakura.i18n import msg

if TYPE_CHECKING:
    from openpyxl import Workbook

EXCEL_ROWS = 1 << 20
FORMULA = re.compile(r"'*[=+\-@＝＋－＠]")
"""How a cell starts that a spreadsheet would run. One more apostrophe before it keeps it text."""
FORMULA_ERRORS = frozenset({"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"})

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    """Whether it starts as a workbook of any age does."""
    return data.startswith((_OLE_SIGNATURE, b"PK\x03\x04"))


@contextmanager
def opened_workbook(data: bytes, name: str, limit: int, **options: bool) -> Iterator["Workbook"]:
    """`options` are openpyxl's. It reads lazily, so what fails inside the block is a fault of the file too."""
    from openpyxl import load_workbook

    if data.startswith(_OLE_SIGNATURE):
        raise FileError(
            msg("{name} is an old Excel workbook or has a password. Save it as .xlsx, without one.", name=name),
            reason="old_workbook",
        )
    archive = Archive(data, name, limit)
    archive.verify()
    # No spreadsheet program declares entities, and openpyxl would expand them.
    if any(b"<!DOCTYPE" in archive.read(member, limit).replace(b"\0", b"") for member in archive.members):
        raise FileError(
            msg("{name} declares XML entities, which a workbook never needs. Save it again as .xlsx.", name=name),
            reason="damaged",
        )
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # About styles and extensions, which hold no text.
            with closing(load_workbook(io.BytesIO(data), **options)) as book:
                yield book
    except SakuraError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for a malformed workbook.
        raise FileError(
            msg("{name} is not a readable Excel workbook. Save it again as .xlsx.", name=name), reason="damaged"
        ) from error
